#!/usr/bin/env bash
# --guard, --catch nan and `jdbg check`, with a real driver.
# Usage: checks.sh [JDBG [FOLDER]]. FOLDER gets the bundles and programs, as tests/data keeps them.
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/harness.sh" "$@"

data=$ROOT/tests/data
healthy=("$data"/checks/healthy/* "$data"/bugs/healthy.*)
cp "$data"/checks/*.{cu,py} "${healthy[@]}" .
for source in *.cu; do
  libraries=()
  for name in cublas cufft curand; do ! grep -q "<$name" "$source" || libraries+=("-l$name"); done
  nvcc -O3 -g -lineinfo -Xptxas --make-errors-visible-at-exit -arch=native -o "${source%.cu}" \
    "$source" "${libraries[@]}" &
done
wait
has_python=$(python3 -c 'import torch, triton, cupy; print(1)' 2>/dev/null) ||
  echo 'SKIPPED: the Python programs, for lack of PyTorch, Triton and CuPy'
python=(--python "$(command -v python3)")

# exits CODE WORD... == PATTERN...
exits() {
  local code=$1 words=()
  shift
  while [[ $1 != == ]]; do words+=("$1") && shift; done
  # shellcheck disable=SC2016  # The inner shell expands them.
  step bash -c 'jdbg "$@" </dev/null; echo exit $?' - "${words[@]}"
  expect "${@:2}" "^exit $code"
}

launch='> .*// LAUNCH'
exits 123 run --guard ./stale_graph --bundle stale_graph.jdbg == '> +1 ' 'block \(0,0,0\)' \
  'allocated at stale_graph.cu:5, freed at :10' "$launch" 'Captured in .*stale_graph.cu:7'
exits 123 run --guard ./rounded_up --bundle rounded_up.jdbg == 'buffer overrun in relu' \
  'write of 96 bytes' 'allocated at rounded_up.cu:7' "$launch"
exits 123 run --guard ./mapped_tail == 'buffer overrun' 'allocated at mapped_tail.cu:6' "$launch"

for kind in device pitched async mapped managed; do
  made="allocated at memory_kinds.cu:$(grep -n "// $kind" memory_kinds.cu | cut -d: -f1)"
  exits 123 run --guard ./memory_kinds -- $kind write == "$made" "$launch write"
  exits 123 run --guard ./memory_kinds -- $kind freed == "$made, freed at :17" "$launch freed"
  if [[ $kind == managed ]]; then
    exits 0 run --guard ./memory_kinds -- $kind read == 'no reads, around 1 allocation of managed'
  else
    exits 123 run --guard ./memory_kinds -- $kind read == '> .*// READ' "$made" "$launch read"
    exits 123 run --guard ./memory_kinds -- $kind before == '4 bytes before' "$launch before"
    expect "$made"
  fi
done
exits 123 run --guard ./memory_kinds --env JDBG_GUARD_HOLES=0 -- async freed == 'write after free' \
  "$launch freed" 'finds only writes'

for bug in memset upload download device async; do
  exits 123 run --guard ./lengths -- $bug == 'buffer overrun' "> .*// $bug" 'allocated at lengths.cu:12'
done
exits 123 run --sanitize memcheck ./lengths -- download == 'cudaErrorInvalidValue' 'lengths.cu:15'
exits 123 check ./lengths -- upload == '> .*// upload' ' 1 finding'
exits 0 check --catch nan ./lengths -- none == '^0 errors' 'no findings'
for bug in memset clear upload download async box array; do
  exits 123 run --guard ./rows -- $bug == 'buffer overrun' "> .*// $bug" 'allocated at rows.cu:10'
  exits 123 run --sanitize memcheck ./rows -- $bug == 'cudaErrorInvalidValue' "> .*// $bug"
done
exits 0 run --sanitize memcheck --sanitizer-option=--report-api-errors=no ./rows -- box == '^1 errors'
exits 0 run --catch nan ./rows -- none == '^0 errors'
exits 0 check ./rows -- none == 'no findings'
for bug in float double; do
  exits 123 run --catch nan ./lengths -- $bug == 'NaN in element 7 ' "> .*// $bug"
done

exits 123 run --catch nan ./depth_pipeline --bundle nan.jdbg -- nan == 'NaN or Inf in bearing' \
  "NaN in element $((301 * 640 + 417)) of argument 2" '> +51 '
exits 123 run --catch nan ./nans -- double == '-Inf in element 70001 ' '> .*// double'
exits 123 run --catch nan ./nans -- half == '-Inf in element 70002 ' '> .*// half'
exits 123 run --catch nan ./nans -- bfloat == '-Inf in element 70003 ' '> .*// bfloat'
exits 123 run --catch nan ./nans -- vector == 'NaN in element 99999, field y' '> .*// vector'
exits 0 run --catch nan ./nans -- none == 'could not look into .*: hidden\.'
exits '' debug --catch nan ./depth_pipeline --batch --ex run --ex 'frame' -- nan == \
  'NaN in element 193057' 'main .*depth_pipeline.cu:51'
exits '' debug --guard ./rounded_up --batch --ex run == 'buffer overrun' "$launch"

exits 123 check ./row_above --bundle row_above.jdbg == '^memcheck.*: Invalid __global__ read' \
  'thread \([0-9]+,0,0\) in block \([0-9]+,0,0\)' 'allocated at row_above.cu:8' '> +3 ' \
  'row_above.cu:9' ' 1 finding'
exits 123 check ./rounded_up == '^memcheck.*, guard: ' 'allocated at rounded_up.cu:7' '> +3 ' ' 1 finding'
exits 123 check ./depth_pipeline -- race == 'racecheck: Race' '> +3[56] ' ' 1 finding'
exits 123 check ./depth_pipeline -- uninit == 'initcheck: Uninit' '> +23 ' ' 1 finding'
exits 0 check ./depth_pipeline -- none == 'no findings'
exits 123 run ./depth_pipeline --sanitize memcheck --sanitizer-option=--leak-check=full -- none == 'Leaked'
[[ -z $has_python ]] || exits 123 check torch_cached_overrun.py "${python[@]}" == 'memcheck' \
  'allocated at torch_cached_overrun.py:9' '> .*# GUILTY' 'torch_cached_overrun.py:10'

# Each prints the same as it does alone.
is_healthy() {
  local WORK=$WORK/$1.run name=$1 alone=("./${1%.cu}") words=("./${1%.cu}")
  [[ $name != *.py ]] || alone=(python3 "$name") words=("$name" "${python[@]}")
  [[ $name != *.py || -n $has_python ]] || return 0
  mkdir "$WORK"
  "${alone[@]}" >"$WORK/alone"
  for check in --guard --catch=nan; do
    jdbg run "${words[@]}" $check >"$WORK/checked" </dev/null || fail "$name has a finding with $check"
    diff "$WORK"/{alone,checked} || fail "$check has changed $name"
  done
  echo "healthy: $name"
}
runs=()
for file in "${healthy[@]}"; do
  is_healthy "${file##*/}" &
  runs+=($!)
done
for run in "${runs[@]}"; do wait "$run"; done

if [[ -n $GIVEN_PATH ]]; then cp ./*.jdbg "$GIVEN_PATH"; fi
echo PASSED
