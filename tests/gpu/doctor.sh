#!/usr/bin/env bash
# On a machine with a GPU: it is identified, and doctor proves that a kernel breakpoint stops.
# Usage: doctor.sh [JDBG [FOLDER]]. FOLDER gets the self-test's report.
set -euo pipefail
# shellcheck source=tests/gpu/harness.sh
source "$(dirname "$0")/harness.sh" "$@"

step jdbg board status
expect 'GPU +.*\(sm_[0-9]+\)' 'Debuggers +cuda-gdb [0-9]' 'GPU load +gpu0 +[0-9]+%' 'Holder +none'

step jdbg doctor
expect '^ok +GPU' '^ok +device nodes' '^ok +debugger back end' '^ok +kernel breakpoint' ': 0 errors'

step jdbg doctor --report
expect '^ok +build here' '^ok +test suite' '^ok +kernel, on board' '^ok +kernel, from host' \
  '^ok +GPU fault' '^ok +GPU hang' '^ok +sanitizer' ': 0 errors'
[[ -z $GIVEN_PATH ]] || cp jdbg-report.md "$GIVEN_PATH"

# A debugger that lets the kernel run through must not pass.
mkdir bin
cat >bin/cuda-gdb <<END
#!/bin/sh
[ "\$1" != --version ] || exec "$(command -v cuda-gdb || echo /usr/local/cuda/bin/cuda-gdb)" --version
sed -u 's/jdbgProof/neverCalled/' | "$(command -v cuda-gdb || echo /usr/local/cuda/bin/cuda-gdb)" "\$@"
END
chmod +x bin/cuda-gdb
step bash -c "! PATH=\$PWD/bin:\$PATH jdbg doctor"
expect '^ERROR +kernel breakpoint +a tiny kernel ran through'
echo PASSED
