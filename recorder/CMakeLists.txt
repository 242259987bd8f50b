add_subdirectory(preload)
jdbg_library(recorder_reader SOURCES check_limits.cc reader.cc USES proto)
