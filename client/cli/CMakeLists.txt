jdbg_library(cli
  SOURCES arguments.cc board_commands.cc context.cc deploying.cc doctor_command.cc
          editor_commands.cc fault_commands.cc kept_session_commands.cc launching.cc
          process_commands.cc project_commands.cc session_commands.cc target_commands.cc
  USES api board build console dap deploy doctor gdb run)

add_executable(jdbg main.cc)
target_link_libraries(jdbg PRIVATE jdbg_cli)
add_dependencies(jdbg jdbg-agent)
# One program, which goes by the name that it is called by.
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK jdbg ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/jdbg-gdb SYMBOLIC)
