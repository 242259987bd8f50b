#!/bin/sh
# Builds a CMake project on the board, and stages what it installs in FOLDER/install. Its commands
# are those that an old JetPack's CMake 3.5 has.
# Usage: build_on_board.sh SOURCE FOLDER PREFIX [CMAKE_OPTION...]
set -e
source=$1 folder=$2 prefix=$3
shift 3
command -v cmake >/dev/null || exit 127
mkdir -p "$folder/build"
cd "$folder/build"
# CMake would keep an option that has been taken back.
if [ "$(cat ../options 2>/dev/null)" != "$source $*" ]; then
  rm -f CMakeCache.txt ../options
  cmake --no-warn-unused-cli -G 'Unix Makefiles' -DCMAKE_INSTALL_PREFIX="$prefix" "$@" "$source"
  printf '%s\n' "$source $*" >../options
fi
cmake --build . -- -j"${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
rm -rf ../install
DESTDIR=$folder/install cmake -DCMAKE_INSTALL_PREFIX="$prefix" -P cmake_install.cmake >/dev/null
