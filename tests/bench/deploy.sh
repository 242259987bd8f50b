#!/usr/bin/env bash
# `jdbg deploy` beside `rsync -az`, over one shared ssh connection with a round trip of 20 ms and
# 50 Mbit/s each way. The board is this machine. `./dev bench` runs this.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/../../tools/common.sh"

readonly RUNS=9 SOURCE=$ROOT/tests/bench/sorter.cu
NVCC=${CUDACXX:-$(PATH=$PATH:/usr/local/cuda/bin command -v nvcc)}

# build NAME FLAG...: NAME.old, and NAME.new with two lines of one kernel changed.
build() {
  local name=$1 type
  shift
  cp "$SOURCE" sorter.cu
  for type in int float double short; do
    local defines=("-DELEMENT=$type" "-DNAME=Sort_$type")
    [[ $type != int ]] || defines+=(-DWITH_MAIN)
    cp sorter.cu $type.cu
    "$NVCC" -g -G "$@" "${defines[@]}" -c $type.cu
  done
  "$NVCC" "$@" {int,float,double,short}.o -o "$name.old"
  # The kernel grows, so all that follows it in the program moves.
  sed -i 's/+ threadIdx.x;/+ threadIdx.x, step = count \/ 7 + 1;/; s/(i \* 7919) % 1000/i % step + sinf(i)/' float.cu
  "$NVCC" -g -G "$@" -DELEMENT=float -DNAME=Sort_float -c float.cu
  "$NVCC" "$@" {int,float,double,short}.o -o "$name.new"
}

BUILDS=$CACHE/bench-$({ "$NVCC" --version && cat "$SOURCE" && declare -f build; } | digest)
if [[ ! -d $BUILDS ]]; then
  say "Building the programs to send (some minutes, once)"
  mkdir -p "$BUILDS.partial"
  (
    cd "$BUILDS.partial"
    build default -arch=sm_87
    build jdbg -gencode=arch=compute_87,code=sm_87 -Xfatbin=-compress=false
  )
  mv "$BUILDS.partial" "$BUILDS"
fi

# shellcheck source=tests/support/slow_board.sh
source "$ROOT/tests/support/slow_board.sh"
readonly RSYNC=(rsync -az -e "$SHARED_SSH")

link_bytes() { od -An -tu8 "$work/count"; }

# timed LABEL COMMAND...: adds a line of microseconds and bytes to the label's file.
timed() {
  local label=$1 bytes start
  shift
  sync
  sleep 0.3
  bytes=$(link_bytes) start=${EPOCHREALTIME/./}
  "$@" >/dev/null 2>errors || die "$* failed: $(<errors)"
  echo "$((${EPOCHREALTIME/./} - start)) $(($(link_bytes) - bytes))" >>"$label"
}

# both LABEL PATH: sends it with each tool, and checks what arrived.
both() {
  timed "$1.rsync" "${RSYNC[@]}" "$2" "board:$work/copy/"
  timed "$1.jdbg" jdbg deploy "$2"
  diff -r "$2" "copy/$2" && diff -r "$2" "agent/deploys/default/tree/$2"
}

start_afresh() { rm -rf copy agent/deploys "$JDBG_HOME"/{symbols,cache}; }
median() { sort -n "$1" | sed -n "$(((RUNS + 1) / 2))p"; }

show() {
  echo "$(median "$1.rsync") $(median "$1.jdbg")" | awk -v name="$2" '{
    printf "%-38s %6.3f s %8.3f MB %8.3f s %8.3f MB %6.1f times as fast\n",
           name, $1 / 1e6, $2 / 1e6, $3 / 1e6, $4 / 1e6, $1 / $3 }'
}

# Real text of mixed sizes: the start of some headers, with a line that makes each file its own.
mapfile -t headers < <(find /usr/include -name '*.h' -size +1k | sort | head -n 1000)
for ((i = 0; i < 5000; i++)); do
  [[ -d tree/$((i / 100)) ]] || mkdir -p tree/$((i / 100))
  { echo "$i" && head -c $((500 + i * 7919 % 8000)) "${headers[i % ${#headers[@]}]}"; } >tree/$((i / 100))/$i.h
done

for ((run = 0; run < RUNS; run++)); do
  start_afresh
  cp "$BUILDS/jdbg.old" app
  both first app
  # rsync takes a file of the same size and second for unchanged.
  sleep 1
  cp "$BUILDS/jdbg.new" app
  both edit app
  cp "$BUILDS/default.old" default
  "${RSYNC[@]}" default "board:$work/copy/"
  sleep 1
  cp "$BUILDS/default.new" default
  timed default.rsync "${RSYNC[@]}" default "board:$work/copy/"
  start_afresh
  both first_tree tree
  both same tree
done

printf '%-38s %20s %22s\n' '' 'rsync -az' 'jdbg deploy'
show first "First deploy, a program of $(($(stat -c %s app) / 1000000)) MB"
show first_tree 'First deploy, 5,000 files'
show edit 'After a two-line kernel edit'
show same '5,000 unchanged files'
echo "$(median default.rsync) $(median edit.jdbg)" | awk '{
  printf "The same edit in a build with the default flags of nvcc: rsync sends %.3f MB, of which jdbg sends %.1f%%\n",
         $2 / 1e6, 100 * $4 / $2 }'

# This is about memory, so it needs no slow link. Random bytes neither pack nor repeat.
peak() {
  local pid
  pid=$(pgrep -f "jdbg-agent serve --home $JDBG_HOME/local")
  awk -v name="$1" '/^VmHWM/ { printf "%-38s %6.1f MB\n", name, $2 * 1024 / 1e6 }' "/proc/$pid/status"
  jdbg-agent stop --home "$JDBG_HOME/local"
}
head -c 2000000000 /dev/urandom >model
jdbg deploy -t local model | tail -n 1
peak 'Peak of the agent, receiving 2 GB'
for block in {1..1900..19}; do
  dd if=/dev/urandom of=model bs=100k count=1 seek=$((block * 10)) conv=notrunc status=none
done
jdbg deploy -t local model | tail -n 1
peak 'Peak of the agent, patching it'
cmp model "$JDBG_HOME/local/deploys/default/tree/model"
