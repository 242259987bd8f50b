cmake_minimum_required(VERSION 3.25)
project(jdbg VERSION 0.2.0 LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections)
# For the 32-bit agent: files over 2 GB, and none of GCC's notes about its own old versions.
add_compile_options(-D_FILE_OFFSET_BITS=64 -Wno-psabi)
include_directories(${PROJECT_SOURCE_DIR})

# Nearly all of a file's compile time goes on the headers of abseil, protobuf and gRPC. So each
# folder is compiled as one file. -DCMAKE_UNITY_BUILD=OFF makes an edit's rebuild faster instead.
option(CMAKE_UNITY_BUILD "Compile each folder as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
if(CMAKE_UNITY_BUILD)
  # GCC takes each included source for a header.
  add_compile_options(-Wno-subobject-linkage)
endif()

include(cmake/dependencies.cmake)
include(cmake/preloaded.cmake)
include(cmake/targets.cmake)

add_subdirectory(base)
add_subdirectory(proto)
add_subdirectory(recorder)
add_subdirectory(agent)

# A cross build makes only what runs on a board.
if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(client)
  include(cmake/board_agents.cmake)
  include(CTest)
  if(BUILD_TESTING)
    add_subdirectory(tests)
  endif()
endif()
include(cmake/install.cmake)
