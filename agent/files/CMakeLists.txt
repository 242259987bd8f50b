jdbg_library(agent_files SOURCES deploy_store.cc deploy_update.cc manifest_check.cc USES proto)
