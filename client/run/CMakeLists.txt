jdbg_library(run SOURCES program_input.cc runner.cc USES target terminal)
