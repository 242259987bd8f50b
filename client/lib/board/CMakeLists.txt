jdbg_library(board SOURCES lease_messages.cc lease_request.cc status_view.cc USES target job)
