#!/usr/bin/env bash
# Usage: dist.sh VERSION LDFLAGS OS/ARCH...
#
# Writes an archive for each platform, and their checksums, into dist/.
set -euo pipefail
cd "$(dirname "$0")/.."

version=$1 ldflags=$2
shift 2
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist
mkdir dist
cp LICENSE README.md "$stage"

for platform in "$@"; do
	os=${platform%/*} arch=${platform#*/}
	archive=dist/oneform_${version//\//-}_${os}_$arch.tar.gz
	GOOS=$os GOARCH=$arch CGO_ENABLED=0 go build -trimpath -ldflags "$ldflags" -o "$stage/oneform" ./cmd/oneform
	tar -czf "$archive" --owner=0 --group=0 -C "$stage" oneform LICENSE README.md
	echo "$archive"
done

sum=(sha256sum)
command -v sha256sum >/dev/null || sum=(shasum -a 256)
(cd dist && "${sum[@]}" oneform_*.tar.gz >SHA256SUMS)
