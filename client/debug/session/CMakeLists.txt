jdbg_library(debug
  SOURCES controller.cc reader.cc session.cc
  USES debug_commands)
