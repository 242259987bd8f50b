jdbg_library(agent_probe
  SOURCES checks.cc debuggers.cc describe.cc gpu_access.cc gpus.cc identity.cc telemetry.cc
  USES agent_platform proto)
