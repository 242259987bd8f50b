add_subdirectory(hook)
jdbg_library(agent_compilers SOURCES compiler_call.cc flag_rewriter.cc object_reuse.cc
             USES proto compiler_hook_embedded)
