jdbg_library(project SOURCES board_options.cc project.cc resources.cc settings_file.cc USES base)
