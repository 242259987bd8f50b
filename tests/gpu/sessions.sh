#!/usr/bin/env bash
# Debugging real programs on a GPU: both placements, breakpoints, attaching, and the views.
# Usage: sessions.sh [JDBG [CASE...]]. Exits 77 where there is no GPU.
# shellcheck disable=SC2317  # The cases are called by name.
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/harness.sh" "$@"

cp "$ROOT/tests/gpu/workload.cu" .
nvcc -g -G -arch=native -o workload workload.cu &
nvcc -g -G -arch=native -shared -Xcompiler -fPIC -o libworkload.so workload.cu &
nvcc -g -arch=native -o no_lines workload.cu &
wait

at() { echo "workload.cu:$(grep -n "// $1\$" workload.cu | cut -d: -f1)"; }

# batch ARGUMENT... -- COMMAND...
batch() {
  local words=()
  while [[ $1 != -- ]]; do words+=("$1") && shift; done
  for command in "${@:2}"; do words+=(--ex "$command"); done
  timeout 60 jdbg "${words[@]}" --batch
}

# Waits until the file has such a line.
await() {
  for _ in {1..300}; do
    grep -q "$2" "$1" && return
    sleep 0.1
  done
  fail "$(cat "$1") has no $2"
}

conditions() {
  step batch debug ./workload --debugger-on "$1" -- "tbreak $(at weigh) if weight < 0" run \
    'print threadIdx.x' 'gpu warp weight' 'gpu block column' 'gpu threads' continue 'info placement'
  expect '^[$]1 = 77$' '^weight in 32 threads of block [(]5,0,0[)]: 1 outlier$' \
    '[(]77,0,0[)] +-1  <- outlier' '^column in 100 threads .*: 0 outliers$' \
    "^[*] +[0-9]+ in Fill at $(at weigh)" 'exited normally' "runs on $2"
  grep -q 'drawn: cudaSuccess' "$WORK/output" || fail 'the program did not finish'
}
conditions_on_board() { conditions board 'the board'; }
conditions_on_host() { conditions host 'this machine'; }

one_thread() {
  step batch debug ./workload -- 'break Fill block 5 thread 77' run 'print blockIdx.x' \
    'print threadIdx.x'
  expect '^[$]1 = 5$' '^[$]2 = 77$'
}

arrays() {
  rm -f ./*.npy ./*.png
  step batch debug ./workload --debugger-on "$1" --cwd ":$PWD" -- "break $(at inspect)" \
    "break $(at copied)" run 'gpu array image --size 48,100 --pitch pitch --save in_kernel.npy' \
    'gpu array corner' continue \
    'gpu array image --size 48,100 --pitch pitch --save on_cpu.npy' \
    'gpu array image --size 48,100 --pitch pitch --save image.png' continue
  expect "^48 x 100 float32 in the GPU's memory" 'Range +0 to 122.5' 'NaN +1 at \[5, 77\]' \
    'Inf +1 at \[9, 2\]' '^2 x 3 float32' 'Range +0 to 2.5' "^48 x 100 float32 in the GPU's memory"
  for file in in_kernel.npy on_cpu.npy; do
    tail -c +129 $file | cmp - written.bin || fail "$file is not what the program wrote"
  done
  grep -q PNG image.png || fail 'there is no picture'
}
arrays_on_board() { arrays board; }
arrays_on_host() { arrays host; }

library_under_python() {
  step jdbg deploy libworkload.so
  echo "import ctypes; ctypes.CDLL('$PWD/libworkload.so').Draw()" >load.py
  step batch debug ":$(python3 -c 'import sys; print(sys.executable)')" --cwd ":$PWD" -- "break $(at weigh) if weight < 0" \
    'run load.py' 'print threadIdx.x' delete continue
  expect 'pending' "hit Breakpoint 1.* at $(at weigh)" '^[0-9]+\s+value = weight' '^[$]1 = 77$' \
    'exited normally'
}

child_of_launcher() {
  printf '#!/bin/sh\n./workload\necho launcher is done\n' >launch.sh
  chmod +x launch.sh
  step batch debug ":$PWD/launch.sh" --cwd ":$PWD" --child workload -- 'tbreak Fill' run \
    'print blockDim.x' continue
  expect '^[$]1 = 100$' 'exited normally'
}

attach_and_detach() {
  rm -f release
  ./workload spin >spin.log &
  local program=$!
  await spin.log spinning
  step jdbg ps --gpu "workload spin"
  expect "^ *$program .* yes "
  step batch attach $program -- 'gpu threads' 'print *flag'
  expect "Spin<<<.* at $(at spin)" '192 in Spin at' "64 in Spin at $(at spin)" '^[$]1 = 0$'
  touch release
  wait $program || fail "the program exited with $?"
  step cat spin.log
  expect 'released: cudaSuccess'
}

pause() {
  rm -f release
  : >log
  env --default-signal timeout --foreground 60 jdbg debug ./workload --debugger-on "$1" --batch \
    --ex 'run spin' --ex 'gpu threads' --ex 'continue &' --ex "break $(at barrier)" \
    --ex 'info breakpoints' >log 2>&1 &
  local client=$!
  await log '^spinning'
  sleep 0.5
  kill -INT $client
  wait $client || fail "exit code $?: $(cat log)"
  step cat log
  expect 'SIGINT' "64 in Spin at $(at spin)" "Breakpoint 1 at" "keep +y"
}
pause_on_board() { pause board; }
pause_on_host() { pause host; }

failed_launch() {
  step batch debug ./workload -- 'break Greedy' 'run greedy' delete 'catch api-error' 'run greedy'
  expect 'too many resources' 'build with -lineinfo' "never stopped: a kernel's launch failed" \
    "in main .* at $(at refused)"
}

no_lines() {
  step batch debug ./no_lines -- "break $(at weigh)" 'catch launch' run
  expect "the GPU's code has no lines of workload.cu. Build it with -G" 'Fill'
}

two_kernels() {
  cat >two.cu <<'END'
__global__ void Wait(volatile int* flags) { for (flags[1] = 1; flags[0] == 0;) continue; }
__global__ void Free(volatile int* flags) {
  while (flags[1] == 0) continue;
  flags[0] = 1;
}
int main() {
  int* flags;
  cudaMalloc(&flags, 8), cudaMemset(flags, 0, 8);
  cudaStream_t one, other;
  cudaStreamCreate(&one), cudaStreamCreate(&other);
  Wait<<<2, 64, 0, one>>>(flags);
  Free<<<1, 32, 0, other>>>(flags);
  return cudaDeviceSynchronize();
}
END
  nvcc -g -G -arch=native -o two two.cu
  # Loaded lazily, the second kernel would wait for the first.
  step batch debug ./two --env CUDA_MODULE_LOADING=EAGER -- 'break two.cu:4' run 'gpu threads'
  expect '128 in Wait at two.cu:1' '^[*] +32 in Free at two.cu:4'
}

cases=("${@:2}")
((${#cases[@]} > 0)) || cases=(
  conditions_on_{board,host} one_thread arrays_on_{board,host} library_under_python
  child_of_launcher attach_and_detach pause_on_{board,host} failed_launch no_lines two_kernels
)
failed=()
for name in "${cases[@]}"; do
  echo "== $name"
  # Not in a condition, where `set -e` would be off.
  ($name) &
  wait $! || failed+=("$name")
done
touch release
((${#failed[@]} == 0)) || fail "${failed[*]}"
echo PASSED
