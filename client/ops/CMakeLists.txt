add_subdirectory(doctor)
