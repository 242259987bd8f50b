jdbg_library(agent_board
  SOURCES clock_plans.cc journal.cc lease.cc lease_queue.cc plan.cc service_setup.cc settings.cc
          settings_transaction.cc values.cc
  USES agent_platform proto)
jdbg_embed(deploy/jdbg-board.service deploy/jdbg-board.conf)
