jdbg_library(dap
  SOURCES adapter.cc configuration.cc control.cc framing.cc gpu_requests.cc idle_keys.cc inspection.cc peer.cc
          request_queue.cc stop_state.cc
  USES editor terminal)
