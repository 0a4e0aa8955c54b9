#!/usr/bin/env bash
# Usage: tools.sh PROGRAM[@OLDEST_VERSION]...
#
# Makes sure of each program. One on PATH is used if it is new enough. Otherwise
# a pinned version goes under .tools, by the first route that works, and is
# linked into .tools/bin. Only the system's packages, a route that is open to
# root alone, put a program anywhere else.

# shellcheck disable=SC2317,SC2329 # The by_ROUTE functions are called by name.
set -euo pipefail

tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
export PATH=$tools/bin:$PATH:/usr/sbin CHECKPOINT_DISABLE=1

# describe PROGRAM sets the oldest usable version, the pinned one, the names at
# conda-forge and in Debian, and the routes in the order in which to try them.
describe() {
	local row
	case $1 in
	tofu) row='1.11 1.11.5 opentofu - conda download' ;;
	terraform) row='1.11 1.15.5 terraform - conda download' ;;
	ansible-playbook) row='2.14 2.20.3 ansible-core ansible-core conda venv system' ;;
	sshd) row='0 10.5p1 openssh openssh-server system conda' ;;
	ruby) row='3.0 4.0.6 ruby ruby system conda' ;;
	golangci-lint) row='2.12 2.12.2 golangci-lint - conda go' ;;
	ruff) row='0.16 0.16.9 ruff - conda venv' ;;
	mypy) row='1.20 1.20.0 mypy - conda venv' ;;
	shellcheck) row='0.9 0.11.0 shellcheck shellcheck conda system' ;;
	moto_server) row='5.1.22 5.1.22 moto - conda' ;;
	terraform-provider-aws) row='6.46.0 6.46.0 terraform-provider-aws - conda' ;;
	*)
		echo "tools.sh: unknown program $1" >&2
		exit 2
		;;
	esac
	read -r oldest pinned package debian routes <<<"$row"
	home=$tools/$package-$pinned
}

have() { command -v "$1" >/dev/null; }

usable() {
	have "$1" || return 1
	if [ "$1" = sshd ]; then
		have ssh && have ssh-keygen
		return
	fi
	# These two print no version, and only the pinned one will do: the tests
	# correct moto's internals, and check which calls the provider makes.
	case $1 in
	moto_server)
		"$(dirname "$(readlink -f "$(command -v "$1")")")/python3" -c \
			'import sys, boto3, flask, moto; sys.exit(moto.__version__ != sys.argv[1])' "$pinned" 2>/dev/null
		return
		;;
	terraform-provider-aws)
		[[ $(readlink -f "$(command -v "$1")") == *"_v$pinned"* ]]
		return
		;;
	esac
	local text
	text=$(LC_ALL=C.UTF-8 "$1" --version </dev/null 2>&1) || return 1
	# conda-forge's golangci-lint does not know its version. Only 2.x has formatters.
	if [[ $1 == golangci-lint && $text == *'(devel)'* ]]; then
		golangci-lint formatters --help >/dev/null 2>&1
		return
	fi
	[[ $text =~ [0-9]+\.[0-9]+ ]] && printf '%s\n' "$oldest" "${BASH_REMATCH[0]}" | sort -t. -k1,1n -k2,2n -c 2>/dev/null
}

# link PROGRAM puts it and its companions, and no Python, on PATH.
link() {
	local files=("$home/bin/$1")
	case $1 in
	ansible-playbook) files=("$home"/bin/ansible*) ;;
	sshd) files=("$home"/bin/ssh* "$home/bin/scp" "$home/bin/sftp") ;;
	terraform-provider-aws)
		ln -sf "$home"/plugins/registry.terraform.io/hashicorp/aws/"$pinned"/*/"$1_v$pinned" "$tools/bin/$1"
		return
		;;
	esac
	ln -sf "${files[@]}" "$tools/bin/"
}

by_conda() {
	have micromamba &&
		micromamba create --yes --quiet --prefix "$home" --override-channels --channel conda-forge "$package=$pinned" &&
		link "$1"
}

by_download() {
	have curl && have unzip || return 1
	local release archive arch sum=(sha256sum)
	have sha256sum || sum=(shasum -a 256)
	case $1 in
	tofu) release=https://github.com/opentofu/opentofu/releases/download/v$pinned ;;
	terraform) release=https://releases.hashicorp.com/terraform/$pinned ;;
	esac
	arch=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
	archive=$1_${pinned}_$(uname -s | tr '[:upper:]' '[:lower:]')_$arch.zip
	mkdir -p "$home/bin" && (
		cd "$home" &&
			curl -fsSL --connect-timeout 20 -o "$archive" "$release/$archive" &&
			curl -fsSL --connect-timeout 20 -o sums "$release/$1_${pinned}_SHA256SUMS" &&
			grep " $archive\$" sums >expected && "${sum[@]}" -c expected &&
			unzip -oq "$archive" "$1" -d bin && rm "$archive"
	) && link "$1"
}

by_venv() {
	have python3 || return 1
	local wanted=$package==$pinned
	if [ "$package" = ansible-core ]; then
		# Each series of ansible-core needs a newer Python.
		case $(python3 -c 'import sys; print(sys.version_info.minor)') in
		9) wanted='ansible-core~=2.15.0' ;;
		10) wanted='ansible-core~=2.17.0' ;;
		11) wanted='ansible-core~=2.19.0' ;;
		esac
	fi
	python3 -m venv "$home" && "$home/bin/python" -m pip install --quiet "$wanted" && link "$1"
}

by_go() {
	have go && GOBIN=$home/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$pinned" && link "$1"
}

# A new openssh-server would start listening on port 22, which nobody asked for.
# Debian's service does not start while the marker file exists.
by_system() {
	[ "$(id -u)" = 0 ] && have apt-get || return 1
	if [ "$1" = sshd ] && ! have sshd; then
		mkdir -p /etc/ssh && touch /etc/ssh/sshd_not_to_be_run
		echo "tools: the system's SSH service stays off until you remove /etc/ssh/sshd_not_to_be_run" >&3
	fi
	apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$debian"
}

ensure() {
	local program=${1%@*} route log
	describe "$program"
	[[ $1 != *@* ]] || oldest=${1#*@}
	usable "$program" && return
	mkdir -p "$tools/bin"
	log=$tools/$package.log
	: >"$log"
	echo "tools: installing $package" >&2
	for route in $routes; do
		rm -rf "$home"
		"by_$route" "$program" 3>&2 >>"$log" 2>&1 </dev/null && hash -r && usable "$program" && return
	done
	local need="$package $oldest or newer"
	[ "$oldest" != 0 ] || need=$package
	[ "$oldest" != "$pinned" ] || need="$package $pinned"
	[ "$program" != terraform-provider-aws ] || need="$need, as a link named $program to ${program}_v$pinned"
	[ "$debian" = - ] || need="$need (Debian's package: $debian)"
	[ ! -s "$log" ] || need="$need; $log says what failed"
	echo "tools: could not install $program. Install micromamba, or put this on PATH: $need" >&2
	return 1
}

status=0
for wanted in "$@"; do
	if [ "$wanted" = tofu-or-terraform ]; then
		# oneform runs with older versions than its tests do.
		oldest=1.4
		! have tofu && usable terraform && continue
		wanted=tofu@$oldest
	fi
	ensure "$wanted" || status=1
done
exit "$status"
