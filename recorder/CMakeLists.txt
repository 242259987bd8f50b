add_subdirectory(preload)
jdbg_library(recorder_reader SOURCES reader.cc USES proto)
