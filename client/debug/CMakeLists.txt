jdbg_library(debug
  SOURCES debugger.cc debugger_choice.cc decode.cc dump.cc known_failures.cc live_gpu.cc
          setup.cc text_filter.cc
  USES faults mi target)
