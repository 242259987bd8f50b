jdbg_library(debug_control
  SOURCES break_command.cc breakpoint_advisor.cc breakpoint_store.cc breakpoints.cc
          compiled_breakpoints.cc core.cc event_queue.cc far_thread.cc gpu_log_points.cc
          launch_stops.cc library_symbols.cc log_message.cc message_loop.cc output.cc run_control.cc
          shutdown.cc slow_conditions.cc startup.cc step.cc stop_reporter.cc text_filter.cc
          thread_choice.cc ticker.cc
  USES debug_backend debug_inspect)
