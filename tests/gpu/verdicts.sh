#!/usr/bin/env bash
# Exit codes, lines and reports for real faults and findings, from `jdbg run` and `jdbg test`.
# Usage: verdicts.sh [JDBG [FOLDER]]. FOLDER gets the suite's results.
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/harness.sh" "$@"

cp "$ROOT"/tests/data/faults/*.cu* "$ROOT"/tests/data/findings/*.cu "$ROOT/examples/vectorAdd/vectorAdd.cu" .
for source in *.cu; do nvcc -arch=native -O3 -g -lineinfo -o "${source%.cu}" "$source" & done
wait

# verdict CODE FILE:LINE PROGRAM [OPTION...]
verdict() {
  local code=0 place
  jdbg run "./$3" --junit junit.xml "${@:4}" </dev/null >log 2>&1 || code=$?
  place=$(sed -nE 's/^<testcase .* file="(.*)" line="(.*)">$/\1:\2/p' junit.xml)
  [[ $code == "$1" && $place == "$2" ]] || fail "${*:3} exits $code at '$place': $(cat log)"
  printf '%-44s exit %-4s %s\n' "${*:3}" "$code" "$place"
}

while read -r program _ _ file line _; do
  verdict 123 "$file:$line" "$program"
done < <(tail -n +2 "$ROOT/tests/data/faults/expected.tsv")
verdict 124 spin_forever.cu:3 spin_forever --timeout 5
verdict 0 '' vectorAdd
verdict 0 '' stray_store

verdict 123 stray_store.cu:4 stray_store --sanitize memcheck
verdict 123 one_thread_write.cu:5 one_thread_write --sanitize memcheck
verdict 123 failed_assert.cu:5 failed_assert --sanitize memcheck
verdict 123 failed_call.cu:4 failed_call --sanitize memcheck
verdict 123 shared_race.cu:3 shared_race --sanitize racecheck
verdict 123 unwritten_read.cu:2 unwritten_read --sanitize initcheck
verdict 123 wrong_mask.cu:5 wrong_mask --sanitize synccheck
for tool in memcheck racecheck initcheck synccheck; do verdict 0 '' vectorAdd --sanitize $tool; done
# The sanitizer's own exit code is the same for all of these.
cp /bin/sh shell
verdict 0 '' shell --sanitize memcheck -- -c true
verdict 3 '' shell --sanitize memcheck -- -c 'exit 3'
verdict 139 '' shell --sanitize memcheck -- -c 'kill -SEGV $$'
verdict 124 spin_forever.cu:14 spin_forever --sanitize memcheck --timeout 3
# Only the kernel's log shows a fault under these.
if dmesg &>/dev/null; then verdict 123 '' one_thread_write --sanitize racecheck; fi

mkdir suite
cp {vectorAdd,one_thread_write,spin_forever,stray_store}.cu suite
cd suite
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.18)
project(kernels LANGUAGES CXX CUDA)
enable_testing()
foreach(name vectorAdd one_thread_write spin_forever stray_store)
  add_executable(${name} ${name}.cu)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
set_tests_properties(spin_forever PROPERTIES TIMEOUT 8)
set_tests_properties(one_thread_write PROPERTIES WILL_FAIL ON)
END
step bash -c 'jdbg test; echo exit $?'
expect '^4 tests: 2 passed, 1 timed out, 1 GPU fault$' 'GPU fault at one_thread_write.cu:5$' \
  'timed out at spin_forever.cu:3$' '^exit 123'
step bash -c 'jdbg test --sanitize memcheck -R "vector|stray" --results jdbg-results/memcheck; echo exit $?'
expect '^2 tests: 1 passed, 1 sanitizer finding$' 'finding at stray_store.cu:4$' '^exit 123'
[[ -z ${2:-} ]] || cp -r jdbg-results/. "$2"
echo PASSED
