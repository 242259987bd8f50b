jdbg_library(project SOURCES project.cc resources.cc USES base)
