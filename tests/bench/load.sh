#!/usr/bin/env bash
# The agent when idle, many clients, and ten times the usual input. The board is this machine.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/../../tools/common.sh"

work=$(mktemp -d)
export JDBG_HOME=$work/home JDBG_TARGET=local JDBG_BOARD_ROOT=$work/board PATH=$ROOT/build/bin:$PATH
cd "$work"
mkdir board
jdbg-agent board &
service=$!
trap 'kill $service; jdbg-agent stop --home "$JDBG_HOME/local"; rm -rf "$work"' EXIT
until [[ -S board/run/jdbg/board.sock ]]; do sleep 0.1; done

# Starts `serve` anew, so that its peak is that of what follows.
restart() {
  jdbg-agent stop --home "$JDBG_HOME/local"
  # shellcheck disable=SC2016  # The program's parent is the keeper.
  serve=$(jdbg run :/bin/sh -- -c 'ps -o ppid= -p $PPID' | tr -d ' ')
}
megabytes() { awk -v key="$1:" '$1 == key { sum += $2 } END { printf "%.0f", sum / 1000 }' "${@:2}"; }
ticks() { awk '{ sum += $14 + $15 } END { print sum }' "/proc/$serve/stat" "/proc/$service/stat"; }

# measure LABEL LINE: the time of a shell line, and the peak memory of its largest process and the agent.
measure() {
  restart
  /usr/bin/time -f '%e %M' -o time bash -o pipefail -c "$2" >/dev/null 2>errors || die "$1 failed: $(<errors)"
  awk -v label="$1" -v agent="$(megabytes VmHWM "/proc/$serve/status")" \
    '{ printf "  %-44s %6.2f s   jdbg %4.0f MB   agent %4.0f MB\n", label, $1, $2 / 1000, agent }' time
}

restart
sleep 2
before=$(ticks)
sleep 30
echo "Idle for 30 s, serve and the root service: $(megabytes VmRSS "/proc/$serve/status" "/proc/$service/status") MB, and $((($(ticks) - before) * 10)) ms of CPU"

printf 'serve after each 1,000 more runs:'
for _ in {1..5}; do
  for _ in {1..1000}; do jdbg run :/bin/true; done
  awk '$1 == "VmRSS:" { printf " %.1f MB", $2 / 1000 }' "/proc/$serve/status"
done
echo

for clients in 1 32; do
  measure "$clients at once, each of 1 s" "seq $clients | xargs -P 32 -I {} jdbg run :/bin/sleep -- 1"
done
for size in 100M 1000M; do
  # The reader takes 50 MB a second, which is far less than the program prints.
  measure "${size}B of output, to a slow reader" \
    "jdbg run :/bin/sh -- -c 'seq 1000000000 | head -c $size' | pv -qL 50M | cmp - <(seq 1000000000 | head -c $size)"
done
for files in 5000 50000; do
  mkdir "tree$files"
  seq $((files * 200)) | split -l 200 -a 5 - "tree$files/"
  measure "the first deploy of $files files" "jdbg deploy tree$files"
  measure "the same, unchanged" "jdbg deploy tree$files"
  jdbg-agent stop --home "$JDBG_HOME/local"
  rm -r "$JDBG_HOME/local/deploys"
done
tar -xf "$ROOT/tests/data/faults/cores.tar.xz" --no-same-owner cores/spin_forever.lineinfo.nvcudmp
tar -xf "$ROOT/tests/data/faults/full_grid.tar.xz" --no-same-owner
find . -name '*.nvcudmp' -printf '%s %p\n' | sort -n | while read -r bytes dump; do
  measure "explain of a dump of $((bytes / 1000000)) MB" "JDBG_NVDISASM=none jdbg explain $dump" </dev/null
done
