#!/bin/sh
# On the board: makes the path that the tests were built under lead to their deploy, until this is
# ended. Arguments: the private folder in /tmp, the project's path within it, and the deploy.
set -eu
if ! mkdir -m 700 "$1" 2>/dev/null && { [ -L "$1" ] || [ -L "$1/host" ] || ! chmod 700 "$1"; }; then
  echo "$1 is in the way" >&2
  exit 1
fi
# A later run may have taken the folder over.
trap '[ "$(cat "$1/owner")" != $$ ] || rm -rf "$1"' EXIT
trap exit TERM HUP INT
echo $$ >"$1/owner"
mkdir -p "${2%/*}"
ln -sfn "$3" "$2"
echo ready
read -r _
