#!/usr/bin/env bash
# Runs a command in a private Debian 12, so that ./dev needs the same of every Debian and Ubuntu:
# apt, and root. The machine's own packages, and apt's settings and lists, stay as they are.
# Usage, as root: private_root.sh UID GID GROUPS COMMAND...
set -euo pipefail
# shellcheck source=tools/common.sh
source "$(dirname "$0")/common.sh"

readonly PRIVATE=$CACHE/debian-12
readonly SYSTEM=$PRIVATE/root
readonly KEYRING=usr/share/keyrings/debian-archive-keyring.gpg
# Debian 12's archive key. An older Ubuntu's keyring lacks it.
readonly ARCHIVE_KEY=B8B80B5B623EAB6AD8775C45B7C5D7D6350947F8
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

# apt-get, with its state in the working folder and none of the machine's hooks.
private_apt() {
  mkdir -p lists/partial archives/partial none
  : >status
  printf '#clear APT::Update;\n#clear APT::Architectures;\n#clear APT::Default-Release;\n' >apt.conf
  apt-get -qq -c apt.conf -o "Dir::State=$PWD" -o "Dir::State::status=$PWD/status" \
    -o "Dir::Cache=$PWD" -o "Dir::Etc::PreferencesParts=$PWD/none" -o APT::Architectures=amd64 \
    -o APT::Sandbox::User=root "$@"
}

debian_apt() {
  private_apt -o "Dir::Etc::SourceList=$PWD/sources.list" -o "Dir::Etc::SourceParts=$PWD/none" "$@"
}

# Ubuntu's apt knows no mirror of Debian, but its package of debootstrap does.
find_mirror() {
  # A broken source of other software does not matter.
  private_apt update 2>/dev/null || true
  private_apt download debootstrap
  dpkg-deb --fsys-tarfile debootstrap_*.deb | tar -xO ./usr/sbin/debootstrap |
    sed -n 's/^DEF_MIRROR="\(.*\)"$/\1/p' | grep .
}

download_system() {
  local mirror
  mirror=${JDBG_DEBIAN_MIRROR:-$(find_mirror)} ||
    die "apt cannot get debootstrap, which names a mirror of Debian. Set JDBG_DEBIAN_MIRROR to one."
  # Nothing of this first download is run, and only the key that is named above counts.
  echo "deb [trusted=yes] $mirror bookworm main" >sources.list
  debian_apt update 2>/dev/null
  debian_apt download debian-archive-keyring
  dpkg-deb --fsys-tarfile debian-archive-keyring_*.deb | tar -xO "./$KEYRING" >keyring.gpg
  rm -r lists
  echo "deb [signed-by=$PWD/keyring.gpg,$ARCHIVE_KEY] $mirror bookworm main" >sources.list
  debian_apt update
  debian_apt install -y --download-only --no-install-recommends '?essential' apt mawk usr-is-merged \
    ca-certificates mount sudo
  mkdir -p "$SYSTEM/etc/apt"
  printf "deb $mirror %s main\n" bookworm bookworm-updates >"$SYSTEM/etc/apt/sources.list"
}

make_system() {
  say "Making a private Debian 12 in $PRIVATE"
  rm -rf --one-file-system "$SYSTEM"
  local work=$SYSTEM/setup name
  mkdir -p "$work" "$SYSTEM"/{dev,proc,usr/{bin,sbin,lib,lib64},var/lib/dpkg}
  (cd "$work" && download_system)
  for name in bin sbin lib lib64; do ln -s "usr/$name" "$SYSTEM/$name"; done
  for name in "$work"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$name" | tar -x --keep-directory-symlink -C "$SYSTEM"
  done
  # Packages must start no service.
  printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$SYSTEM/usr/sbin/policy-rc.d"
  echo force-unsafe-io >"$SYSTEM/etc/dpkg/dpkg.cfg.d/jdbg"
  # shellcheck disable=SC2016  # The inner shell expands these.
  unshare --mount sh -ec 'mount --rbind /dev "$1/dev"; mount --rbind /proc "$1/proc"
    exec env -i PATH="$PATH" DEBIAN_FRONTEND=noninteractive chroot "$1" sh -ec "cd /setup/archives
      dpkg -i --force-depends base-passwd_*.deb mawk_*.deb base-files_*.deb
      dpkg -i --force-depends *.deb"' sh "$SYSTEM" >"$PRIVATE/setup.log" 2>&1 ||
    die "cannot set up the private Debian 12; see $PRIVATE/setup.log"
  rm -r "$work"
  touch "$PRIVATE/ready"
}

# share PATH [PLACE]: shows a file or folder of the machine in the private system.
share() {
  local place=$SYSTEM/${2:-$1}
  [[ -e $1 ]] || return 0
  mkdir -p "${place%/*}"
  [[ -e $place ]] || if [[ -d $1 ]]; then mkdir "$place"; else touch "$place"; fi
  mount --rbind "$1" "$place"
}

share_nvidia() {
  local path
  for path in /usr/local/cuda*; do share "$path"; done
  for path in $(ldconfig -p | awk '/lib(cuda\.|cudadebugger|nvidia-).*x86-64/ { print $NF }'); do
    share "$path" "usr/local/lib/${path##*/}"
  done
  share "$(command -v nvidia-smi)" usr/local/bin/nvidia-smi
}

copy_network_settings() {
  local file
  for file in /etc/{hosts,resolv.conf,ssl/certs/ca-certificates.crt}; do
    [[ ! -e $file ]] || cp -L "$file" "$SYSTEM$file"
  done
  { apt-config dump | grep -E '^Acquire::https?::Proxy ' || true; } >"$SYSTEM/etc/apt/apt.conf.d/proxy"
}

# In a mount namespace, which ends with the command.
enter() {
  local user=$1 group=$2 groups=$3 folder=$PWD path
  shift 3
  mount --bind --make-unbindable "$SYSTEM" "$SYSTEM"
  mount -t tmpfs -o mode=755 tmpfs "$SYSTEM/usr/local"
  for path in /dev /proc /sys /tmp "$HOME" "$ROOT" "$CACHE"; do share "$path"; done
  share "${JDBG_MICROMAMBA:-}" usr/local/bin/micromamba
  share_nvidia
  copy_network_settings
  mount --make-private "$SYSTEM"
  cd "$SYSTEM"
  # After chroot, no test could make a user namespace.
  mkdir -p .machine
  pivot_root . .machine
  umount --lazy .machine
  hash -r
  # Two at once would share a temporary file.
  flock /etc ldconfig
  getent passwd "$user" >/dev/null || useradd --uid "$user" --home-dir "$HOME" "dev$user"
  echo "#$user ALL=(ALL) NOPASSWD:ALL" >"/etc/sudoers.d/$user"
  cd "$folder" 2>/dev/null || cd "$ROOT"
  unset TMPDIR LD_LIBRARY_PATH CC CXX CUDACXX
  LANG=C.UTF-8 LC_ALL=C.UTF-8 PATH=$PATH:/usr/local/cuda/bin JDBG_DEV_INSTALL_HERE=1 \
    exec setpriv --reuid "$user" --regid "$group" --groups "$groups" -- "$@"
}

if [[ $1 == --enter ]]; then enter "${@:2}"; fi
unshare --mount true ||
  die "./dev needs to mount, so a container must be privileged. In a throwaway Debian 12, set JDBG_DEV_INSTALL_HERE=1 instead."
# Only root may reach its setuid programs from outside.
install -d -m 700 "$PRIVATE"
{
  flock 9
  [[ -e $PRIVATE/ready ]] || make_system
} 9>"$PRIVATE/lock"
exec unshare --mount "$0" --enter "$@"
