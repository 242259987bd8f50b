#!/usr/bin/env bash
# From the command to a stop in one far thread, beside plain cuda-gdb; and a trace of a whole frame.
# Usage: probes.sh [JDBG]. Exits 77 where there is no GPU. RUNS says how often a far thread is sought.
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/../gpu/harness.sh" "$@"

cp "$ROOT"/tests/data/probes/{far_thread,frames}.cu "$ROOT/tests/data/bugs/torch_assert.py" .
nvcc -g -G -arch=native -o elsewhere far_thread.cu &
nvcc -g -G -arch=native -o frames_elsewhere frames.cu &
jdbg deploy far_thread.cu 2>/dev/null
jdbg deploy frames.cu 2>/dev/null
wait

readonly LIMIT=${LIMIT:-30}
# measure TITLE PATTERN COMMAND...: the time to its end, if it has printed the pattern.
measure() {
  local start=$EPOCHREALTIME outcome=
  { timeout --signal KILL "$LIMIT" "${@:3}" >output 2>&1 </dev/null; } 2>/dev/null || true
  grep -qE -- "$2" output || outcome=', and it did not get there'
  ! grep -q CUDA_EXCEPTION_14 output || outcome+=', with a false exception'
  printf '%-44s %5.2f s%s\n' "$1" "$(awk "BEGIN { print $EPOCHREALTIME - $start }")" "$outcome"
}

plain=(cuda-gdb --nx --batch -ex 'set breakpoint pending on')
measure 'The bad pixel: jdbg' '= 1500' jdbg debug far_thread --batch \
  --ex 'break far_thread.cu:10 if value != value' --ex run --ex 'print x'
measure 'The bad pixel: cuda-gdb' '= 1500' "${plain[@]}" -ex 'tbreak normalize' -ex run \
  -ex 'break far_thread.cu:10 if value != value' -ex continue -ex 'print x' ./elsewhere

for ((run = 0; run < ${RUNS:-10}; ++run)); do
  measure 'A far thread, built elsewhere: jdbg' '= 1500' jdbg debug ./elsewhere --batch \
    --ex 'break far_thread.cu:10 block 93,56 thread 12,4' --ex run --ex 'print x'
done
measure 'A far thread: cuda-gdb' '= 1500' "${plain[@]}" -ex 'tbreak normalize' -ex run \
  -ex 'break far_thread.cu:10 if blockIdx.x == 93 && blockIdx.y == 56 && threadIdx.x == 12 && threadIdx.y == 4' \
  -ex continue -ex 'print x' ./elsewhere

for launch in 1 200; do
  measure "Launch $launch: jdbg" "= $launch\$" jdbg debug frames --batch \
    --ex "catch launch render $launch" --ex run --ex 'print frame'
done
measure 'Launch 200: cuda-gdb' '= 200$' "${plain[@]}" -ex 'tbreak render' -ex run \
  -ex 'break frames.cu:13 if frame == 200' -ex continue -ex 'print frame' ./frames_elsewhere

measure 'A trace of no thread, with its build' '^0 samples' jdbg trace far_thread --at far_thread.cu:10 --if 'x < 0' x y value
measure 'A trace of a frame, with its build' '^2073600 samples' jdbg trace far_thread --at far_thread.cu:10 x y value --save frame.npy

if python3 -c 'import torch' 2>/dev/null; then
  measure 'A PyTorch assert: alone' 'assert' python3 torch_assert.py
  measure 'A PyTorch assert: jdbg' '^#0 .*at::' jdbg debug torch_assert.py --python "$(command -v python3)" --batch --ex run --ex bt
  measure 'A PyTorch assert: cuda-gdb' '^#0 .*at::' "${plain[@]}" -ex run -ex bt --args python3 torch_assert.py
else
  echo 'SKIPPED: PyTorch is not installed'
fi
