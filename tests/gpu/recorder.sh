#!/usr/bin/env bash
# From each fault to its launch, in C++ and Python, with a real driver.
# Usage: recorder.sh [JDBG [FOLDER]]. FOLDER gets the bundles and programs, as tests/data keeps them.
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/harness.sh" "$@"

cp "$ROOT"/tests/data/bugs/*.{cu,py} .
for source in *.cu; do
  libraries=()
  ! grep -q cublas "$source" || libraries=(-lcublas)
  ! grep -q '<cuda.h>' "$source" || libraries=(-lcuda)
  nvcc -O3 -g -lineinfo -arch=native -o "${source%.cu}" "$source" "${libraries[@]}" &
done
nvcc -O3 -g -lineinfo -arch=native -cudart shared --default-stream per-thread -o shared_runtime \
  -Xlinker "-rpath,$(dirname "$(realpath "$(command -v nvcc)")")/../lib64" freed_in_graph.cu &
wait

# check CODE PROGRAM [OPTION...] -- PATTERN...
check() {
  local code=$1 words=()
  shift
  while [[ $1 != -- ]]; do words+=("$1") && shift; done
  # shellcheck disable=SC2016  # The inner shell expands them.
  step bash -c 'jdbg run "$@" --bundle "$1.jdbg"; echo exit $?' - "${words[@]}"
  expect "${@:2}" "^exit $code"
}

launch='> .*// LAUNCH'
check 123 ./sorted_boxes -- '> .*// BUG' 'here: launch 1' "$launch" '32,768 bytes, allocated at sorted_boxes.cu:11'
check 123 ./depth_bins -- '> .*// BUG' 'here: launch 1' "$launch" 'int = 307200'
check 123 ./two_stages -- 'launch 423' "$launch" 'main at .*two_stages.cu:10' '= 4294967296'
check 123 ./big_tile -- 'Launch refused' '65536 bytes' "$launch"
check 123 ./blas_pointer -- "$launch" 'Through +libcublas' "kernel is a library's"
check 123 ./driver_api -- 'launch 2' "$launch"
for program in freed_in_graph shared_runtime; do
  check 123 ./$program -- 'in a graph' "$launch" 'Captured in .*freed_in_graph.cu:11' \
    '32 bytes into 67,108,864 bytes, allocated at freed_in_graph.cu:8, freed at :14'
done
cp sorted_boxes no_dump
check 123 ./no_dump --env CUDA_ENABLE_COREDUMP_ON_EXCEPTION=0 -- 'error 700' "$launch"
check 0 ./healthy -- "^$(./healthy)\$" 'refused launch of add'

step jdbg debug ./sorted_boxes --batch --ex run
expect 'GPU fault' "$launch"

if python3 -c 'import torch, triton' 2>/dev/null; then
  python=(--python "$(command -v python3)")
  check 123 torch_assert.py "${python[@]}" -- '> .*# GUILTY' 'Through +embedding at'
  ! grep -q lineinfo output || fail 'it advises to rebuild PyTorch'
  check 123 triton_oob.py "${python[@]}" -- '> .*# GUILTY' '> +9 \| spread'
  check 124 torch_hang.py "${python[@]}" --timeout 15 -- '> +3 \| torch.cuda._sleep' 'torch_hang.py:4'
  check 0 healthy.py "${python[@]}" -- "^$(python3 healthy.py)\$"
  step jdbg debug torch_assert.py "${python[@]}" --batch --ex run
  expect 'GPU fault' '> .*# GUILTY'
else
  echo 'SKIPPED: the Python programs, for lack of PyTorch and Triton'
fi

if [[ -n $GIVEN_PATH ]]; then
  for program in two_stages freed_in_graph; do objcopy --only-keep-debug $program "$GIVEN_PATH/$program"; done
  cp ./*.jdbg "$GIVEN_PATH"
fi
echo PASSED
