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

scripts() { sources '*.ts' '*.mjs'; }

# forbid FOLDER PATTERN: no file in the folder includes a header that matches.
forbid() {
  ! grep -rnE "^#include [\"<]($2)" "$1" || die "$1 must not include that; see docs/architecture.md"
}

check_layers() {
  forbid base 'proto/|jdbg/|agent/|client/'
  forbid proto 'agent/|client/|recorder/'
  forbid recorder 'agent/|client/'
  forbid recorder/preload 'base/|proto/|jdbg/|absl/|recorder/reader'
  forbid agent 'client/'
  forbid agent 'jdbg/suite/'
  forbid client 'agent/|jdbg/internal/'
  local parent layer later
  for parent in agent client client/lib client/debug client/frontends; do
    later=
    while read -r layer; do
      [[ -z $later ]] || forbid "$parent/$layer" "$parent/(${later#|})/"
      later+="|$layer"
    done < <(sed -n 's/^add_subdirectory(\(.*\))$/\1/p' "$parent/CMakeLists.txt" | tac)
  done
  ! grep -rlE '^#include .*grpc' agent client | grep -vE '^agent/server/|^client/(frontends/api/|lib/target/agent_client.cc)' ||
    die "gRPC's headers belong at the edges; see docs/architecture.md"
  ! grep -rnE '<iostream>|\b(f?printf|chdir|sigaction|std::signal|dup2)\(' --include='*.cc' --include='*.h' client/{lib,debug,ops} ||
    die "only a front end prints, changes folder or handles signals; see docs/architecture.md"
}

# Runs clang-tidy on a folder, unless it has passed before with the same headers and settings.
# Nearly all of its time goes on library headers, so the folder's files are read as one.
tidy() {
  local folder=$1 file key report others=()
  local files=("$folder"/*.cc)
  local flags=(-std=c++20 -I"$ROOT" -isystem "$ROOT/build/generated" -D_FILE_OFFSET_BITS=64)
  for file in JDBG_VERSION JDBG_SOURCE_DIR JDBG_BINARY_DIR JDBG_DEV_CACHE DATA_FOLDER; do
    flags+=("-D$file=\"\"")
  done
  key=$({
    clang-tidy --version | grep version
    cat .clang-tidy tests/.clang-tidy
    printf '#include "%s"\n' "${files[@]}" | g++ "${flags[@]}" -E -C -P -xc++ -
  } | digest)
  [[ ! -e $CACHE/tidy/$key ]] || return 0
  echo "clang-tidy $folder"
  for file in "${files[@]:1}"; do others+=("--extra-arg=-include$ROOT/$file"); done
  if ! report=$(clang-tidy --quiet "${others[@]}" "$ROOT/${files[0]}" -- "${flags[@]}" 2>&1); then
    grep -v 'warnings generated' <<<"$report"
    return 1
  fi
  touch "$CACHE/tidy/$key"
}

case ${1:-} in
  format)
    formatted | xargs clang-format -i
    scripts | xargs node_modules/.bin/prettier --log-level=warn --write
    ;;
  tidy) tidy "$2" ;;
  check)
    say "Linting"
    formatted | xargs clang-format --dry-run --Werror
    sources dev .ci/run '*.sh' '*.bash' deploy/agent_package/'*' | xargs shellcheck --external-sources
    scripts | xargs node_modules/.bin/prettier --log-level=warn --check
    scripts | xargs node_modules/.bin/eslint --max-warnings=0
    node_modules/.bin/tsc --project client/frontends/vscode --noEmit
    sources '*.py' | xargs flake8 --max-line-length=100
    sources '*.py' | xargs mypy --strict --no-warn-unused-ignores --cache-dir="$CACHE/mypy" --no-error-summary
    check_layers
    mkdir -p "$CACHE/tidy"
    sources '*.cc' | xargs dirname | sort -u | xargs -n 1 -P "$(nproc)" "$0" tidy
    say "Lint passed"
    ;;
  *) die "usage: lint.sh format | check | tidy FOLDER" ;;
esac
