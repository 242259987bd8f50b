#!/usr/bin/env bash
# An editor's session on a live kernel: stop in vectorAdd, change the focus, read a variable, step.
# Usage: dap.sh [JDBG]. Exits 77 where there is no GPU.
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/harness.sh" "$@"
# shellcheck source=tests/gpu/dap_client.sh
source "$ROOT/tests/gpu/dap_client.sh"

cp -r "$ROOT/examples/vectorAdd" .
cd vectorAdd
for place in board host; do
  dap_start local
  dap_ask launch "{\"program\":\"vectorAdd\",\"debuggerOn\":\"$place\"}"
  source="\"source\":{\"path\":\"$PWD/vectorAdd.cu\"}"
  dap_ask setBreakpoints "{$source,\"breakpoints\":[{\"line\":11,\"condition\":\"block 1 thread 352\"}]}"
  dap_ask configurationDone '{}'
  dap_look
  ((LINE == 11)) || fail "it stopped at line $LINE"
  dap_ask threads '{}' 'GPU thread .352,0,0. of block .1,0,0.*GPU [0-9]+ threads at vectorAdd.cu.*CPU 1'

  dap_ask jdbg/focus '{"gpu":{"block":{"x":1},"thread":{"x":353}}}'
  dap_look
  [[ $MESSAGE =~ \"name\":\"x\",[^}]*\"value\":\"865\" ]] || fail "x is not 865 in $MESSAGE"
  # A look at the CPU must not move the step there.
  dap_ask stackTrace '{"threadId":1}' '"name":"main"'
  dap_ask next "{\"threadId\":$THREAD}"
  dap_look
  ((LINE == 12)) || fail "the step led to line $LINE"
  dap_ask evaluate "{\"expression\":\"y + threadIdx.x\",\"frameId\":$FRAME}" '"result":"2083"'

  dap_ask setBreakpoints "{$source,\"breakpoints\":[]}"
  dap_ask continue "{\"threadId\":$THREAD}"
  dap_await '"exitCode":0'
  dap_ask disconnect '{}'
  wait
  echo "With cuda-gdb on the $place: stopped, changed the focus, read x and stepped"
done

step jdbg-gdb -q -nx --batch -ex 'break vectorAdd' -ex run -ex 'print blockDim.x' -ex delete \
  -ex continue "$(jdbg build | tail -n 1)"
expect '^[$]1 = 512$' 'exited normally'
echo PASSED
