#!/bin/sh
# Signs pqsign's own packages, with the pqsign that is in them. engine/api/packaging/release.sh builds them.
# Usage: sign-pqsign-release.sh PRIVATE_KEY [PACKAGE_DIRECTORY]
set -eu
key=$1 packages=${2:-build-release/packages}

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
tar -xzf "$packages"/pqsign-cpu-*-"$(uname -m)".tar.gz -C "$work" --strip-components=1
version=$("$work/bin/pqsign" --version | sed -n 's/^pqsign //p')

"$work/bin/pqsign" sign -k "$key" --tree "$packages" --bundle "$packages/release.dsse.json" --meta "version=$version"
