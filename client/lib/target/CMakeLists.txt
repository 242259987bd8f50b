jdbg_library(target
  SOURCES agent_client.cc agent_upgrade.cc board_admin.cc board_tool.cc installer.cc link.cc link_errors.cc
          reconnector.cc remote_session.cc spare_link.cc target_store.cc transport.cc
  USES grpc project job)
