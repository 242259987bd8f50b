# From the lowest layer up: a folder may use only those listed before it.
add_subdirectory(platform)
add_subdirectory(compilers)
add_subdirectory(probe)
add_subdirectory(board)
add_subdirectory(faults)
add_subdirectory(capture)
add_subdirectory(files)
add_subdirectory(sessions)
add_subdirectory(server)

add_executable(jdbg-agent main.cc)
target_link_libraries(jdbg-agent PRIVATE jdbg_agent_server jdbg_agent_compilers)
