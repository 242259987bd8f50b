jdbg_library(mi SOURCES channel.cc parser.cc record.cc USES base)
