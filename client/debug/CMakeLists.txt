# From the lowest layer up: a folder may use only those listed before it.
add_subdirectory(inspect)
add_subdirectory(backend)
add_subdirectory(control)
add_subdirectory(commands)
add_subdirectory(session)
