jdbg_library(cli
  SOURCES arguments.cc board_commands.cc command_line.cc context.cc debug_command.cc deploying.cc
          deploys_commands.cc doctor_command.cc editor_commands.cc fault_commands.cc
          kept_session_commands.cc launching.cc manual.cc process_commands.cc project_commands.cc
          reporter.cc run_command.cc target_commands.cc test_command.cc up_to_date.cc
  USES api board build ci console dap deploy doctor gdb run)

add_executable(jdbg main.cc)
target_link_libraries(jdbg PRIVATE jdbg_cli)
add_dependencies(jdbg jdbg-agent)
# One program, which goes by the name that it is called by.
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK jdbg ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/jdbg-gdb SYMBOLIC)
