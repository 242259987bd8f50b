#!/usr/bin/env bash
# From the start to the first kernel breakpoint, and then `next`, over links of 0, 2 and 20 ms round
# trip: cuda-gdb with cuda-gdbserver, and jdbg in both placements. Host and board are this machine.
# Usage: remote.sh [JDBG [SLOW_LINK]]. Exits 77 where there is no GPU.
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/../gpu/harness.sh" "$@"
SLOW_LINK=${GIVEN_PATH:-$ROOT/build/tests/slow_link}
readonly STEPS=3 MEGABITS=10000 DELAYS=(0 2 20)

# Prints the seconds until a debugger shows its first source line, and the mean to each later one.
measure() {
  local start=$EPOCHREALTIME line times=()
  while IFS= read -r line; do
    echo "$line" >>"$WORK/output"
    [[ ! $line =~ ^[0-9]+[[:space:]] ]] || times+=("$EPOCHREALTIME")
  done < <(: >"$WORK/output" && "$@" 2>&1 </dev/null)
  ((${#times[@]} == STEPS + 1)) || fail "$(cat "$WORK/output")" >&2
  awk -v start="$start" -v first="${times[0]}" -v last="${times[-1]}" -v steps=$STEPS \
    'BEGIN { printf "%.3f %.3f\n", first - start, (last - first) / steps }'
}

# row TITLE RUNS COMMAND...: the medians.
row() {
  local title=$1 runs=$2 requests
  shift 2
  for ((run = 0; run < runs; ++run)); do measure "$@"; done >"$WORK/times"
  median() { cut -d' ' -f"$1" "$WORK/times" | sort -n | sed -n "$(((runs + 1) / 2))p"; }
  requests=$(grep -oP '\d+(?= crossed the link)' "$WORK/output" || echo -)
  printf '%-36s %8.2f s %8.3f s %9s\n' "$title" "$(median 1)" "$(median 2)" "$requests"
}

# plain_gdb COMMAND...: those that reach the breakpoint. Its `echo` flushes the output.
plain_gdb() {
  local commands=("$@" 'echo \n') words=()
  for ((i = 0; i < STEPS; ++i)); do commands+=(next 'echo \n'); done
  for command in "${commands[@]}" kill; do words+=(-ex "$command"); done
  cuda-gdb --nx --batch build/vectorAdd "${words[@]}"
}

# With the board's libraries at hand, which is its best case.
# shellcheck disable=SC2016  # The debugger's shell expands it.
with_server() {
  plain_gdb 'set sysroot /' 'break vectorAdd' \
    "target remote | tee requests | $SLOW_LINK $1 $MEGABITS count cuda-gdbserver - build/vectorAdd" \
    continue 'shell echo Requests: $(tr -cd "#" <requests | wc -c) crossed the link'
}

with_jdbg() {
  local words=(--ex 'break vectorAdd' --ex run --ex 'info placement')
  for ((i = 0; i < STEPS; ++i)); do words+=(--ex next); done
  jdbg debug vectorAdd -t "slow$1" --debugger-on "$2" --batch "${words[@]}"
}

mkdir build
nvcc -g -G -arch=native -o build/vectorAdd "$ROOT/examples/vectorAdd/vectorAdd.cu"
for delay in "${DELAYS[@]}"; do
  jdbg target add "slow$delay" --no-root --agent-home "$JDBG_HOME/local" \
    --via "$SLOW_LINK $delay $MEGABITS $WORK/count" >/dev/null
done
jdbg deploy -t slow0 build/vectorAdd >/dev/null
# The first session fetches the board's libraries.
measure with_jdbg 0 host >/dev/null

printf '%-36s %10s %10s %9s\n' '' 'to kernel' next requests
row 'cuda-gdb on the board' 3 plain_gdb 'break vectorAdd' run
for delay in "${DELAYS[@]}"; do
  row "$delay ms: jdbg, on the board" $((delay == 20 ? 3 : 1)) with_jdbg "$delay" board
  row "$delay ms: jdbg, on the host" 1 with_jdbg "$delay" host
  row "$delay ms: cuda-gdb, cuda-gdbserver" 1 with_server "$delay"
done
