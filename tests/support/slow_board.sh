# shellcheck shell=bash
# Makes this machine the target `bench`, behind a real sshd and a link of 20 ms round trip and
# 50 Mbit/s each way. Source it after tools/common.sh; it leaves the caller in the folder $work.

work=$(mktemp -d)
export JDBG_HOME=$work/home JDBG_TARGET=bench PATH=$ROOT/build/bin:$PATH
trap 'jdbg target remove bench >/dev/null 2>&1; rm -rf "$work"' EXIT
cd "$work" || exit
as_root mkdir -p /run/sshd
ssh-keygen -q -t ed25519 -N '' -f key
mkdir login
cat >sshd_config <<END
HostKey $work/key
AuthorizedKeysFile $work/key.pub
StrictModes no
SetEnv HOME=$work/login
END
cat >ssh_config <<END
ProxyCommand $ROOT/build/tests/slow_link 20 50 $work/count /usr/sbin/sshd -i -f $work/sshd_config
IdentityFile $work/key
UserKnownHostsFile $work/known_hosts
StrictHostKeyChecking accept-new
LogLevel ERROR
END
jdbg target add bench board -F ssh_config --no-root --agent-home "$work/agent" >/dev/null
# On the connection that jdbg shares.
export SHARED_SSH
SHARED_SSH="ssh -F $work/ssh_config -oControlPath=$(find "$JDBG_HOME/ssh" -type s)"
