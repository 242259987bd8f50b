# Part of the test build, and also a user's project that the tests build with jdbg. Nothing here calls
# the C++ library, so that it builds for any glibc.
cmake_minimum_required(VERSION 3.18)
project(driver LANGUAGES CXX)

add_library(cuda SHARED driver.cc)
set_target_properties(cuda PROPERTIES SOVERSION 1)
# As the real one is linked.
target_link_options(cuda PRIVATE LINKER:-Bsymbolic)
add_executable(launcher launcher.cc)
target_compile_options(launcher PRIVATE -O2 -g -funwind-tables)
target_link_libraries(launcher PRIVATE cuda dl pthread)
# The recorder reads kernels' names with the program's C++ library.
target_link_options(launcher PRIVATE LINKER:--no-as-needed)
set_target_properties(launcher PROPERTIES CXX_COMPILER_LAUNCHER "")

add_library(cudart SHARED runtime.cc)
target_link_libraries(cudart PRIVATE dl)
