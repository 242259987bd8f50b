jdbg_library(debug_control
  SOURCES break_command.cc breakpoint_advisor.cc breakpoint_store.cc breakpoints.cc core.cc
          event_queue.cc message_loop.cc output.cc run_control.cc shutdown.cc startup.cc step.cc
          stop_reporter.cc text_filter.cc
  USES debug_backend debug_inspect)
