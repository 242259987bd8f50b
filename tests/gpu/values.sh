#!/usr/bin/env bash
# Device pointers from the CPU's frames, shared memory, and the thread of each stop.
# Usage: values.sh [JDBG]
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/harness.sh" "$@"

cp "$ROOT/tests/data/values/memories.cu" .
nvcc -g -G -arch=native -o memories memories.cu &
nvcc -g -G -arch=native -rdc=true -o separable memories.cu
wait $!
at() { echo "break memories.cu:$(grep -n "// $1" memories.cu | cut -d: -f1)"; }

# debug PROGRAM COMMAND...: some of the commands are meant to fail.
debug() {
  local words=(jdbg debug "$1" --batch) command
  for command in "${@:2}"; do words+=(--ex "$command"); done
  step timeout 40 "${words[@]}" --ex 'quit 0'
}

debug ./memories "$(at STORE)" run 'gpu array tile' 'gpu array row --size 8' 'gpu array counts --size 64' \
  'gpu array tile[1]' 'print half' 'gpu warp i' 'gpu warp place' 'watch depth[0]' 'cuda thread 40' next until
expect 'at a kernel: .*line 26' '^\[GPU block \(0,0,0\), thread \(0,0,0\)\]' '^8 x 8 float32' '0 to 63' '8 to 15' \
  '0 to 126' '8 to 15' '= 1.5' '0 to 31, in steps of 1' '\(5,0,0\) .*99.* outlier' 'no watchpoints' \
  '^\[GPU block \(0,0,0\), thread \(40,0,0\)\]' '^\[GPU block '
! grep 'New Thread' "$WORK/output" || fail 'there is chatter'

debug ./separable "$(at STORE)" run 'print totals[1]' 'gpu array totals'
expect '= 5$' '^2 float32'

debug ./memories "$(at HOST)" run 'print depth[0]' 'print *depth@3' 'x/2f depth' 'print points[3]' \
  'print points[3].y[1]' 'print points[3].y' 'print (points + 4)->x' 'print rows[0][2]' 'print owned[3]' \
  'print host[1] + *pinned + *managed' 'print labels' 'print labels[2]' 'gpu array labels' 'watch depth[1]' \
  'set var points[3].x = 77' 'print points[3].x' 'set var depth[0] = 42' continue
expect '= 2$' '= \{2, 4, 6\}' ':\s+2\s+4' 'x = 3, y = \{1, 1.5\}' '= 1.5$' '= \{1, 1.5\}' '= 4$' '= 6$' '= 8$' \
  '= 21$' 'length 3 = \{9, 9, 9\}' '= 9$' '9 to 9' 'no watchpoints' '= 77$' 'first is 42'

# An editor's variables.
step python3 - <<'END'
import json, subprocess
adapter = subprocess.Popen(["jdbg", "dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
def until(key, name):
    while True:
        size = int(adapter.stdout.readline().split()[1])
        message = json.loads(adapter.stdout.read(size + 2))
        if message.get(key) == name:
            return message.get("body") or message
def ask(command, **arguments):
    text = json.dumps({"seq": 1, "type": "request", "command": command, "arguments": arguments})
    adapter.stdin.write(f"Content-Length: {len(text)}\r\n\r\n{text}".encode())
    adapter.stdin.flush()
    return until("command", command)
def children(parent):
    return {one["name"]: one for one in ask("variables", variablesReference=parent["variablesReference"])["variables"]}
ask("initialize", adapterID="jdbg")
ask("launch", program="./memories")
line = next(i for i, text in enumerate(open("memories.cu"), 1) if "// HOST" in text)
ask("setBreakpoints", source={"path": "memories.cu"}, breakpoints=[{"line": line}])
ask("configurationDone")
frame = ask("stackTrace", threadId=until("event", "stopped")["threadId"])["stackFrames"][0]["id"]
own = children(ask("scopes", frameId=frame)["scopes"][0])
print("depth", children(own["depth"])["*depth"]["value"])
print("y", children(children(own["points"])["y"])["[1]"]["value"])
print("set", ask("setVariable", variablesReference=own["depth"]["variablesReference"], name="*depth", value="11"))
print("labels", children(own["labels"])["[2]"]["value"])
ask("disconnect")
END
expect '^depth 2$' '^y 1.5$' "^set .*'11'" '^labels 9$'
echo PASSED
