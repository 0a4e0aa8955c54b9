#!/usr/bin/env bash
# Usage: demo.sh BINARY
#
# Provisions three local hosts and a public address, shows them and tears them down, also after a
# failure or Ctrl-C. It touches none of the user's own provisions.
set -euo pipefail

binary=$1
unset "${!ONEFORM_VAR_@}" ONEFORM_DATABASE_URL ONEFORM_KEY_FILE ONE_XMLRPC
ONEFORM_HOME=$(mktemp -d "${TMPDIR:-/tmp}/oneform-demo.XXXXXX")
export ONEFORM_HOME

oneform() {
	printf '\n$ oneform %s\n' "$*"
	"$binary" "$@"
}

finish() {
	local status=$?
	if "$binary" provision show demo >/dev/null 2>&1 && ! oneform provision deprovision demo --yes; then
		echo "The demo's hosts may still run. To remove them:" >&2
		echo "  ONEFORM_HOME=$ONEFORM_HOME $binary provision deprovision demo --yes" >&2
		exit 1
	fi
	rm -rf "$ONEFORM_HOME"
	exit "$status"
}
trap finish EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

oneform provision create local --name demo --var oneform_hosts=3 --var oneform_public_ips=1 --yes
oneform provision lease demo --host n1
oneform provision show demo
oneform provision ssh demo n1 -- cat motd
