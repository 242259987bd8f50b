# Part of the test build, and also a user's project that the tests build with jdbg.
cmake_minimum_required(VERSION 3.18)
project(crasher LANGUAGES CXX)

add_library(crasher SHARED crasher.cc)
target_compile_features(crasher PRIVATE cxx_std_17)
add_executable(crashing crashing.cc)
target_link_libraries(crashing PRIVATE crasher)
