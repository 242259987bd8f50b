#!/usr/bin/env bash
# Records sessions on a GPU, for tests/e2e/gpu_replay_test.cc, and checks that each replays.
# Usage: record.sh [JDBG [FOLDER]]. With FOLDER, normally tests/data/sessions, it keeps them there.
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/harness.sh" "$@"
# shellcheck source=tests/gpu/dap_client.sh
source "$ROOT/tests/gpu/dap_client.sh"

cp "$ROOT/tests/gpu/workload.cu" "$ROOT/tests/data/faults/one_thread_write.cu" \
  "$ROOT/tests/data/probes/laps.cu" .
nvcc -g -G -arch=native -o laps laps.cu &
nvcc -g -G -arch=native -o workload workload.cu &
nvcc -g -G -arch=native -o one_thread_write one_thread_write.cu &
wait
mkdir logs
line() { grep -n "// $1\$" workload.cu | cut -d: -f1; }

# record NAME ARGUMENT... -- COMMAND...
record() {
  local name=$1 words=()
  shift
  while [[ $1 != -- ]]; do words+=("$1") && shift; done
  for command in "${@:2}"; do words+=(--ex "$command"); done
  JDBG_LOG=logs/$name.log step timeout 120 jdbg "${words[@]}" --batch
  grep -E '^[$][0-9]+ = |^GPU fault|^#' output >live
  step timeout 120 jdbg debug --replay "logs/$name.log" --batch
  grep -E '^[$][0-9]+ = |^GPU fault|^#' output | diff live - || fail "the replay of $name differs"
}

record kernel debug ./workload -- run-to-kernel "tbreak workload.cu:$(line weigh) if weight < 0" \
  continue 'gpu warp weight' next 'print value' 'cuda thread 78' next 'print value' 'gpu threads' \
  "logpoint workload.cu:$(line inspect) \"corner is {corner[1][2]}\"" continue
record fault debug ./one_thread_write -- run 'print threadIdx.x'
record far_thread debug ./laps -- 'break laps.cu:11 block 2000 thread 250' run 'print lap' continue \
  'print lap' continue
record api_error debug ./workload -- 'catch api-error' 'run greedy' 'print out != 0'

./workload spin >spin.log &
program=$!
until grep -q spinning spin.log; do sleep 0.1; done
record attach attach $program -- 'gpu threads' 'print *flag'
touch release
wait $program || fail "the program exited with $?"

JDBG_LOG=logs/editor_steps.log dap_start local
dap_ask launch '{"program":"./workload"}'
source="\"source\":{\"path\":\"$PWD/workload.cu\"}"
dap_ask setBreakpoints "{$source,\"breakpoints\":[{\"line\":$(line weigh),\"condition\":\"block 5 thread 77\"}]}"
dap_ask configurationDone '{}'
dap_look
dap_ask jdbg/focus '{"gpu":{"block":{"x":5},"thread":{"x":78}}}'
dap_look
dap_ask next "{\"threadId\":$THREAD}"
dap_look
dap_ask disconnect '{}'
wait

JDBG_LOG=logs/editor_fault.log dap_start local
dap_ask launch '{"program":"./one_thread_write"}'
dap_ask configurationDone '{}'
dap_look
((LINE == 5)) || fail "the fault is at line $LINE"
dap_ask disconnect '{}'
wait

# A replay reads only these topics.
sed -i -nE '/^\S+ [0-9]+ (session|command|mi[<>!]) /p' logs/*.log
[[ -z $GIVEN_PATH ]] || cp -r logs/. "$GIVEN_PATH"
echo PASSED
