jdbg_library(debug
  SOURCES array_reader.cc break_command.cc breakpoint_book.cc breakpoints.cc debugger.cc
          debugger_choice.cc debugger_events.cc debugger_life.cc decode.cc dump.cc focus_keeper.cc
          gpu_views.cc inspector.cc known_builds.cc known_failures.cc live_gpu.cc loaded_builds.cc
          placement.cc setup.cc text_filter.cc
  USES arrays faults mi remote target)
