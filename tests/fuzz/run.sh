#!/usr/bin/env bash
# Fuzzes the readers of dumps and GPU code under AddressSanitizer and UndefinedBehaviorSanitizer.
# Usage, after `./dev build`: run.sh [SECONDS]. What it finds is left in build/fuzz.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/../../tools/common.sh"
# shellcheck source=tools/setup.sh
source "$ROOT/tools/setup.sh"
install_packages clang libclang-rt-dev xz-utils

mkdir -p "$ROOT/build/fuzz/corpus"
cd "$ROOT/build/fuzz"
tar -xf "$ROOT/tests/data/faults/cores.tar.xz" -C corpus --no-same-owner --strip-components=1 \
  --wildcards --exclude='*one_thread*' --exclude='*spin*' '*.nvcudmp'
for source in "$ROOT"/base/elf_image.cc "$ROOT"/client/{symbols,faults}/*.cc; do
  echo "#include \"$source\""
done >readers.cc
# shellcheck disable=SC2046  # The flags are words.
clang++ -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -I"$ROOT" -isystem ../generated readers.cc "$ROOT/tests/fuzz/dump_fuzzer.cc" -o dump_fuzzer \
  ../client/terminal/libjdbg_terminal.a ../proto/libjdbg_proto.a ../base/libjdbg_base.a \
  $(pkg-config --libs protobuf re2 libdw libzstd libxxhash liblz4 libarchive absl_statusor absl_str_format absl_time)
JDBG_NVDISASM=none ./dump_fuzzer corpus -max_total_time="${1:-300}" -timeout=10 -malloc_limit_mb=1100
