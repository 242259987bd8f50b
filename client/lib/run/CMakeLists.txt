jdbg_library(run
  SOURCES failure_report.cc program_input.cc runner.cc secrets.cc setup_script.cc verdict.cc
  USES faults target terminal test_proto)
