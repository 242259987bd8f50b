jdbg_library(cli
  SOURCES board_commands.cc capture_commands.cc command_line.cc console_flags.cc crashes_command.cc
          debug_command.cc deploys_commands.cc doctor_command.cc editor_commands.cc fault_commands.cc
          file_commands.cc help.cc manual_commands.cc
          options.cc project_commands.cc run_command.cc session_commands.cc target_commands.cc
          test_command.cc verdict_output.cc
  USES api console dap doctor gdb ops)

add_executable(jdbg main.cc)
target_link_libraries(jdbg PRIVATE jdbg_cli)
add_dependencies(jdbg jdbg-agent)
# One program, which goes by the name that it is called by.
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK jdbg ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/jdbg-gdb SYMBOLIC)
