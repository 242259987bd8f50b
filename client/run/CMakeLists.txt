jdbg_library(run SOURCES failure_report.cc program_input.cc runner.cc USES faults target terminal)
