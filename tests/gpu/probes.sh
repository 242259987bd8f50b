#!/usr/bin/env bash
# Conditions, log points and traces that run on the GPU, far threads, and stops at a launch.
# Usage: probes.sh [JDBG]
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/harness.sh" "$@"

cp "$ROOT"/tests/data/probes/{far_thread,frames,laps,library_first}.cu .
nvcc -g -G -arch=native -o laps laps.cu &
nvcc -g -G -arch=native -o library_first library_first.cu &
nvcc -g -G -arch=native -o elsewhere far_thread.cu &
jdbg deploy far_thread.cu
jdbg deploy frames.cu

# debug PROGRAM COMMAND...
debug() {
  local words=(timeout 40 jdbg debug "$1" --cwd "$WORK" --batch) command
  for command in "${@:2}"; do words+=(--ex "$command"); done
  step "${words[@]}"
}

debug far_thread 'break far_thread.cu:10 if isnan(value)' run 'print x' 'print y' 'info breakpoints' \
  next continue
expect 'Breakpoint 1[.0-9]*, .*far_thread.cu:10' '= 1500' '= 900' 'on the GPU: isnan' 'hit 1 time' '^11\s' 'no error'

# A helper that is inlined, a name that the debugger lacks, commands, and a later plain breakpoint.
debug frames 'break frames.cu:7 if x == W - 1 && y == H - 1' $'commands\nprint x + y\nend' run continue \
  'info breakpoints' delete 'break frames.cu:7' continue 'print y < 1079' delete continue
expect '= 2998' '= 2998' 'hit 2 times' 'Breakpoint 2, ' '= true' 'no error'

debug frames 'tbreak render pixel 1500,900' run 'gpu pixel 1501,900' 'print threadIdx.x' continue
expect 'thread \(12,4,0\)' '= 13' 'no error'

debug frames 'logpoint frames.cu:13 if x == 3 && y == 0 && frame % 100 == 0 "frame {frame} at {x}"' run
expect 'frame 100 at 3' 'frame 200 at 3' 'frame 300 at 3'

wait
debug ./library_first run-to-kernel 'print frame'
expect ' own<<<' '= 7'

debug frames run-to-kernel 'print frame' 'catch launch render 200' continue 'print frame' continue
expect '= 1$' 'Launch 200 of render' '= 200' 'no error'

debug ./elsewhere 'break far_thread.cu:10 pixel 1500,900' run 'print value' 'print x' 'info breakpoints' continue
expect 'GPU block \(93,56,0\), thread \(12,4,0\)' '= -?nan' '= 1500' 'keep +y' 'no error'

# The thread comes to the line late, and twice; a thread that never comes to it stops nothing.
debug ./laps 'break laps.cu:11 block 2000 thread 250' run 'print lap' continue 'print lap' continue
expect 'GPU block \(2000,0,0\), thread \(250,0,0\)' '= 0' 'thread \(250,0,0\)' '= 1' 'no error'
debug ./laps 'break laps.cu:11 block 2000 thread 255' run
expect 'no error' 'exited normally'
debug ./laps 'break laps.cu:4 block 2000' run 'print blockIdx.x'
expect '= 2000'

# Ctrl-C, while cuda-gdb tests a condition in each warp.
timeout 40 jdbg debug ./elsewhere --batch --ex 'break far_thread.cu:10 if value != value' --ex run \
  >"$WORK/output" 2>&1 </dev/null &
sleep 5
pkill -INT -P $! -x jdbg
sleep 2
sent=$SECONDS
pkill -QUIT -P $! -x jdbg || true
wait $! || true
cat "$WORK/output"
expect 'one warp at a time' 'SIGINT|cannot pause until'
((SECONDS - sent <= 2)) || fail 'the session did not end at once'

step jdbg trace far_thread --at far_thread.cu:10 --if 'value != value' x y value
expect '^1 sample' 'x = 1500, y = 900'
for profile in debug lineinfo; do
  step jdbg trace frames --profile $profile --cwd "$WORK" --at frames.cu:13 x y value --save frame.npy -- one
  expect '^2073600 samples'
  step python3 -c 'import numpy
rows, frame = numpy.load("frame.npy"), numpy.fromfile("frame.bin", "f4")
at = rows["y"] * 1920 + rows["x"]
print("equal:", len(set(at)) == len(frame) and (frame[at] == rows["value"]).all())'
  expect 'equal: True'
done
step jdbg trace frames --cwd "$WORK" --at frames.cu:13 --if 'x == 0' --max-samples 1000 value
expect '^1000 samples' '^323000 later ones did not fit'

if python3 -c 'import torch' 2>/dev/null; then
  cp "$ROOT/tests/data/bugs/torch_assert.py" .
  step jdbg debug torch_assert.py --python "$(command -v python3)" --batch --ex run --ex 'thread 1' --ex bt
  expect 'GPU fault' '> .*# GUILTY' '^#[0-9]+ .* in at::'
else
  echo 'SKIPPED: PyTorch is not installed'
fi
echo PASSED
