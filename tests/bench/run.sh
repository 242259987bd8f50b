#!/usr/bin/env bash
# A warm `jdbg run` of a program that does nothing, beside `ssh` on the same shared connection.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/../../tools/common.sh"
# shellcheck source=tests/support/slow_board.sh
source "$ROOT/tests/support/slow_board.sh"
readonly RUNS=41

# measure LABEL PAUSE COMMAND...
measure() {
  local label=$1 pause=$2 start i
  shift 2
  "$@" </dev/null
  for ((i = 0; i < RUNS; ++i)); do
    sleep "$pause"
    start=${EPOCHREALTIME/[.,]/}
    "$@" </dev/null
    echo $((${EPOCHREALTIME/[.,]/} - start))
  done | sort -n | awk -v label="$label" -v middle=$(((RUNS + 1) / 2)) \
    'NR == middle { printf "  %-46s %6.1f ms\n", label, $1 / 1000 }'
}

cp /bin/true nothing
mkdir sent
cp nothing sent/deployed
jdbg deploy sent/deployed &>/dev/null
echo "A program that does nothing, at 20 ms round trip; the median of $RUNS:"
# shellcheck disable=SC2086  # It is several words.
measure 'ssh on the shared connection' 0.2 $SHARED_SSH board /bin/true
measure 'jdbg run of a deployed name' 0.2 jdbg run deployed
measure 'jdbg run of a file here' 0.2 jdbg run ./nothing
measure 'jdbg run of a path on the board' 0.2 jdbg run :/bin/true
# shellcheck disable=SC2086
measure 'ssh, back to back' 0 $SHARED_SSH board /bin/true
measure 'jdbg run of a deployed name, back to back' 0 jdbg run deployed
