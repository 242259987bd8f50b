#!/usr/bin/env bash
# The main job on this machine. `./dev demo` builds jdbg, and installs the CUDA tools, first.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

WORK=$(mktemp -d)
export JDBG_HOME=$WORK/home JDBG_TARGET=local PATH=$ROOT/build/bin:$PATH
trap 'jdbg-agent stop --home "$JDBG_HOME/local"; rm -rf "$WORK"' EXIT
# The machine's own cuda-gdb, if it has one, matches its driver.
[[ -x /usr/local/cuda/bin/cuda-gdb ]] || PATH+=:$CACHE/cuda-gdb/bin

# debug ARGUMENT... -- COMMAND...: one session that runs the commands.
debug() {
  local arguments=() command
  while [[ $1 != -- ]]; do
    arguments+=("$1")
    shift
  done
  shift
  say "jdbg debug ${arguments[*]}"
  for command; do
    arguments+=(--ex "echo (jdbg) $command\n" --ex "$command")
  done
  jdbg debug "${arguments[@]}" --batch </dev/null
}

cd "$ROOT/examples/vectorAdd"
say "jdbg deploy"
jdbg deploy

if nvidia-smi -L >/dev/null 2>&1; then
  debug vectorAdd -- 'break vectorAdd' run next next next 'info locals' 'info cuda threads' \
    'cuda thread 353' 'print threadIdx.x' delete continue
else
  say "This machine has no GPU, so no kernel can run. First, the program's CPU side."
  debug vectorAdd -- 'break copyToGpu' run backtrace up list 'print n' 'print b[353]' kill

  say "Now a kernel, from a dump that was recorded when it faulted on a GPU."
  cd "$WORK"
  tar -xf "$ROOT/tests/data/faults/cores.tar.xz" --strip-components=1 --no-same-owner \
    cores/one_thread_write.debug.nvcudmp
  cp "$ROOT/tests/data/faults/one_thread_write.cu" .
  PATH=$CACHE/cuda-gdb/bin:$PATH debug --core one_thread_write.debug.nvcudmp -- \
    list 'print threadIdx' 'print blockIdx' 'print n' 'print out[0]@4' 'info cuda kernels' \
    'info cuda warps'
fi

say "Your turn: put $ROOT/build/bin on PATH, and see README.md to add a board."
