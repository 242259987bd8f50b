#!/usr/bin/env bash
# The example with a plugin, on a machine with an NVIDIA GPU: in each profile, stripped, and built on
# the board. Usage: project.sh [JDBG]. Exits 77 where there is no GPU.
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/harness.sh" "$@"

cp -a "$ROOT/examples/pipeline" .
cd pipeline
for options in '--profile release' '--profile lineinfo' '--build-on board' ''; do
  # shellcheck disable=SC2086  # The options are words.
  step jdbg deploy $options
  ! grep warning "$WORK/output" || fail "the preflight check has doubts"
  step jdbg run smooth
  # 64 / 2 + 60 / 4 + 56 / 4
  expect 'the last is 61$'
done

stop_in_plugin() {
  step jdbg debug smooth --batch --ex 'break smooth.cu:12' --ex run --ex 'cuda thread 15' \
    --ex 'print sum' --ex delete --ex continue
  expect 'pending' 'hit Breakpoint 1.* at smooth.cu:12' "^[$]1 = $1$" 'exited normally'
}
stop_in_plugin 61
sed -i 's/float sum = 0;/float sum = 1;/' smooth.cu
step jdbg deploy --strip
stop_in_plugin 62

# What the preflight check refuses really cannot run.
sm=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | head -n 1)
other=$([[ $sm == 7.* ]] && echo 80 || echo 75)
PATH=$PATH:/usr/local/cuda/bin nvcc -g "-gencode=arch=compute_$other,code=sm_$other" \
  "$ROOT/examples/vectorAdd/vectorAdd.cu" -o foreign
! jdbg deploy foreign 2>"$WORK/output" || fail "a program for another GPU was sent"
expect "no cubin for sm_${sm/./}"
step jdbg deploy --force foreign
! jdbg run foreign 2>"$WORK/output" || fail "a program for another GPU ran"
expect 'no kernel image'
echo PASSED
