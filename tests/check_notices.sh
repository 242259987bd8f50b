#!/usr/bin/env bash
# Each library that is linked into jdbg or its agent has its notice in the packages.
# Usage: check_notices.sh BUILD_FOLDER
set -euo pipefail
root=$(dirname "$0")/..
libraries=$(for program in jdbg jdbg-agent; do ninja -C "$1" -t commands -s "bin/$program"; done |
  grep -oE ' -l[^ ]+' | cut -c4- | sort -u)
for library in $libraries c gcc stdc++; do
  package=$(dpkg -S "$(realpath "$(g++ -print-file-name="lib$library.a")")" | cut -d: -f1)
  grep -qFw -- "$package" "$root/cmake/notices.cmake" || {
    echo "cmake/notices.cmake lacks $package, which has lib$library.a"
    exit 1
  }
done
echo "$(wc -w <<<"$libraries") libraries have a notice"
