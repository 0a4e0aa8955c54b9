#!/usr/bin/env bash
# Runs every linter, even after one fails, so that one run shows all the work.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

failed=()
check() {
	echo "$*"
	"$@" || failed+=("$1")
}

shell=() python=()
while IFS= read -r -d '' file; do
	first=
	IFS= read -r -n 100 first <"$file"
	if [[ $file == *.sh || $first =~ ^#!.*[/\ ](ba|da)?sh($|\ ) ]]; then
		shell+=("$file")
	elif [[ $file == *.py || $first =~ ^#!.*python ]]; then
		python+=("$file")
	fi
done < <(find . \( -name .git -o -name .tools -o -name .terraform -o -path ./bin -o -path ./dist \) -prune -o -type f -print0)

provider() { (cd testdata/mycloud-provider && "$@"); }

check golangci-lint run --allow-parallel-runners ./...
check provider golangci-lint run --allow-parallel-runners --config "$PWD/.golangci.yml" ./...
check go vet -tags full ./...
check env GOOS=darwin GOARCH=arm64 go build ./...
check shellcheck "${shell[@]}"
check ruff check --quiet --no-cache "${python[@]}"
check ruff format --check --quiet --no-cache "${python[@]}"
# Each file is a program of its own, and two may have the same name.
for file in "${python[@]}"; do
	[[ $file == */testdata/* ]] || check mypy --config-file .ci/mypy.ini "$file"
done

if [ ${#failed[@]} -gt 0 ]; then
	echo "lint failed: ${failed[*]}" >&2
	exit 1
fi
