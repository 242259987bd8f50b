pkg_check_modules(EDIT REQUIRED libedit)

jdbg_library(console
  SOURCES command_text.cc console.cc gpu_commands.cc highlight.cc host_commands.cc line_editor.cc
          printer.cc source_view.cc
  USES debug run symbols terminal)
target_link_libraries(jdbg_console PRIVATE ${EDIT_STATIC_LIBRARIES})
