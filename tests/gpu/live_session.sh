#!/usr/bin/env bash
# What only a live kernel can show of a session: pausing it, stopping at its fault, and freeing the
# GPU when the client dies.
# Usage: live_session.sh [JDBG]. Exits 77 where there is no GPU.
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/harness.sh" "$@"

for program in spin_forever one_thread_write; do
  nvcc -g -G -arch=native -o $program "$ROOT/tests/data/faults/$program.cu"
done

# Runs jdbg, and sends it a signal a second after it has let the kernel spin on.
signal_spinning() {
  local signal=$1
  shift
  : >log
  env --default-signal jdbg debug ./spin_forever --batch --grace 1 \
    --ex 'tbreak waitForFlag' --ex run --ex continue "$@" >log 2>&1 &
  local client=$!
  for _ in {1..600}; do
    grep -q Continuing log && break
    sleep 0.1
  done
  sleep 1
  kill -s "$signal" $client
  wait $client || echo "exit code $?" >>log
  cat log
}

step signal_spinning INT --ex 'info cuda kernels' --ex 'print *flag'
expect 'SIGINT' 'waitForFlag<<<' '^3\s+while' 'Active.*waitForFlag\(flag=0x' '^[$]1 = 0$'

# shellcheck disable=SC2016  # $errorpc is cuda-gdb's variable.
step jdbg debug ./one_thread_write --batch --ex run --ex 'list *$errorpc' --ex 'x/i $errorpc'
expect 'Warp Illegal Address' 'at .*one_thread_write.cu:5' '^5\s+out\[slot\]' 'ST\.E'

# The fault is read through the debugger, whose numbers are then in another form.
step jdbg debug ./one_thread_write --batch --ex 'set output-radix 16' --ex run
expect '^GPU fault' 'one_thread_write.cu:5' 'block \(5,0,0\), thread \(77,0,0\)'

step signal_spinning KILL --ex 'print 1'
expect 'Continuing' 'exit code 137'
for _ in {1..150}; do
  pgrep -f "^$JDBG_HOME/.*/spin_forever" >/dev/null || break
  sleep 0.1
done
! pgrep -f "^$JDBG_HOME/.*/spin_forever" || fail 'the program outlived its session'
echo PASSED
