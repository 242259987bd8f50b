# From the lowest layer up: a folder may use only those listed before it.
add_subdirectory(terminal)
add_subdirectory(console)
add_subdirectory(editor)
add_subdirectory(api)
add_subdirectory(dap)
add_subdirectory(gdb)
add_subdirectory(cli)
