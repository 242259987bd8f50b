#!/usr/bin/env bash
# What the recorder costs: each load alone and under `jdbg run`, in turns.
# Usage: recorder.sh [JDBG]. Exits 77 where there is no GPU.
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/../gpu/harness.sh" "$@"

cp "$ROOT"/tests/data/loads/* .
for name in load many_launches; do nvcc -O3 -g -lineinfo -arch=native -o $name $name.cu & done
wait

# compare RUNS COMMAND...: the run with the median of the first figure.
compare() {
  local runs=$1 run way
  shift
  for ((run = 0; run < runs; ++run)); do
    "$@" >>alone
    jdbg run ":$1" -- "${@:2}" >>recorded
  done
  for way in alone recorded; do
    printf '%-9s %s\n' $way "$(sort -n -k2 $way | sed -n "$(((runs + 1) / 2))p")"
  done
  rm alone recorded
}

compare 5 "$PWD/load"
if python3 -c 'import torch' 2>/dev/null; then
  compare 3 "$(command -v python3)" "$PWD/torch_load.py"
else
  echo 'SKIPPED: PyTorch is not installed'
fi
echo "recorded  $(jdbg run ./many_launches)"
