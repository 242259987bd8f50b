jdbg_library(console
  SOURCES console.cc keyboard.cc line_editor.cc
  USES debug terminal)
pkg_check_modules(EDIT REQUIRED libedit)
target_link_libraries(jdbg_console PRIVATE ${EDIT_STATIC_LIBRARIES})
