#!/usr/bin/env bash
# Makes the packages of a finished build. Usage: package.sh BUILD_FOLDER FOLDER
set -euo pipefail
mkdir -p "$2"
for build in "$1"{,/aarch64,/armhf}; do
  cpack --config "$build/CPackConfig.cmake" -B "$(realpath "$2")" >/dev/null
done
rm -r "$2/_CPack_Packages"
ls "$2"/*
