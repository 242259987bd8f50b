#!/usr/bin/env bash
# Builds the virtual board's disk: arm64 Debian with systemd, sshd, lightdm and gdb.
# Usage, as root: make_image.sh FOLDER
#
# User `dev` has sudo and lingers, which makes its logins quick. User `guest` has
# neither, so it shows what a logout removes and what works without root.
set -euo pipefail
cd "$1"

# The package scripts are ARM programs, so the kernel must hand them to QEMU.
binfmt=/proc/sys/fs/binfmt_misc
[[ -e $binfmt/register ]] || mount -t binfmt_misc binfmt_misc $binfmt
[[ -e $binfmt/qemu-aarch64 ]] || cat /usr/lib/binfmt.d/qemu-aarch64.conf >$binfmt/register

packages=(
  systemd-sysv udev dbus libpam-systemd kmod procps iproute2 sudo openssh-server
  gdb gdbserver linux-image-cloud-arm64 tiny-initramfs
  lightdm lightdm-gtk-greeter xserver-xorg-core xserver-xorg-video-dummy
)
mmdebstrap --quiet --arch=arm64 --variant=apt --skip=check/qemu \
  --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/'{doc,man,locale}'/*' \
  --include="${packages[*]}" bookworm root

echo board >root/etc/hostname
echo '127.0.0.1 localhost board' >root/etc/hosts
: >root/etc/resolv.conf
echo '/dev/vda / ext4 rw 0 0' >root/etc/fstab
cat >root/etc/systemd/network/ethernet.network <<'END'
[Match]
Name=e*
[Network]
Address=10.0.2.15/24
LinkLocalAddressing=no
END
cat >root/etc/X11/xorg.conf <<'END'
Section "Device"
  Identifier "screen"
  Driver "dummy"
  VideoRam 16384
EndSection
Section "Extensions"
  Option "GLX" "Disable"
EndSection
END
sed -i 's/^#logind-check-graphical=.*/logind-check-graphical=false/' root/etc/lightdm/lightdm.conf
systemctl --quiet --root=root enable systemd-networkd
systemctl --quiet --root=root mask apt-daily.timer apt-daily-upgrade.timer \
  systemd-networkd-wait-online

ssh-keygen -q -t ed25519 -N '' -C board -f key
for user in dev guest; do
  chroot root useradd -m -s /bin/bash $user
  install -D -m 644 key.pub root/home/$user/.ssh/authorized_keys
done
echo 'dev ALL=(ALL) NOPASSWD:ALL' >root/etc/sudoers.d/dev
install -D /dev/null root/var/lib/systemd/linger/dev

kernel=$(ls root/lib/modules)
chroot root mktirfs -m no --include-modules=virtio_pci,virtio_blk -o /boot/tiny.img "$kernel"
cp "root/boot/vmlinuz-$kernel" vmlinuz
cp root/boot/tiny.img initrd
mke2fs -q -t ext4 -d root base.raw 3G
rm -rf --one-file-system root
chown -R --reference=. .
