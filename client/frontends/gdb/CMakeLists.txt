jdbg_library(gdb SOURCES drop_in.cc run_server.cc USES debug terminal)
