jdbg_library(symbols SOURCES source_map.cc USES base)
