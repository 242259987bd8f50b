# Part of the test build, and also a user's project that the tests build with jdbg.
cmake_minimum_required(VERSION 3.18)
project(memory_driver LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)

add_library(memory_driver SHARED driver.cc)
set_target_properties(memory_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
# As the real one is linked.
target_link_options(memory_driver PRIVATE LINKER:-Bsymbolic)
add_executable(memory_bugs memory_bugs.cc)
target_compile_options(memory_bugs PRIVATE -O0 -g -funwind-tables)
target_link_libraries(memory_bugs PRIVATE memory_driver)
set_target_properties(memory_bugs PROPERTIES CXX_COMPILER_LAUNCHER "")
