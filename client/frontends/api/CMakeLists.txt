jdbg_library(api SOURCES event_log.cc server.cc USES editor terminal)
jdbg_generate(jdbg_api grpc jdbg/v1/debug.proto)
