# A GoogleTest project that knows nothing of jdbg. Three of its four tests go wrong.
cmake_minimum_required(VERSION 3.22)
project(geometry LANGUAGES CXX)
enable_testing()
find_package(GTest REQUIRED)
include(GoogleTest)

add_library(polygon SHARED polygon.cc)
add_executable(polygon_test polygon_test.cc)
target_link_libraries(polygon_test PRIVATE polygon GTest::gtest_main)
target_compile_definitions(polygon_test PRIVATE DATA_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/data")

gtest_discover_tests(polygon_test TEST_FILTER -*Hangs
                     WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/data)
gtest_discover_tests(polygon_test TEST_FILTER *Hangs PROPERTIES TIMEOUT 3)
