#!/bin/sh
# Builds pqsign, then signs and verifies a manifest of real files, the system's C headers, and shows the report.
set -eu
cd "$(dirname "$0")/.."
examples/install-packages.sh
cmake -S . -B build
cmake --build build -j "$(nproc)"
PATH=$PWD/build:$PATH

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
set -x
pqsign keygen -o release
find /usr/include -type f >manifest
pqsign sign -k release.key --batch manifest --signature-dir signatures --report report.md
pqsign verify -p release.pub --batch manifest --signature-dir signatures
cat report.md
