jdbg_library(dap
  SOURCES adapter.cc configuration.cc control.cc framing.cc gpu_requests.cc inspection.cc peer.cc
          stop_state.cc
  USES editor terminal)
