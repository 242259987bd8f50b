find_package(GTest REQUIRED)
include(GoogleTest)

set(JDBG_DEV_CACHE "$ENV{HOME}/.cache/jdbg-dev" CACHE PATH "Where `./dev setup` put the test tools")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# Tests wait on other processes. Optimising them would only slow the build.
add_compile_options(-O0)
# Several batches keep all cores busy, and bound the compiler's memory.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)

add_subdirectory(programs)
add_subdirectory(crasher)
add_subdirectory(driver)
add_subdirectory(memory_driver)
add_subdirectory(signals)
# So that the compiler and lint see it. Its own project needs nvcc.
add_library(example OBJECT ${PROJECT_SOURCE_DIR}/examples/pipeline/main.cc)
# Likewise. Its own project would add its failing tests to ours.
add_library(geometry OBJECT geometry/polygon.cc geometry/polygon_test.cc)
target_compile_definitions(geometry PRIVATE DATA_FOLDER="")

jdbg_library(test_support
  SOURCES support/made_up_board.cc support/paths.cc support/sandbox.cc support/separate_board.cc
          support/serviced_board.cc support/terminal.cc support/workspace.cc
  USES base)
target_link_libraries(jdbg_test_support PUBLIC GTest::gmock_main)
target_compile_definitions(jdbg_test_support PRIVATE JDBG_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           JDBG_BINARY_DIR="${PROJECT_BINARY_DIR}" JDBG_DEV_CACHE="${JDBG_DEV_CACHE}")

add_executable(made_up_tool support/made_up_tool.cc)
target_link_libraries(made_up_tool PRIVATE jdbg_test_support)

add_executable(other_agent support/other_protocol.cc ${PROJECT_SOURCE_DIR}/agent/main.cc)
target_link_libraries(other_agent PRIVATE jdbg_agent_server jdbg_agent_compilers)

add_executable(slow_link bench/slow_link.cc)
target_link_libraries(slow_link PRIVATE jdbg_base)

# One program of every test in a folder.
function(jdbg_test_program folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cc)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE jdbg_test_support ${ARGN})
endfunction()

jdbg_test_program(unit jdbg_agent_capture jdbg_agent_compilers jdbg_agent_sessions jdbg_ci jdbg_console jdbg_dap)
target_sources(unit_tests PRIVATE fuzz/agent_targets.cc fuzz/code_targets.cc fuzz/gpu_targets.cc
               fuzz/recording_target.cc fuzz/stream_targets.cc)
# So that the compiler and lint see it. `./dev fuzz` builds it with clang.
add_library(fuzzer OBJECT fuzz/libfuzzer.cc)
gtest_discover_tests(unit_tests PROPERTIES TIMEOUT 120)

# A test whose name begins with Slow runs only under `./dev test --full`.
jdbg_test_program(e2e jdbg_debug jdbg_test_proto)
gtest_discover_tests(e2e_tests TEST_FILTER -*.Slow* PROPERTIES TIMEOUT 300)
gtest_discover_tests(e2e_tests TEST_FILTER *.Slow* PROPERTIES TIMEOUT 900 LABELS slow)

# The tests share one board, and take turns.
if(NOT JDBG_SANITIZE)
  jdbg_test_program(board jdbg_test_proto)
  foreach(action start stop)
    add_test(NAME Board.${action}
             COMMAND ${CMAKE_COMMAND} -E env JDBG_DEV_CACHE=${JDBG_DEV_CACHE}
                     ${CMAKE_CURRENT_SOURCE_DIR}/board/board.sh ${action} ${PROJECT_BINARY_DIR}/board)
  endforeach()
  set_tests_properties(Board.start PROPERTIES FIXTURES_SETUP board)
  set_tests_properties(Board.stop PROPERTIES FIXTURES_CLEANUP board)
  set(on_board TIMEOUT 1200 FIXTURES_REQUIRED board RESOURCE_LOCK board)
  gtest_discover_tests(board_tests TEST_FILTER -*.Slow* PROPERTIES ${on_board})
  gtest_discover_tests(board_tests TEST_FILTER *.Slow* PROPERTIES ${on_board} LABELS slow)
endif()

add_test(NAME Manual.LinksAndFlagsExist
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_docs.py $<TARGET_FILE:jdbg> ${PROJECT_SOURCE_DIR})
if(NOT JDBG_SANITIZE)
  add_test(NAME Manual.EachLibraryHasItsNotice
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_notices.sh ${PROJECT_BINARY_DIR})
endif()

# Clients that others wrote drive these, and they are written for Node.js.
foreach(script api dap dap_misuse gdb peers values vscode)
  add_test(NAME Editors.${script}
           COMMAND ${JDBG_DEV_CACHE}/node/bin/node --test-reporter=spec
                   ${CMAKE_CURRENT_SOURCE_DIR}/editors/${script}.test.mjs)
  set_tests_properties(Editors.${script} PROPERTIES TIMEOUT 600 ENVIRONMENT
                       "JDBG_DEV_CACHE=${JDBG_DEV_CACHE};JDBG_BIN=${PROJECT_BINARY_DIR}/bin")
endforeach()
set_tests_properties(Editors.vscode PROPERTIES LABELS slow)

foreach(script main_job project live_session sessions dap doctor faults verdicts record recorder
               checks probes values capture guides)
  add_test(NAME Gpu.${script}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gpu/${script}.sh $<TARGET_FILE:jdbg>)
  set_tests_properties(Gpu.${script} PROPERTIES SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu LABELS needs-a-gpu)
endforeach()
