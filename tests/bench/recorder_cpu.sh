#!/usr/bin/env bash
# What the recorder adds to a launch, with the stand-in driver, whose own launch costs nothing.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/../../tools/common.sh"
PATH=$ROOT/build/bin:$PATH
WORK=$(mktemp -d)
export JDBG_HOME=$WORK/home JDBG_TARGET=local
trap 'jdbg-agent stop --home "$JDBG_HOME/local"; rm -rf "$WORK"' EXIT
cd "$WORK"

cat >launches.cc <<'END'
#include <execinfo.h>
#include <sys/resource.h>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include "driver.h"
Handle kernel, data;
bool uses_backtrace;
[[gnu::noinline]] int Launch(int depth) {
  if (depth > 1) return Launch(depth - 1) + 1;
  void* frames[96];
  if (uses_backtrace) backtrace(frames, 96);
  void* parameters[] = {&data, &depth};
  return cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, 0, parameters, nullptr);
}
long Peak() { rusage usage; getrusage(RUSAGE_SELF, &usage); return usage.ru_maxrss; }
int main(int count, char** words) {
  uses_backtrace = count > 2;
  const int depth = atoi(words[1]), launches = uses_backtrace ? 200000 : 10000000;
  cuModuleGetFunction(&kernel, 0, "_Z4tinyPfi");
  const auto start = std::chrono::steady_clock::now();
  long early = 0;
  for (int i = 1; i <= launches; ++i) {
    Launch(depth);
    if (i == launches / 10) early = Peak();
  }
  const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
  printf("%5.2f us; %ld KiB after a tenth, %ld KiB at the end\n", took.count() / launches, early, Peak());
}
END
driver=$ROOT/build/tests/driver
g++ -O1 -g -I"$ROOT/tests/driver" -o launches launches.cc -L"$driver" -lcuda -Wl,-rpath,"$driver"
for depth in 5 50; do
  echo "A launch, $depth frames below main:"
  printf '  %-22s %s\n' alone "$(./launches $depth)" "glibc's backtrace()" "$(./launches $depth backtrace)" \
    'jdbg run' "$(jdbg run ./launches -- $depth)"
done
