#!/usr/bin/env bash
# A pipeline that is started without jdbg faults or hangs, and is explained afterwards.
# Usage: capture.sh [JDBG]
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/harness.sh" "$@"

cp "$ROOT/tests/data/capture/camera.cu" .
nvcc -O3 -g -lineinfo -arch=native -o camera camera.cu
at() { echo "camera.cu:$(grep -n "// $1" camera.cu | cut -d: -f1)"; }

# arm OPTION...: nothing of jdbg runs afterwards.
arm() {
  step jdbg capture enable camera --no-systemd "$@"
  preload=$(grep -o -m1 'LD_PRELOAD=.*' "$WORK/output")
  jdbg-agent stop --home "$JDBG_HOME/local"
}

arm
! env "$preload" ./camera || fail 'the program did not fail'
step jdbg crashes
expect "in store.* at $(at STORE)" 'camera on local: once'
step jdbg explain
expect 'GPU fault' "$(at STORE)" 'launch 20000' '>.*// LAUNCH' 'Service +camera'
step jdbg crashes --remove-all

# As a watchdog ends it.
env "$preload" ./camera hang >progress &
until grep -q 10000 progress; do sleep 0.1; done
sleep 0.5
kill -ABRT $!
! wait $! || fail 'the program did not fail'
step jdbg explain
expect "$(at HANG)"
step jdbg crashes --remove-all

arm --dump off
step bash -c "! env '$preload' ./camera"
expect '^error 700$'
step jdbg explain
expect 'GPU fault' "$(at LAUNCH)"
step jdbg capture disable camera
echo PASSED
