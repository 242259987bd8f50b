jdbg_library(agent_probe SOURCES debuggers.cc gpus.cc USES proto)
