#!/usr/bin/env bash
# What a link of 20 ms round trip adds to an editor's step, with its threads, stack and locals. It
# steps in a kernel where there is a GPU, and else in CPU code.
# Usage: dap.sh [JDBG [SLOW_LINK]]
set -euo pipefail
ROOT=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=tests/gpu/dap_client.sh
source "$ROOT/tests/gpu/dap_client.sh"
PATH=$(dirname "$(realpath "${1:-$ROOT/build/bin/jdbg}")"):$PATH
SLOW_LINK=$(realpath "${2:-$ROOT/build/tests/slow_link}")
readonly STEPS=21 DELAY=20 MEGABITS=10000

WORK=$(mktemp -d)
export JDBG_HOME=$WORK/home
trap 'jdbg-agent stop --home "$JDBG_HOME/local"; rm -rf "$WORK"' EXIT
cd "$WORK"
cat >loop.cu <<'END'
__global__ void Loop(int n) {
  for (int i = 0, total = 0; i < n; ++i) {
    total += i;
  }
}
END
if nvidia-smi -L >/dev/null 2>&1; then
  echo 'int main() { Loop<<<8, 512>>>(100); return cudaDeviceSynchronize(); }' >>loop.cu
  nvcc -g -G -arch=native -o loop loop.cu
  echo 'In a kernel:'
else
  echo 'int main() { Loop(100); }' >>loop.cu
  g++ -g -D__global__= -x c++ -o loop loop.cu
  echo 'In CPU code:'
fi

medians=()
for delay in 0 $DELAY; do
  jdbg target add "slow$delay" --no-root --agent-home "$JDBG_HOME/local" \
    --via "$SLOW_LINK $delay $MEGABITS $WORK/count" >/dev/null 2>&1
  dap_start "slow$delay"
  dap_ask launch '{"program":"./loop","debuggerOn":"board"}'
  dap_ask setFunctionBreakpoints '{"breakpoints":[{"name":"Loop"}]}'
  dap_ask configurationDone '{}'
  dap_look
  dap_ask setFunctionBreakpoints '{"breakpoints":[]}'
  for ((i = 0; i < STEPS; ++i)); do
    start=${EPOCHREALTIME/[.,]/}
    dap_ask next "{\"threadId\":$THREAD}"
    dap_look
    echo $((${EPOCHREALTIME/[.,]/} - start))
  done >"$WORK/times"
  dap_ask disconnect '{}'
  wait
  medians+=("$(sort -n "$WORK/times" | sed -n "$(((STEPS + 1) / 2))p")")
done
awk -v none="${medians[0]}" -v slow="${medians[1]}" -v delay=$DELAY 'BEGIN {
  printf "a step takes %.1f ms with no delay, and %.1f ms at %d ms: %.1f round trips more\n",
    none / 1000, slow / 1000, delay, (slow - none) / 1000 / delay }'
