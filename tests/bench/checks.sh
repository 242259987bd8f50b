#!/usr/bin/env bash
# What --guard, --catch nan and errors that are visible at exit cost, beside compute-sanitizer.
# Usage: checks.sh [JDBG]. Exits 77 where there is no GPU.
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/../gpu/harness.sh" "$@"

build=(nvcc -O3 -g -lineinfo -arch=native "$ROOT/tests/data/loads/load.cu")
"${build[@]}" -o load &
"${build[@]}" -o visible -Xptxas --make-errors-visible-at-exit
wait

readonly RUNS=5
for ((run = 0; run < RUNS; ++run)); do
  ./load >>alone
  ./visible >>errors-at-exit
  jdbg run --guard ./load >>guard
  jdbg run --catch nan ./load >>catch-nan
done
# The run with the median time for a frame.
for way in alone errors-at-exit guard catch-nan; do
  printf '%-15s %s\n' $way "$(sort -n -k5 $way | sed -n "$(((RUNS + 1) / 2))p")"
done
# With an argument, it does a tenth of the work.
printf '%-15s %s\n' memcheck "$(compute-sanitizer ./load short | grep frame)"
