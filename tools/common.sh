# shellcheck shell=bash
# Paths and helpers that the development scripts share. Source it.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Everything slow to make lives here, so a fresh clone reuses it.
CACHE=${JDBG_DEV_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/jdbg-dev}
export ROOT CACHE

say() { printf '\033[1m== %s\033[0m\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# A short digest of standard input, to name a cache entry after its recipe.
digest() { sha256sum | cut -c1-16; }
