#!/bin/sh
# Starts or removes one host. Either can be cut short at any point and run again.
#
#   ACTION                   start or remove
#   HOST_DIR                 the host's private directory
#   HOST_ADDRESS, HOST_PORT  where it listens, for start
set -eu
umask 077
PATH=$PATH:/usr/sbin:/usr/local/sbin:/sbin

fail() {
  echo "$*" >&2
  exit 1
}

# A recorded process id may have gone to another process since, so it counts
# only while that process has our directory's unique name in its arguments.
is_ours() {
  grep -qsaF -- "${HOST_DIR##*/}" "/proc/$1/cmdline"
}

stop() {
  pid=$(cat "$HOST_DIR/sshd.pid" 2>/dev/null) || return 0
  if is_ours "$pid"; then
    sessions=$(cat "/proc/$pid/task/$pid/children" 2>/dev/null) || sessions=
    for process in "$pid" $sessions; do
      kill "$process" 2>/dev/null || true
    done
    tries=500
    while is_ours "$pid"; do
      [ $((tries -= 1)) -gt 0 ] || fail "sshd (process $pid) does not stop"
      sleep 0.02
    done
  fi
  rm -f "$HOST_DIR/sshd.pid"
}

# The public half is written last, so a pair that has it is whole.
make_key() {
  [ ! -s "$1.pub" ] || return 0
  rm -f "$1"
  ssh-keygen -q -t ed25519 -N '' -C oneform-local -f "$1"
}

configure() {
  # sshd starts a session in the user's real home, whatever HOME says.
  cat >"$HOST_DIR/login" <<'END'
cd "$HOME" || exit
[ -z "${SSH_ORIGINAL_COMMAND:-}" ] || exec /bin/sh -c "$SSH_ORIGINAL_COMMAND"
exec "${SHELL:-/bin/sh}" -i
END
  cat >"$HOST_DIR/sshd_config" <<END
ListenAddress $HOST_ADDRESS:$HOST_PORT
PidFile $HOST_DIR/sshd.pid
HostKey $HOST_DIR/host_key
AuthorizedKeysFile $HOST_DIR/client_key.pub
AuthenticationMethods publickey
StrictModes no
PermitUserRC no
PrintMotd no
SetEnv HOME=$HOST_DIR/home
ForceCommand exec /bin/sh $HOST_DIR/login
END
  if [ "$(id -u)" = 0 ]; then
    (umask 022 && mkdir -p /run/sshd)
    # Without PAM, sshd refuses even a key for an account whose password is locked.
    if grep -qs '^root:!' /etc/shadow; then
      echo 'UsePAM yes' >>"$HOST_DIR/sshd_config"
    fi
  fi
}

start() {
  sshd=$(command -v sshd) || fail "sshd is not installed: install the OpenSSH server (openssh-server); its service need not run"
  mkdir -p "$HOST_DIR/home"
  stop
  make_key "$HOST_DIR/host_key"
  make_key "$HOST_DIR/client_key"
  configure
  : >"$HOST_DIR/sshd.log"
  # The daemon outlives Terraform, and must not keep its environment.
  env -i "$sshd" -f "$HOST_DIR/sshd_config" -E "$HOST_DIR/sshd.log" || fail "sshd did not start: $(cat "$HOST_DIR/sshd.log")"
  # sshd detaches before it listens, and records its id once it does.
  tries=1500
  until [ -s "$HOST_DIR/sshd.pid" ]; do
    if grep -q 'Cannot bind' "$HOST_DIR/sshd.log" || [ $((tries -= 1)) -eq 0 ]; then
      fail "sshd cannot listen on $HOST_ADDRESS:$HOST_PORT; try another ssh_port: $(cat "$HOST_DIR/sshd.log")"
    fi
    sleep 0.02
  done
}

case $HOST_DIR in
/*/oneform-local-?* | /oneform-local-?*) ;;
*) fail "$HOST_DIR is not the directory of a local host" ;;
esac
# Once a cleaner has removed the directory, anyone could make one of that name.
if [ -e "$HOST_DIR" ] && [ -z "$(find "$HOST_DIR" -prune -type d -user "$(id -u)")" ]; then
  fail "$HOST_DIR belongs to another user: run as the user who created the provision"
fi

case $ACTION in
start) start ;;
remove)
  stop
  rm -rf "$HOST_DIR"
  ;;
*) fail "ACTION must be start or remove" ;;
esac
