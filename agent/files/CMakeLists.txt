jdbg_library(agent_files
  SOURCES content_receiver.cc deploy_store.cc deploy_update.cc durability.cc libraries.cc manifest_check.cc
          next_version.cc old_versions.cc survey.cc tree_version.cc
  USES agent_platform proto)
