jdbg_library(agent_server
  SOURCES board_service.cc files_service.cc home.cc lease_service.cc relay.cc rights.cc serve.cc
          service_access.cc services.cc
  USES agent_files agent_probe agent_sessions grpc)
