jdbg_library(debug_commands
  SOURCES command_table.cc command_text.cc context.cc dispatch.cc file_commands.cc gpu_commands.cc
          highlight.cc session_commands.cc shell_commands.cc source_commands.cc source_view.cc
  USES debug_control)
