jdbg_library(agent_probe
  SOURCES checks.cc debuggers.cc describe.cc gpu_access.cc gpus.cc identity.cc processes.cc
          telemetry.cc tool_memory.cc
  USES agent_platform proto)
