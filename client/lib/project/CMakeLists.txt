jdbg_library(project
  SOURCES board_options.cc environment_file.cc project.cc resources.cc settings_file.cc
  USES base)
