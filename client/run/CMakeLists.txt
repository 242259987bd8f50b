jdbg_library(run SOURCES failure_report.cc program_input.cc runner.cc setup_script.cc USES faults target terminal)
