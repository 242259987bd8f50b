#!/usr/bin/env bash
# How long Ctrl-C takes to end a build, a wait for the board and an evaluation.
# Usage: cancel.sh [JDBG]
set -euo pipefail
ROOT=$(cd "$(dirname "$0")/../.." && pwd)
PATH=$(dirname "$(realpath "${1:-$ROOT/build/bin/jdbg}")"):$PATH
WORK=$(mktemp -d)
export JDBG_HOME=$WORK/home JDBG_TARGET=local
trap 'jdbg-agent stop --home "$JDBG_HOME/local"; rm -rf "$WORK"' EXIT
cd "$WORK"

# measure TITLE TEXT COMMAND...: from SIGINT, once the command has printed TEXT, to its exit.
measure() {
  local times=() start
  for _ in {1..5}; do
    : >log
    env --default-signal "${@:3}" >log 2>&1 </dev/null &
    until grep -q "$2" log; do sleep 0.05; done
    sleep 0.3
    start=${EPOCHREALTIME/[.,]/}
    kill -INT $!
    wait $! || true
    times+=($(((${EPOCHREALTIME/[.,]/} - start) / 1000)))
  done
  echo "$1: $(printf '%s\n' "${times[@]}" | sort -n | tail -n 1) ms at most"
}

measure 'sleep, as the baseline' started sh -c 'echo started; exec sleep 600'

echo 'int main() { return 0; }' | gcc -g -x c -o program -
measure 'An evaluation' 'Temporary breakpoint 1,' \
  jdbg debug ./program --batch --ex start --ex 'print (int)sleep(600)'

JDBG_HOLDER=other jdbg board hold >/dev/null 2>&1
measure 'The queue' waiting jdbg run ./program
JDBG_HOLDER=other jdbg board restore >/dev/null 2>&1

cat >jdbg.toml <<'END'
[build]
command = "trap '' INT TERM; echo started; sleep 600"
[deploy]
paths = ["program"]
END
measure 'A build that ignores signals' started jdbg build
