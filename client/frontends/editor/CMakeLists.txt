jdbg_library(editor
  SOURCES job_events.cc session_host.cc text_stream.cc
  USES ops)
