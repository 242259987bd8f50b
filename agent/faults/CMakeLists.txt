jdbg_library(agent_faults
  SOURCES backtrace.cc core_file.cc cpu_evidence.cc crash_cause.cc crash_store.cc fault_catcher.cc
          gpu_dumps.cc kernel_log.cc kernel_log_access.cc memory_map.cc notices.cc
          recorder_install.cc recordings.cc sanitizer.cc thread_state.cc
  USES agent_probe recorder_embedded recorder_reader)
