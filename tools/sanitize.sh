#!/usr/bin/env bash
# `./dev sanitize` runs this. Usage: sanitize.sh address|thread [CTEST_OPTION...]
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

left_out='^$'
case ${1:-} in
  address) kinds=address,undefined flags= ;;
  thread)
    # With that macro, protobuf's headers give maps another layout than Debian's library has.
    kinds=thread flags='-U__SANITIZE_THREAD__ -D_GLIBCXX_TSAN'
    # The first have one thread, and are slow. The other waits for a signal, and the sanitizer
    # holds those back from a thread that sleeps.
    left_out='EachBoard|GetsATerminalWhenJdbgHasOne'
    ;;
  *) die "usage: ./dev sanitize address|thread" ;;
esac
build=$ROOT/build/$1 reports=$ROOT/build/$1/reports
shift
export CCACHE_DIR=$CACHE/ccache CCACHE_BASEDIR=$ROOT
cmake -S "$ROOT" -B "$build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DJDBG_DEV_CACHE="$CACHE" -DJDBG_SANITIZE=$kinds \
  -DCMAKE_CXX_FLAGS="$flags" \
  -DJDBG_BOARD_AGENTS=OFF >/dev/null
cmake --build "$build" --parallel "$(nproc)" -- -k 0
ln -sfn ../libexec "$build/libexec"

# Into files, since no test reads the errors of an agent or a keeper.
rm -rf "$reports"
mkdir -p "$reports"
export ASAN_OPTIONS=log_path=$reports/address UBSAN_OPTIONS=log_path=$reports/undefined:print_stacktrace=1
# libedit loses a copy of its name.
echo leak:wcsdup >"$build/leaks.supp"
export LSAN_OPTIONS=suppressions=$build/leaks.supp:print_suppressions=0
# Debian's gRPC is not built for it, so what that does with its own locks looks like races.
printf 'race:grpc::internal::%s\n' CallbackWithSuccessTag InterceptorBatchMethodsImpl >"$build/races.supp"
export TSAN_OPTIONS=log_path=$reports/thread:ignore_noninstrumented_modules=1:suppressions=$build/races.supp
code=0
ctest --test-dir "$build" --output-on-failure --parallel "$(nproc)" \
  --label-exclude 'slow|needs' --exclude-regex "$left_out" "$@" || code=$?
! grep -rhE 'SUMMARY|runtime error' "$reports" | sort | uniq -c | grep . || die "see $reports"
exit $code
