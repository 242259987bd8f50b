# Every program is linked statically: one agent then runs on every JetPack, and the client
# starts four times faster. The packages' CMake files offer only shared libraries, hence pkg-config.
find_package(PkgConfig REQUIRED)
find_program(PROTOC protoc REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

pkg_check_modules(CORE REQUIRED grpc++ protobuf libcrypto re2 libdw libzstd libxxhash absl_status
                  absl_statusor absl_strings absl_str_format absl_time)
add_library(jdbg_dependencies INTERFACE)
set(JDBG_SANITIZE "" CACHE STRING "What to give -fsanitize=, for jdbg's own code")
if(JDBG_SANITIZE)
  # The sanitizers need shared libraries. What does not use jdbg's code stays as it is.
  target_link_libraries(jdbg_dependencies INTERFACE grpc++_reflection ${CORE_LIBRARIES})
  target_compile_options(jdbg_dependencies INTERFACE -fsanitize=${JDBG_SANITIZE} -g1)
  target_link_options(jdbg_dependencies INTERFACE -fsanitize=${JDBG_SANITIZE})
  return()
endif()
list(JOIN CORE_STATIC_LIBRARIES "," core_libraries)
target_link_libraries(jdbg_dependencies INTERFACE
                      "$<LINK_GROUP:RESCAN,grpc++_reflection,${core_libraries}>")
target_link_options(jdbg_dependencies INTERFACE -static LINKER:--gc-sections
                    $<$<CONFIG:Release>:-s>)
