jdbg_library(cli
  SOURCES arguments.cc board_commands.cc context.cc deploying.cc doctor_command.cc
          fault_commands.cc kept_session_commands.cc launching.cc process_commands.cc
          project_commands.cc session_commands.cc target_commands.cc
  USES board build console deploy doctor run)

add_executable(jdbg main.cc)
target_link_libraries(jdbg PRIVATE jdbg_cli)
add_dependencies(jdbg jdbg-agent)
