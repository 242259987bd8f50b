jdbg_library(agent_sessions
  SOURCES input_queue.cc keeper.cc kept_process.cc launcher_tracer.cc login_limits.cc output_log.cc
          process_tree.cc run_timer.cc safe_detach.cc scratch_folder.cc session.cc session_build.cc
          session_io.cc session_start.cc session_table.cc
  USES agent_board agent_faults agent_files)
