jdbg_library(agent_faults
  SOURCES backtrace.cc core_file.cc crash_cause.cc fault_catcher.cc gpu_dumps.cc kernel_log.cc
          kernel_log_access.cc memory_map.cc sanitizer.cc tracer.cc
  USES agent_probe)
