jdbg_library(build SOURCES cmake_artifacts.cc cmake_build.cc USES project proto)

foreach(file toolchains/aarch64.cmake toolchains/armhf.cmake)
  configure_file(${PROJECT_SOURCE_DIR}/${file} ${PROJECT_BINARY_DIR}/share/jdbg/${file} COPYONLY)
endforeach()
