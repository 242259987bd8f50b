jdbg_library(editor
  SOURCES breakpoint_table.cc encoder.cc output_capture.cc session.cc session_events.cc
          session_reading.cc text_stream.cc workbench.cc
  USES debug debug_proto)
