jdbg_library(build SOURCES cmake_artifacts.cc cmake_build.cc USES project proto)

configure_file(${PROJECT_SOURCE_DIR}/toolchains/aarch64.cmake
               ${PROJECT_BINARY_DIR}/share/jdbg/toolchains/aarch64.cmake COPYONLY)
