#!/bin/sh
# Builds a CMake project on the board in FOLDER/build. Its commands are those that an old JetPack's
# CMake 3.5 has.
# Usage: build_on_board.sh SOURCE FOLDER PREFIX TOOLCHAIN_TEXT TARGETS DATA_STAMP [CMAKE_OPTION...]
# With a PREFIX, it stages what the project installs in FOLDER/install. Without, it lists the tests.
set -ef
source=$1 folder=$2 prefix=$3 toolchain=$4 targets=$5 data=$6
shift 6
command -v cmake >/dev/null || exit 127
# CMake would keep an option that has been taken back, and make the objects and other targets.
settings="$source $toolchain $targets $*"
[ "$(cat "$folder/options" 2>/dev/null)" = "$settings" ] || rm -rf "$folder/build" "$folder/options"
mkdir -p "$folder/build"
cd "$folder/build"
if [ ! -e ../options ]; then
  printf '%s' "$toolchain" >../toolchain.cmake
  cmake --no-warn-unused-cli -G 'Unix Makefiles' -DCMAKE_TOOLCHAIN_FILE="$folder/toolchain.cmake" "$@" "$source"
  printf '%s\n' "$settings" >../options
elif [ "$(cat ../data 2>/dev/null)" != "$data" ]; then
  # file(GLOB) and file(COPY) run only in a configure step, and POST_BUILD commands only in a link.
  find . -name CMakeFiles -prune -o -name _deps -prune -o -type f -perm -u+x ! -name '*.*' -exec rm {} +
  touch CMakeCache.txt
fi
printf '%s\n' "$data" >../data
# shellcheck disable=SC2086  # It is a list.
cmake --build . -- -j"${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" $targets
rm -rf ../install
if [ -z "$prefix" ]; then
  ctest -N >/dev/null
elif [ -z "$targets" ]; then
  DESTDIR=$folder/install cmake -DCMAKE_INSTALL_PREFIX="$prefix" -P cmake_install.cmake >/dev/null
  # CMake cuts times to the second, so two quick builds could look the same to the host.
  [ ! -d ../install ] || find ../install -type f -mmin -1 -exec touch {} +
fi
