# A library that is preloaded into other programs must load on any glibc since 2.17, and
# bring in no C++ library. So it is linked to empty libraries with glibc's names: that records what
# it needs, and no symbol's version.
set(stand_ins "")
file(CONFIGURE OUTPUT empty.cc CONTENT "")
foreach(name libdl.so.2 libpthread.so.0 libc.so.6)
  add_library(empty_${name} SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.cc)
  set_target_properties(empty_${name} PROPERTIES NO_SONAME ON)
  target_link_options(empty_${name} PRIVATE -nostdlib LINKER:-soname,${name})
  list(APPEND stand_ins empty_${name})
endforeach()
list(TRANSFORM stand_ins REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE stand_in_files)


# jdbg_preloaded_library(NAME source...): makes libjdbg-NAME.so, and jdbg_NAME_embedded to carry it.
function(jdbg_preloaded_library name)
  add_library(jdbg-${name} MODULE ${ARGN})
  add_dependencies(jdbg-${name} ${stand_ins})
  # In every kind of build: some of its calls must become jumps.
  target_compile_options(jdbg-${name} PRIVATE -O2 -fvisibility=hidden -fno-exceptions -fno-rtti
                         -fno-stack-protector -U_FORTIFY_SOURCE -fasynchronous-unwind-tables
                         -ftls-model=initial-exec)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    target_compile_options(jdbg-${name} PRIVATE -mno-outline-atomics)
  endif()
  target_link_options(jdbg-${name} PRIVATE -nostdlib -s LINKER:--gc-sections,--no-as-needed,-z,now
                      LINKER:-Bsymbolic-functions)
  target_link_libraries(jdbg-${name} PRIVATE ${stand_in_files} gcc)

  # The agent carries it, as the bytes between two symbols.
  add_custom_command(
    OUTPUT embedded.o
    COMMAND ${CMAKE_LINKER} -r -z noexecstack -b binary -o embedded.o libjdbg-${name}.so
    DEPENDS jdbg-${name})
  add_library(jdbg_${name}_embedded STATIC ${CMAKE_CURRENT_BINARY_DIR}/embedded.o)
  set_target_properties(jdbg_${name}_embedded PROPERTIES LINKER_LANGUAGE CXX)
endfunction()
