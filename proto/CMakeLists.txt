set(services jdbg/v1/agent.proto jdbg/v1/files.proto jdbg/v1/leases.proto jdbg/v1/sessions.proto)

jdbg_library(proto SOURCES findings.cc framing.cc json.cc lease_text.cc manifest.cc rewrite.cc
             USES base)
jdbg_generate(jdbg_proto cpp ${services} jdbg/v1/board.proto jdbg/v1/builds.proto jdbg/v1/faults.proto
              jdbg/v1/reports.proto jdbg/v1/storage.proto jdbg/internal/keeper.proto)

# Apart, because gRPC's headers are slow to compile and only two folders need them.
jdbg_library(grpc SOURCES grpc_status.h USES proto)
jdbg_generate(jdbg_grpc grpc ${services})

# The host's own API and test reports, which no agent needs.
if(NOT CMAKE_CROSSCOMPILING)
  jdbg_library(debug_proto SOURCES json.h USES test_proto)
  jdbg_generate(jdbg_debug_proto cpp jdbg/v1/debug.proto)
  jdbg_library(test_proto SOURCES json.h USES proto)
  jdbg_generate(jdbg_test_proto cpp jdbg/v1/tests.proto jdbg/suite/suite.proto)
endif()
