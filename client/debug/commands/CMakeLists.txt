jdbg_library(debug_commands
  SOURCES backtrace.cc command_table.cc command_text.cc context.cc dispatch.cc file_commands.cc
          gpu_commands.cc help.cc highlight.cc init_commands.cc session_commands.cc shell_commands.cc
          source_commands.cc source_view.cc value_commands.cc
  USES debug_control)
