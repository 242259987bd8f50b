#!/usr/bin/env bash
# The virtual board: an ARM machine under QEMU that tests reach over real ssh.
#
#   board.sh prepare         build the image and a booted snapshot, unless cached
#   board.sh start DIR       start a private copy; `ssh -F DIR/ssh_config board` reaches it
#   board.sh cut-power DIR   reset it at once, and wait until it has booted
#   board.sh stop DIR
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/../../tools/common.sh"

readonly MAKE_IMAGE=$ROOT/tests/board/make_image.sh
IMAGE=$CACHE/board-$(digest <"$MAKE_IMAGE")
readonly MACHINE=(
  -M virt -cpu cortex-a72 -smp 2 -m 1024 -display none
  -kernel "$IMAGE/vmlinuz" -initrd "$IMAGE/initrd" -append 'root=/dev/vda rw console=ttyAMA0 quiet'
  -drive 'file=disk.qcow2,if=virtio' -device virtio-rng-pci
  -netdev 'user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:0-:22'
  -device 'virtio-net-pci,netdev=net,romfile='
  -serial file:console.log -monitor 'unix:monitor,server,nowait' -daemonize -pidfile qemu.pid
)
# A snapshot only loads into the QEMU and the machine that saved it.
SNAPSHOT=$IMAGE/booted-$({ qemu-system-aarch64 --version && echo "${MACHINE[*]}"; } | digest).qcow2

# Sends commands to the QEMU that runs in the current folder.
monitor() { printf '%s\n' "$@" | socat -t 60 - unix-connect:monitor; }

boot() {
  qemu-system-aarch64 "${MACHINE[@]}" "$@"
  local port
  port=$(monitor 'info usernet' | awk '/HOST_FORWARD/ { print $4 }')
  cat >ssh_config <<END
Host board
  HostName 127.0.0.1
  Port $port
  User dev
  IdentityFile $IMAGE/key
  IdentitiesOnly yes
  KexAlgorithms curve25519-sha256
  UserKnownHostsFile $PWD/known_hosts
  StrictHostKeyChecking accept-new
  LogLevel ERROR
END
  await_login
}

await_login() {
  for _ in {1..120}; do
    ssh -F ssh_config -o ConnectTimeout=20 board true 2>/dev/null && return
    sleep 2
  done
  die "the virtual board did not answer; see $PWD/console.log"
}

halt() {
  [[ -f qemu.pid ]] || return 0
  local pid
  pid=$(<qemu.pid)
  monitor quit >/dev/null 2>&1 || return 0
  tail --pid="$pid" --sleep-interval=0.1 -f /dev/null
}

prepare() {
  mkdir -p "$CACHE"
  exec 9>"$CACHE/board.lock"
  flock 9
  if [[ ! -d $IMAGE ]]; then
    say "Building the virtual board (about 7 minutes, once)"
    as_root rm -rf --one-file-system "$IMAGE.partial"
    mkdir "$IMAGE.partial"
    as_root "$MAKE_IMAGE" "$IMAGE.partial"
    mv "$IMAGE.partial" "$IMAGE"
  fi
  [[ -f $SNAPSHOT ]] && return
  say "Booting the virtual board for its snapshot"
  cd "$(mktemp -d "$IMAGE/boot.XXXXXX")"
  trap halt EXIT
  qemu-img create -q -f qcow2 -b "$IMAGE/base.raw" -F raw disk.qcow2
  boot 9>&-
  ssh -F ssh_config board systemctl is-system-running --wait >/dev/null || true
  monitor 'savevm ready' >/dev/null
  halt
  mv disk.qcow2 "$SNAPSHOT"
  rm -r "$PWD"
}

case ${1:-} in
  prepare) prepare ;;
  start)
    (prepare)
    mkdir -p "$2"
    cd "$2"
    halt
    rm -f known_hosts
    cp "$SNAPSHOT" disk.qcow2
    boot -loadvm ready
    ;;
  cut-power)
    cd "$2"
    monitor system_reset >/dev/null
    await_login
    ;;
  stop)
    cd "$2"
    halt
    rm -f disk.qcow2
    ;;
  *) die "usage: board.sh prepare | start DIR | cut-power DIR | stop DIR" ;;
esac
