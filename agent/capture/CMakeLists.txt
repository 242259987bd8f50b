jdbg_library(agent_capture
  SOURCES acting_user.cc arming.cc capture_folder.cc collector.cc crash_list.cc record_store.cc
          surroundings.cc unit.cc
  USES agent_faults)
