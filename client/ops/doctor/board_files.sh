#!/bin/sh
# On the board: prints the files that jdbg reads and sets. With the argument `settings`, only those
# that a lease must put back. None of them holds a serial number.
cd "${JDBG_BOARD_ROOT:-/}" || exit
show() {
  for file; do
    [ ! -r "$file" ] || printf '/%s: %s\n' "$file" "$(head -c 300 "$file" 2>&1 | tr '\0\n' '  ')"
  done
}
show sys/devices/system/cpu/online sys/devices/system/cpu/cpu*/cpufreq/scaling_m??_freq \
  sys/class/devfreq/*/m??_freq sys/class/devfreq/*/device/railgate_enable var/lib/nvpmodel/status
[ "${1:-}" != settings ] || exit 0
show etc/nv_tegra_release proc/device-tree/model proc/device-tree/compatible proc/version \
  proc/sys/kernel/dmesg_restrict proc/sys/kernel/yama/ptrace_scope \
  sys/devices/virtual/thermal/*/type sys/devices/virtual/thermal/*/temp sys/devices/virtual/thermal/*/cur_state
ls -ld dev/nvhost-*gpu* dev/nvgpu/*/* dev/nvidia* dev/nvmap usr/local/cuda* 2>/dev/null
grep '^ *<' etc/nvpmodel.conf 2>/dev/null
timeout 2 tegrastats --interval 500 2>/dev/null
exit 0
