jdbg_library(build
  SOURCES board_build.cc build_place.cc build_results.cc builder.cc cmake_artifacts.cc cmake_build.cc cmake_freshness.cc
          cmake_install.cc
          command_rebuild.cc compilers.cc git_files.cc host_build.cc lone_file.cc
          makefile_build.cc platform.cc profile_rules.cc profiles.cc
          source_stamp.cc sources.cc sysroot.cc toolchain.cc
  USES deploy)
jdbg_embed(client/lib/build/build_on_board.sh client/lib/build/hold_profile.cmake)

foreach(name aarch64 armhf sysroot)
  set(file toolchains/${name}.cmake)
  configure_file(${PROJECT_SOURCE_DIR}/${file} ${PROJECT_BINARY_DIR}/share/jdbg/${file} COPYONLY)
endforeach()
