jdbg_preloaded_library(overlay overlay.cc)
