#!/usr/bin/env bash
# Each faulting program under `jdbg run` and `jdbg debug`, with compute-sanitizer as the judge.
# Usage: faults.sh [JDBG [FOLDER]]. FOLDER gets full dumps and verdicts, as tests/data keeps them.
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/harness.sh" "$@"

cp "$ROOT"/tests/data/{own_,}faults/*.cu "$ROOT"/tests/data/faults/*.cuh .
rm full_grid.cu
build() {
  local name=$1 flags=(-O3 -lineinfo)
  [[ $2 == lineinfo ]] || flags=(-g -G)
  nvcc -arch=native "${flags[@]}" -o "$name.$2" "$name.cu" -ldl
  [[ $name != late_library ]] ||
    nvcc -arch=native "${flags[@]}" -DPLUGIN -shared -Xcompiler -fPIC -o "$name.$2.so" "$name.cu"
}
for source in *.cu; do
  build "${source%.cu}" debug &
  build "${source%.cu}" lineinfo &
done
wait

# What an explanation says: FILE:LINE, then "block (x,y,z), thread (x,y,z)" if it names one.
line_of() { sed -nE 's|^  at .*/([^/]+:[0-9]+)$|\1|p' "$1" | head -1; }
thread_of() { sed -nE 's/^  Thread +(block .*)/\1/p' "$1"; }

# judge PROGRAM EXPLANATION: the line must be the marked one, and a thread one that really faulted.
judge() {
  local name=${1%.*} thread marked
  marked=$(grep -Hn '// FAULT' "$name.cu" || grep -Hn '// FAULT' sampler.cuh)
  [[ $name != deep_recursion ]] || marked=deep_recursion.cu:1:
  [[ $marked == "$(line_of "$2"):"* ]] || fail "$1 has the wrong line: $(cat "$2")"
  thread=$(thread_of "$2" | sed -E 's/block (.*), thread (.*)/thread \2 in block \1/')
  if [[ -n $thread ]] && grep -q 'by thread' "$1.sanitizer.txt"; then
    grep -qF "by $thread" "$1.sanitizer.txt" || fail "$1 names an innocent thread: $(cat "$2")"
    # For an assert the sanitizer's frame has the line after; the program's own message is right.
    grep -qE "(^|in |/)$(line_of "$2")(:|\$)" "$1.sanitizer.txt" || fail "the sanitizer has another line for $1"
    echo "${thread/thread /}"
  else
    echo "${thread:+unjudged }${thread:-warp}"
  fi
}

check() {
  local program=$1 code=0 run live
  compute-sanitizer --show-backtrace device --print-limit 64 "./$program" >"$program.sanitizer.txt" 2>&1 || true
  jdbg run ":$WORK/$program" --timeout 120 >"$program.run" 2>&1 || code=$?
  # The driver takes no dump of a warp that ends before its fault is noticed.
  if [[ $program == last_store.lineinfo ]] && ! grep -q '^GPU fault' "$program.run"; then
    echo "$program exits $code without a dump: $(grep -m1 Xid "$program.run")"
    return
  fi
  ((code == 123)) || fail "$program exited $code: $(cat "$program.run")"
  grep -q '^GPU fault' "$program.run" || fail "$(cat "$program.run" "$program.sanitizer.txt")"
  jdbg debug ":$WORK/$program" --batch --ex run --ex 'print threadIdx' >"$program.live" 2>&1 ||
    fail "$(cat "$program.live")"
  run=$(judge "$program" "$program.run") || fail "$run"
  live=$(judge "$program" "$program.live") || fail "$live"
  printf '%-26s %-24s run: %-38s live: %s\n' "$program" "$(line_of "$program.run")" "$run" "$live"
}

# One at a time: when two processes fault at once, the driver may dump neither.
check_all() {
  local source
  for source in *.cu; do
    [[ $source != spin_forever.cu ]] || continue
    check "${source%.cu}.debug"
    check "${source%.cu}.lineinfo"
  done
}
step check_all
# These must name their thread, and not just the warp.
for name in block_2d block_3d graph_node late_library local_overrun one_thread_write stray_atomic trap; do
  expect "^$name.lineinfo .* run: \(.* live: \("
done

step cat one_thread_write.debug.live
expect 'GPU fault: illegal address in scatter' '> +5 \| +out\[slot\]' 'thread \(77,0,0\)' 'scatter<<<' 'x = 77'

step bash -c "jdbg run :$WORK/spin_forever.lineinfo --timeout 3 --bundle hang.jdbg; echo exit \$?"
expect 'after the timeout' '384 at a barrier .*spin_forever.cu:5' '128 in .*spin_forever.cu:3' "CPU's threads" '^exit 124'
step jdbg debug --core hang.jdbg --batch --ex 'info cuda kernels'
expect '384 at a barrier' 'Active.*waitForFlag'

step bash -c "jdbg run :$WORK/off_the_end.lineinfo --dump full; echo exit \$?"
expect 'thread \(31,0,0\)' 'just past the end of the nearest allocated memory' '^exit 123'

# The kernel's log has the faults of all processes, and a healthy one must not get the blame.
nvcc -arch=native -o healthy "$ROOT/examples/vectorAdd/vectorAdd.cu"
for _ in {1..8}; do
  jdbg run ":$WORK/one_thread_write.lineinfo" &>/dev/null &
  jdbg run ":$WORK/block_2d.debug" &>/dev/null &
  step jdbg run ":$WORK/healthy"
  wait
done

if [[ -n $GIVEN_PATH ]]; then
  for source in "$ROOT"/tests/data/own_faults/*.cu; do
    for program in "$(basename "$source" .cu)".{debug,lineinfo}; do
      CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 CUDA_COREDUMP_FILE=$GIVEN_PATH/$program.nvcudmp \
        CUDA_COREDUMP_GENERATION_FLAGS=skip_nonrelocated_elf_images "./$program" &>/dev/null || true
      cp "$program.sanitizer.txt" "$GIVEN_PATH"
    done
  done
fi
echo PASSED
