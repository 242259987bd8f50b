jdbg_library(agent_files
  SOURCES build.cc build_cleanup.cc build_plan.cc content_receiver.cc deploy.cc deploy_folder.cc
          deploy_removal.cc deploy_store.cc deploy_update.cc durability.cc folder_users.cc
          libraries.cc manifest_check.cc migration.cc program_search.cc run_folder.cc survey.cc
          tree_files.cc tree_switch.cc tree_view.cc
  USES agent_platform proto)
