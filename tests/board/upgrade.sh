#!/usr/bin/env bash
# Sets up the virtual board with one release, installs the next over it, and checks that all which
# the first one stored still opens. `./dev upgrade` runs this.
# Usage: upgrade.sh OLD.deb NEW.deb
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/../../tools/common.sh"
(($# == 2)) || die "usage: ./dev upgrade OLD.deb"
old=$(realpath "$1") new=$(realpath "$2")

WORK=$(mktemp -d)
trap '"$ROOT/tests/board/board.sh" stop "$WORK/board"; rm -rf "$WORK"' EXIT
export JDBG_HOME=$WORK/home PATH=$WORK/host/usr/bin:$PATH
readonly TREE=.jdbg/agent/deploys/crasher/tree

install_package() {
  dpkg --root "$WORK/host" --log /dev/null --force-depends,not-root --install "$1" 2>/dev/null
  jdbg --version
}

on_board() { ssh -F "$WORK/board/ssh_config" board "$@"; }

# check CODE PATTERN COMMAND...
check() {
  local code=0
  echo "\$ ${*:3}"
  "${@:3}" >"$WORK/output" 2>&1 </dev/null || code=$?
  cat "$WORK/output"
  ((code == $1)) || die "the exit code is $code, not $1"
  [[ -z $2 ]] || grep -qE -- "$2" "$WORK/output" || die "no line matches $2"
}

board_files() { on_board "cd $TREE && find -L . -type f -exec sha256sum {} + | sort"; }

"$ROOT/tests/board/board.sh" start "$WORK/board"
mkdir -p "$WORK/host/var/lib/dpkg"
cp -r "$ROOT/tests/crasher" "$WORK"
cd "$WORK/crasher"

say "The old release"
install_package "$old"
check 0 installed jdbg target add arm board -F "$WORK/board/ssh_config"
check 0 '' jdbg deploy
check 139 crasher.cc:15 jdbg run crashing --bundle "$WORK/first.jdbg"
on_board "cd $TREE && mkdir recordings && echo frames >recordings/1 && sudo sh -c 'echo 7 >by_root'"
# From here on, only the store has the symbols of the first bundle.
sed -i '1i // An edit.' crasher.cc
check 0 '' jdbg deploy
check 0 'display manager' jdbg board hold --display stop --for 3600
check 3 inactive on_board systemctl is-active lightdm
board_files >"$WORK/files"
grep -q recordings/1 "$WORK/files"

say "The new release, while the old one holds the board"
install_package "$new"
check 0 arm jdbg target list
check 0 crasher.cc:15 jdbg explain "$WORK/first.jdbg"
check 125 'still in use' jdbg deploys list
check 3 inactive on_board systemctl is-active lightdm

on_board sudo cp /var/lib/jdbg/journal /root
check 0 'display manager' jdbg board restore
check 0 '^active' on_board systemctl is-active lightdm

say "The new root service, with the old one's journal"
check 0 '' jdbg target add arm
on_board 'cmp .jdbg/agent/bin/jdbg-agent /usr/local/libexec/jdbg/jdbg-agent'
on_board 'sudo systemctl stop jdbg-board lightdm && sudo cp /root/journal /var/lib/jdbg &&
  sudo systemctl start jdbg-board'
check 0 '' jdbg board restore
check 0 '^active' on_board systemctl is-active lightdm
check 0 crasher jdbg deploys list
board_files | diff "$WORK/files" -
check 0 '^#0 .*crasher.cc:15' jdbg debug --core "$WORK/first.jdbg" --batch --ex backtrace
check 139 crasher.cc:16 jdbg run crashing
sed -i '1i // Another edit.' crasher.cc
check 0 "$TREE" jdbg deploy
check 139 crasher.cc:17 jdbg run crashing --display stop
check 0 '^active' on_board systemctl is-active lightdm
check 0 '^frames7$' on_board "cat $TREE/recordings/1 $TREE/by_root | tr -d '\n'; echo"
check 0 crasher.cc:15 jdbg explain "$WORK/first.jdbg"
check 0 '' jdbg target remove arm
check 0 frames on_board cat "$TREE/recordings/1"
echo PASSED
