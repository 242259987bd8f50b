#!/usr/bin/env bash
# `./dev lint` runs this on a built tree.
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"
cd "$ROOT"

# Recorded dumps refer to tests/data by line, so it stays as it is.
sources() {
  git ls-files --cached --others --exclude-standard -- "$@" ':!tests/data' | xargs -r ls -d 2>/dev/null || true
}

formatted() { sources '*.cc' '*.h' '*.cu' '*.proto'; }

# forbid FOLDER PATTERN: no file in the folder includes a header that matches.
forbid() {
  ! grep -rnE "^#include [\"<]($2)" "$1" || die "$1 must not include that; see docs/architecture.md"
}

check_layers() {
  forbid base 'proto/|jdbg/|agent/|client/'
  forbid proto 'agent/|client/'
  forbid agent 'client/'
  forbid client 'agent/|jdbg/internal/'
  local side layer later
  for side in agent client; do
    later=
    while read -r layer; do
      [[ -z $later ]] || forbid "$side/$layer" "$side/(${later#|})/"
      later+="|$layer"
    done < <(sed -n 's/^add_subdirectory(\(.*\))$/\1/p' "$side/CMakeLists.txt" | tac)
  done
  ! grep -rlE '^#include .*grpc' agent client | grep -vE '^agent/server/|^client/target/agent_client.cc' ||
    die "gRPC's headers belong at the edges; see docs/architecture.md"
}

# Runs clang-tidy on one file, unless it has passed before with the same headers and settings.
tidy() {
  local file=$1 key
  key=$({
    clang-tidy --version | grep version
    cat .clang-tidy tests/.clang-tidy
    echo "$file"
    cd build
    ninja -t deps "$(ninja -t query "$ROOT/$file" | awk '/\.o$/ { print $1; exit }')" |
      awk 'NR > 1 && NF && $1 !~ "^/usr/" { sub(/^ +/, ""); print }' | xargs -d '\n' cat "../$file"
  } | digest)
  [[ ! -e $CACHE/tidy/$key ]] || return 0
  echo "clang-tidy $file"
  local report
  if ! report=$(clang-tidy --quiet -p build "$file" 2>&1); then
    grep -v 'warnings generated' <<<"$report"
    return 1
  fi
  touch "$CACHE/tidy/$key"
}

case ${1:-} in
  format) formatted | xargs clang-format -i ;;
  tidy) tidy "$2" ;;
  check)
    say "Linting"
    formatted | xargs clang-format --dry-run --Werror
    sources dev .ci/run '*.sh' | xargs shellcheck --external-sources
    check_layers
    mkdir -p "$CACHE/tidy"
    sources '*.cc' | xargs -n 1 -P "$(nproc)" "$0" tidy
    say "Lint passed"
    ;;
  *) die "usage: lint.sh format | check | tidy FILE" ;;
esac
