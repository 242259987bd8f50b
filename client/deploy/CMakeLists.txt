jdbg_library(deploy SOURCES deployer.cc file_set.cc program.cc USES symbols target terminal)
