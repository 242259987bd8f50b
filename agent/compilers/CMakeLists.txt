add_subdirectory(hook)
add_subdirectory(overlay)
jdbg_library(agent_compilers
  SOURCES compiler_call.cc flag_rewriter.cc nvcc_calls.cc object_reuse.cc variant.cc variant_compiler.cc
  USES proto compiler_hook_embedded overlay_embedded)
