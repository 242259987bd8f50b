jdbg_library(agent_server
  SOURCES board_service.cc files_service.cc hello.cc home.cc lease_service.cc login_shell.cc relay.cc rights.cc
          serve.cc service_access.cc services.cc
  USES agent_capture agent_files agent_probe agent_sessions grpc)
# In an object of its own, so that a test can link an agent of another protocol.
set_source_files_properties(hello.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
