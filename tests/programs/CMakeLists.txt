# Part of the test build, and also a user's project that the tests build with jdbg.
cmake_minimum_required(VERSION 3.18)
project(programs LANGUAGES CXX)

add_executable(subject subject.cc)
# What gdb 8 can read, with paths that a compiler cache has not rewritten.
target_compile_options(subject PRIVATE -O0 -g -gdwarf-4)
target_link_options(subject PRIVATE -static)
set_target_properties(subject PROPERTIES CXX_COMPILER_LAUNCHER "")
