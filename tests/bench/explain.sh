#!/usr/bin/env bash
# `jdbg explain` beside cuda-gdb's `bt`, on the dump of a full GPU. `./dev bench` runs this.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/../../tools/common.sh"

readonly RUNS=5 TOOLS=$CACHE/cuda-gdb/bin JDBG=$ROOT/build/bin/jdbg
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
tar -xf "$ROOT/tests/data/faults/full_grid.tar.xz" --no-same-owner
dump=$(find . -name '*.nvcudmp')

# measure EXPECTED COMMAND...: prints the median seconds and the largest kilobytes of any process.
measure() {
  local expected=$1 run
  shift
  # The first run fills the page cache, and does not count.
  for ((run = 0; run <= RUNS; run++)); do
    /usr/bin/time -f '%e %M' -o "time.$run" "$@" >output 2>&1
    grep -q "$expected" output || die "$* did not print '$expected': $(cat output)"
  done
  rm time.0
  echo "$(sort -n time.* | sed -n "$(((RUNS + 1) / 2))s/ .*//p") $(sort -nk2 time.* | sed -n '$s/.* //p')"
}

baseline=$(measure full_grid.cu: env PATH="$TOOLS:$PATH" cuda-gdb -nx -batch -ex "target cudacore $dump" -ex bt)
whole=$(measure 'Instruction  *LDG' env PATH="$TOOLS" "$JDBG" explain "$dump")
alone=$(measure 'nvdisasm is not installed' env JDBG_NVDISASM=none "$JDBG" explain "$dump")
printf '%s\n' "$baseline cuda-gdb bt" "$whole jdbg explain" "$alone jdbg explain, without nvdisasm" | awk '
  NR == 1 { seconds = $1; kilobytes = $2 }
  { name = $0; sub(/^[^ ]+ [^ ]+ /, "", name)
    printf "%-32s %5.2f s %6.0f MB %6.1f times as fast %5.1f%% of the memory\n",
           name, $1, $2 / 1000, seconds / $1, 100 * $2 / kilobytes }'
