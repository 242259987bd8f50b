# Part of the test build, and also a user's project that the tests build with jdbg.
cmake_minimum_required(VERSION 3.18)
project(signals LANGUAGES CXX)

add_executable(signals signals.cc)
target_compile_features(signals PRIVATE cxx_std_17)
target_compile_options(signals PRIVATE -g)
target_link_libraries(signals PRIVATE pthread)
set_target_properties(signals PROPERTIES CXX_COMPILER_LAUNCHER ""
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
