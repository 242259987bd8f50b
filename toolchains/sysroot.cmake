# Builds against a mirror of the board, as `jdbg sysroot` makes one. Set CMAKE_SYSROOT to that, and
# include this before the CPU's file.
#
# Debian's cross compilers prefer their own glibc to any sysroot's, and nvcc takes no sysroot. So
# `jdbg build` also puts a script in place of each compiler, which names the mirror's folders.

# The mirror's programs are the board's. Libraries and packages may also be the project's own, as a
# colcon workspace's are, but never the host system's.
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()

file(GLOB jdbg_pkgconfig_folders "${CMAKE_SYSROOT}/usr/lib/*/pkgconfig"
     "${CMAKE_SYSROOT}/usr/lib/pkgconfig" "${CMAKE_SYSROOT}/usr/local/lib/pkgconfig"
     "${CMAKE_SYSROOT}/usr/share/pkgconfig")
string(REPLACE ";" ":" jdbg_pkgconfig_folders "${jdbg_pkgconfig_folders}:")
set(ENV{PKG_CONFIG_LIBDIR} "${jdbg_pkgconfig_folders}")
set(ENV{PKG_CONFIG_SYSROOT_DIR} "${CMAKE_SYSROOT}")
