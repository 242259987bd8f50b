jdbg_library(agent_server
  SOURCES home.cc relay.cc serve.cc services.cc
  USES agent_files agent_probe agent_sessions grpc)
