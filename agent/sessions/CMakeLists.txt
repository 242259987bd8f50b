jdbg_library(agent_sessions
  SOURCES follower.cc input_queue.cc keeper.cc kept_process.cc output_log.cc plumbing.cc
          process_tree.cc scratch_folder.cc session.cc session_table.cc
  USES agent_board agent_faults)
