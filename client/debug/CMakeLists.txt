jdbg_library(debug
  SOURCES debugger.cc debugger_choice.cc decode.cc dump.cc known_failures.cc setup.cc text_filter.cc
  USES mi target)
