#!/bin/sh
# Starts or removes one host, or attaches or detaches a public address, which is
# one more sshd with the host's keys and home. Each can be cut short at any point
# and run again.
#
#   ACTION        start, remove, attach or detach
#   HOST_DIR      the host's private directory
#   HOST_ADDRESS  the address to listen on, or to detach
#   HOST_PORT     the port to listen on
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

# The files of one sshd are $1.pid, $1.conf and $1.log.
stop() {
  pid=$(cat "$1.pid" 2>/dev/null) || return 0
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
  rm -f "$1.pid"
}

# The public half is written last, so a pair that has it is whole.
make_key() {
  [ ! -s "$1.pub" ] || return 0
  rm -f "$1"
  ssh-keygen -q -t ed25519 -N '' -C oneform-local -f "$1"
}

configure() {
  cat >"$1.conf" <<END
ListenAddress $HOST_ADDRESS:$HOST_PORT
PidFile $1.pid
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
      echo 'UsePAM yes' >>"$1.conf"
    fi
  fi
}

serve() {
  sshd=$(command -v sshd) || fail "sshd is not installed: install the OpenSSH server (openssh-server); its service need not run"
  stop "$1"
  configure "$1"
  : >"$1.log"
  # The daemon outlives its caller, and must not keep its environment.
  env -i "$sshd" -f "$1.conf" -E "$1.log" || fail "sshd did not start: $(cat "$1.log")"
  # sshd detaches before it listens, and records its id once it does.
  tries=1500
  until [ -s "$1.pid" ]; do
    if grep -q 'Cannot bind' "$1.log" || [ $((tries -= 1)) -eq 0 ]; then
      fail "sshd cannot listen on $HOST_ADDRESS:$HOST_PORT; try another ssh_port: $(cat "$1.log")"
    fi
    sleep 0.02
  done
}

start() {
  mkdir -p "$HOST_DIR/home"
  make_key "$HOST_DIR/host_key"
  make_key "$HOST_DIR/client_key"
  # sshd starts a session in the user's real home, whatever HOME says.
  cat >"$HOST_DIR/login" <<'END'
cd "$HOME" || exit
[ -z "${SSH_ORIGINAL_COMMAND:-}" ] || exec /bin/sh -c "$SSH_ORIGINAL_COMMAND"
exec "${SHELL:-/bin/sh}" -i
END
  serve "$HOST_DIR/sshd"
  # Attached addresses follow the host to a new port.
  for conf in "$HOST_DIR"/public-*.conf; do
    [ -e "$conf" ] || continue
    HOST_ADDRESS=${conf##*/public-} && HOST_ADDRESS=${HOST_ADDRESS%.conf}
    serve "${conf%.conf}"
  done
}

attach() {
  [ -s "$HOST_DIR/login" ] || fail "the host in $HOST_DIR no longer exists"
  # An address that is attached already keeps its sessions.
  if ! pid=$(cat "$1.pid" 2>/dev/null) || ! is_ours "$pid"; then
    (serve "$1") || { detach "$1" && exit 1; }
  fi
}

detach() {
  stop "$1"
  rm -f "$1.conf" "$1.log"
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
attach) attach "$HOST_DIR/public-$HOST_ADDRESS" ;;
detach) detach "$HOST_DIR/public-$HOST_ADDRESS" ;;
remove)
  for pid_file in "$HOST_DIR"/*.pid; do
    stop "${pid_file%.pid}"
  done
  rm -rf "$HOST_DIR"
  ;;
*) fail "ACTION must be start, remove, attach or detach" ;;
esac
