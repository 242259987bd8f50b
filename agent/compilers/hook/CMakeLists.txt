jdbg_preloaded_library(compiler_hook hook.cc)
