jdbg_library(api
  SOURCES call_watcher.cc event_log.cc server.cc service.cc
  USES editor terminal)
jdbg_generate(jdbg_api grpc jdbg/v1/debug.proto)
