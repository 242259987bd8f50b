#!/usr/bin/env bash
# The main job on a machine with an NVIDIA GPU, nvcc and cuda-gdb: deploy vectorAdd, break in the
# kernel, step, look at another thread, and run to the end.
# Usage: main_job.sh [JDBG]. Exits 77 where there is no GPU.
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/harness.sh" "$@"

cp -r "$ROOT/examples/vectorAdd" .
cd vectorAdd
step jdbg deploy
expect 'Programs: vectorAdd'

# Three steps from line 8 lead to line 11, where x has been loaded from a[i], which is i.
# shellcheck disable=SC2016  # $_exitcode is gdb's variable.
step jdbg debug vectorAdd --batch --ex 'break vectorAdd' --ex run \
  --ex next --ex next --ex next \
  --ex 'cuda thread 353' --ex 'print threadIdx.x' \
  --ex 'delete' --ex 'tbreak 12 if blockIdx.x == 0 && threadIdx.x == 353' --ex continue \
  --ex 'print i' --ex 'print x' --ex 'print y' \
  --ex continue --ex 'print $_exitcode'
expect 'hit Breakpoint 1.*vectorAdd<<<\(8,1,1\),\(512,1,1\)>>>.* at vectorAdd.cu:8' \
  '^8\s+int i = blockIdx.x' '^9\s+if \(i < n\)' '^10\s+float x = a\[i\]' '^11\s+float y = b\[i\]' \
  'Switching focus .* thread \(353,0,0\)' '^[$]1 = 353$' \
  '^12\s+c\[i\] = x \+ y' '^[$]2 = 353$' '^[$]3 = 353$' '^[$]4 = 706$' \
  '^All 4096 sums are right' 'exited normally' '^[$]5 = 0$'

# With no commands, it runs to the first kernel launch by itself, and stops at no later one.
step jdbg debug vectorAdd <<<$'print blockDim.x\ncontinue'
expect 'vectorAdd<<<\(8,1,1\),\(512,1,1\)>>>' '^[$]1 = 512$' 'exited normally'

step jdbg run vectorAdd
expect '^All 4096 sums are right'
echo PASSED
