#!/usr/bin/env bash
# Runs the commands of the guides that need a GPU, as the manual has them.
# Usage: guides.sh [JDBG]
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/harness.sh" "$@"

# guide TITLE: runs each line of its shell blocks. A debugger gets no input, and so quits.
guide() {
  awk -v title="## $1" '/^## /{ on = $0 == title } /^```$/{ code = 0 } on && code { print }
    /^```sh$/{ code = 1 }' "$ROOT/docs/guides.md" >"$WORK/commands"
  step bash -c "bash -v $WORK/commands </dev/null || true"
}

# project FOLDER SOURCE
project() {
  mkdir "$WORK/$1" && cd "$WORK/$1"
  cp "$ROOT/tests/data/$2" blur.cu
  printf 'cmake_minimum_required(VERSION 3.18)\nproject(app CUDA)\nadd_executable(app blur.cu)\n' >CMakeLists.txt
}

project crash faults/one_thread_write.cu
guide 'My kernel crashes'
fault=('GPU fault: illegal address' '> +5 ' 'thread \(77,0,0\)')
expect '^jdbg run' "${fault[@]}" 'blur.cu' '^jdbg debug --core' "${fault[@]}" '^jdbg debug app' "${fault[@]}"

project wrong probes/far_thread.cu
jdbg deploy
guide 'My result is wrong'
expect '^jdbg run app --guard' 'no error' '^jdbg run app --catch' "NaN in element $((900 * 1920 + 1500))" \
  '^jdbg check' 'no findings' '^jdbg trace' 'x = 1500, y = 900' '^jdbg debug' 'thread \(12,4,0\)'

if python3 -c 'import torch' 2>/dev/null; then
  mkdir "$WORK/python" && cd "$WORK/python"
  cp "$ROOT/tests/data/bugs/torch_assert.py" infer.py
  ln -s "$(python3 -c 'import sys; print(sys.prefix)')" venv
  jdbg-agent stop --home "$JDBG_HOME/local"
  HOME=$PWD guide 'PyTorch reports a CUDA error'
  expect '^jdbg run' '> .*# GUILTY' '^jdbg debug' '> .*# GUILTY'
else
  echo 'SKIPPED: PyTorch is not installed'
fi
echo PASSED
