jdbg_library(cli
  SOURCES arguments.cc context.cc project_commands.cc session_commands.cc target_commands.cc
  USES build console deploy run)

add_executable(jdbg main.cc)
target_link_libraries(jdbg PRIVATE jdbg_cli)
add_dependencies(jdbg jdbg-agent)
