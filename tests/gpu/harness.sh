# shellcheck shell=bash
# What the GPU tests share. Source it with the test's arguments; it leaves the test in an empty
# folder, with a jdbg state of its own.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
PATH=$(dirname "$(realpath "${1:-$ROOT/build/bin/jdbg}")"):$PATH
# A second argument is a path, and the caller's folder is about to be left.
# shellcheck disable=SC2034  # The tests read it.
GIVEN_PATH=${2:+$(realpath "$2")}

if ! nvidia-smi -L >/dev/null 2>&1 && [[ ! -e /etc/nv_tegra_release ]]; then
  echo 'SKIPPED: this machine has no NVIDIA GPU'
  exit 77
fi

WORK=$(mktemp -d)
export JDBG_HOME=$WORK/home JDBG_TARGET=local
trap 'jdbg-agent stop --home "$JDBG_HOME/local"; rm -rf "$WORK"' EXIT
cd "$WORK" || exit

fail() {
  echo "FAILED: $*"
  exit 1
}

# Shows a command and its output, which it keeps for `expect`. The command must exit 0.
step() {
  echo "\$ ${*@Q}" | sed -E "s/'([^ '\$]+)'/\1/g"
  "$@" 2>&1 | tee "$WORK/output" || fail "exit code ${PIPESTATUS[0]}"
}

# The last step's output must have a line for each of these expressions, in this order.
expect() {
  local rest line
  rest=$(<"$WORK/output")
  for pattern; do
    line=$(grep -n -m1 -E -- "$pattern" <<<"$rest" | cut -d: -f1) || fail "no line matches $pattern"
    rest=$(tail -n +$((line + 1)) <<<"$rest")
  done
}
