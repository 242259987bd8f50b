# The agent for each board's CPU, as a cross build of this same tree in a folder of that name.
option(JDBG_BOARD_AGENTS "Build the agents for ARM boards, which takes the cross compilers" ON)
if(NOT JDBG_BOARD_AGENTS)
  return()
endif()
set(JDBG_BOARD_CPUS aarch64 armhf)

set(steps "")
foreach(cpu IN LISTS JDBG_BOARD_CPUS)
  set(folder ${PROJECT_BINARY_DIR}/${cpu})
  list(APPEND steps
    COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B ${folder} -G ${CMAKE_GENERATOR}
            --log-level=WARNING --toolchain ${PROJECT_SOURCE_DIR}/toolchains/${cpu}.cmake
            -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-O2
            -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}
    COMMAND ${CMAKE_COMMAND} --build ${folder}
    COMMAND install -C -D ${folder}/bin/jdbg-agent ${PROJECT_BINARY_DIR}/libexec/jdbg/jdbg-agent-${cpu})
endforeach()
add_custom_target(board_agents ALL ${steps} USES_TERMINAL VERBATIM)
