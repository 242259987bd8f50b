jdbg_library(debug_backend
  SOURCES backend.cc debugger_choice.cc dump.cc known_builds.cc known_failures.cc live_backend.cc
          loaded_builds.cc placement.cc remote_server.cc replay_backend.cc setup.cc transcript.cc
  USES faults mi probes remote)
