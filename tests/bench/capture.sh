#!/usr/bin/env bash
# What it costs a service to be armed by `jdbg capture enable`.
# Usage: capture.sh [JDBG]. Exits 77 where there is no GPU.
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/../gpu/harness.sh" "$@"

nvcc -O3 -g -lineinfo -arch=native -o load "$ROOT/tests/data/loads/load.cu"
preload=$(jdbg capture enable load --no-systemd 2>/dev/null | grep -o -m1 'LD_PRELOAD=.*')

# measure VARIABLE
measure() {
  python3 - "$1" <<'END'
import resource, subprocess, sys, time
start = time.monotonic()
line = subprocess.check_output(["env", sys.argv[1], "./load"], text=True).strip()
memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
print(f"{line}; {time.monotonic() - start:.2f} s in all, {memory} MiB")
END
}

readonly RUNS=5
for ((run = 0; run < RUNS; ++run)); do
  measure LD_PRELOAD= >>bare
  measure "$preload" >>armed
done
# The run with the median time for a launch.
for way in bare armed; do
  printf '%-6s %s\n' $way "$(sort -n -k2 $way | sed -n "$(((RUNS + 1) / 2))p")"
done
