# jdbg_library(NAME SOURCES file... [USES library...]): the library of one folder.
function(jdbg_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(jdbg_${name} STATIC ${arg_SOURCES})
  list(TRANSFORM arg_USES PREPEND jdbg_)
  target_link_libraries(jdbg_${name} PUBLIC ${arg_USES})
endfunction()

set(JDBG_GENERATED ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${JDBG_GENERATED})
include_directories(SYSTEM ${JDBG_GENERATED})

# jdbg_generate(TARGET KIND proto...): adds generated code to a library. KIND is `cpp` for the
# messages or `grpc` for the services. Paths are relative to proto/.
function(jdbg_generate target kind)
  set(suffix_cpp pb)
  set(suffix_grpc grpc.pb)
  file(GLOB_RECURSE all_protos ${PROJECT_SOURCE_DIR}/proto/*.proto)
  foreach(proto IN LISTS ARGN)
    string(REGEX REPLACE "proto$" ${suffix_${kind}} stem ${JDBG_GENERATED}/${proto})
    add_custom_command(
      OUTPUT ${stem}.cc ${stem}.h
      COMMAND ${PROTOC} -I ${PROJECT_SOURCE_DIR}/proto --${kind}_out=${JDBG_GENERATED}
              --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} ${proto}
      DEPENDS ${all_protos})
    target_sources(${target} PRIVATE ${stem}.cc)
    set_source_files_properties(${stem}.cc PROPERTIES COMPILE_OPTIONS
                                "$<$<CONFIG:Release>:-O1>;-w")
  endforeach()
endfunction()

# jdbg_embed(file...): lets code include each file's text as a string literal, from
# "FILE.inc". Paths are relative to the project.
function(jdbg_embed)
  foreach(file IN LISTS ARGN)
    file(READ ${PROJECT_SOURCE_DIR}/${file} text)
    file(CONFIGURE OUTPUT ${JDBG_GENERATED}/${file}.inc CONTENT "R\"text(@text@)text\"\n" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
  endforeach()
endfunction()
