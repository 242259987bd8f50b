jdbg_library(remote
  SOURCES board_root.cc packets.cc request_cache.cc tunnel.cc
  USES symbols target)
