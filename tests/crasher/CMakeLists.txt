# Part of the test build, and also a user's project that the tests build with jdbg.
cmake_minimum_required(VERSION 3.18)
project(crasher LANGUAGES CXX)

add_library(crasher SHARED crasher.cc)
add_executable(crashing crashing.cc)
target_link_libraries(crashing PRIVATE crasher)
