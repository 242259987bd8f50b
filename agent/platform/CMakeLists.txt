jdbg_library(agent_platform
  SOURCES accounts.cc display_manager.cc loader.cc power_modes.cc system.cc tegra.cc
  USES base)
