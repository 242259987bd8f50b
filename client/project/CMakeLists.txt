jdbg_library(project SOURCES board_options.cc project.cc resources.cc USES base)
