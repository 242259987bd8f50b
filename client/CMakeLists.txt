# From the lowest layer up: a folder may use only those listed before it.
add_subdirectory(lib)
add_subdirectory(debug)
add_subdirectory(ops)
add_subdirectory(frontends)
