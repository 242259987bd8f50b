#!/usr/bin/env bash
# Fuzzes each parser under AddressSanitizer and UndefinedBehaviorSanitizer. `./dev fuzz` runs this.
# Usage: run.sh [SECONDS [TARGET...]]. What it finds is left in build/fuzz/TARGET.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/../../tools/common.sh"
seconds=${1:-300}
targets=("${@:2}")
((${#targets[@]} > 0)) ||
  targets=(dump fatbin recording mi log remote dap text source expression flags sass trace journal delta)
mkdir -p "$ROOT/build/fuzz"
cd "$ROOT"

# The code under test is compiled again, in a few large files. The rest is from the ordinary build.
unit() { printf '#include "%s"\n' "${@:2}" >"build/fuzz/$1.cc"; }
unit symbols base/{elf_image,packing,shell,text}.cc client/lib/symbols/*.cc
unit faults client/lib/faults/*.cc
unit probes client/lib/probes/{probe_text,samples,statements,tokens,trace_report}.cc
unit sass client/lib/sass/*.cc
unit expressions base/secrets.cc client/debug/{control/log_message,control/thread_choice,inspect/expressions}.cc
unit flags agent/compilers/flag_rewriter.cc
unit reader recorder/reader.cc
unit streams client/lib/mi/*.cc client/lib/remote/{packets,request_cache}.cc \
  client/debug/{backend/transcript,control/break_command,control/text_filter,inspect/decode}.cc
unit dap client/frontends/dap/{configuration,framing,peer}.cc
unit agent agent/board/journal.cc agent/files/content_receiver.cc
unit targets tests/fuzz/*.cc
cd build/fuzz
export CCACHE_DIR=$CACHE/ccache CCACHE_BASEDIR=$ROOT
flags=(-std=c++20 -O1 -gline-tables-only '-fsanitize=fuzzer,address,undefined' -fno-sanitize-recover=all)
printf '%s\n' ./*.cc | xargs -n 1 -P "$(nproc)" ccache clang++ "${flags[@]}" -I"$ROOT" -isystem ../generated -c
# That build has one object for each folder, so it defines these again. The first definition counts.
# shellcheck disable=SC2046  # The flags are words.
clang++ "${flags[@]}" ./*.o -o fuzzer -Wl,--gc-sections,--allow-multiple-definition,--start-group \
  ../{base,proto,recorder/preload,agent/*,client/*/*,tests}/*.a -Wl,--end-group \
  $(pkg-config --libs protobuf re2 libdw libzstd libxxhash liblz4 libarchive libcrypto absl_statusor absl_str_format absl_time)

fuzz() {
  mkdir -p "$1/corpus"
  cd "$1"
  JDBG_NVDISASM=none ../fuzzer corpus -max_total_time="$2" -timeout=10 -malloc_limit_mb=1100 >log 2>&1 ||
    { echo "$1: FAILED; see $PWD/log" && exit 1; }
  echo "$1: $(tail -n 1 log), $(grep -o 'cov: [0-9]*' log | tail -n 1)"
}
export -f fuzz
printf '%s\n' "${targets[@]}" | xargs -I {} -P "$(nproc)" bash -c "fuzz {} $seconds"
