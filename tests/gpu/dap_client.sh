# shellcheck shell=bash
# Just enough of an editor for a machine that has only the CUDA toolkit. Source it.

# dap_start TARGET
dap_start() {
  SEQ=0
  coproc ADAPTER { exec jdbg dap -t "$1"; }
  exec {TO_ADAPTER}>&"${ADAPTER[1]}" {FROM_ADAPTER}<&"${ADAPTER[0]}"
  dap_ask initialize '{"adapterID":"jdbg"}'
}

# dap_await PATTERN: skips to the message that matches, and leaves it in $MESSAGE.
dap_await() {
  local header LC_ALL=C
  while read -r -t 120 header && read -r && read -r -N "${header//[!0-9]/}" MESSAGE; do
    echo "$MESSAGE" >>"$WORK/messages"
    [[ ! $MESSAGE =~ $1 ]] || return 0
  done <&"$FROM_ADAPTER"
  echo "FAILED: no message matches $1 in: $(tail -n 20 "$WORK/messages")" >&2
  exit 1
}

# dap_ask COMMAND ARGUMENTS [PATTERN]: the request must succeed, and its response match. The
# pattern's first group is left in $FOUND.
dap_ask() {
  local LC_ALL=C
  local body="{\"seq\":$((++SEQ)),\"type\":\"request\",\"command\":\"$1\",\"arguments\":$2}"
  printf 'Content-Length: %d\r\n\r\n%s' ${#body} "$body" >&"$TO_ADAPTER"
  dap_await "\"request_seq\":$SEQ,"
  if [[ $MESSAGE != *'"success":true'* || ! $MESSAGE =~ ${3:-.} ]]; then
    echo "FAILED: $1 $2 should match ${3:-}, and got $MESSAGE" >&2
    exit 1
  fi
  FOUND=${BASH_REMATCH[1]:-}
}

# Waits for a stop, and asks what an editor does then. It sets $THREAD, $FRAME and $LINE, and leaves
# the locals in $MESSAGE.
dap_look() {
  dap_await '"threadId":([0-9]+)\},"event":"stopped"'
  THREAD=${BASH_REMATCH[1]}
  dap_ask threads '{}'
  dap_ask stackTrace "{\"threadId\":$THREAD,\"levels\":20}" '"id":([0-9]+)'
  FRAME=$FOUND
  # shellcheck disable=SC2034  # For the caller.
  [[ ! $MESSAGE =~ \"line\":([0-9]+) ]] || LINE=${BASH_REMATCH[1]}
  dap_ask scopes "{\"frameId\":$FRAME}" '"variablesReference":([0-9]+)'
  dap_ask variables "{\"variablesReference\":$FOUND}"
}
