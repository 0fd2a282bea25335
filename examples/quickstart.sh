#!/bin/sh
# Builds pqsign for this machine, with code for its own GPU if it has one and for no other. Then it signs and verifies a
# manifest of real files, the system's C headers, and shows the report.
set -eu
cd "$(dirname "$0")/.."
examples/install-packages.sh
# Ninja keeps every core busy, where make would compile one layer after another.
CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S . -B build -DPQSIGN_THIS_MACHINE=ON
cmake --build build -j "$(nproc)"
PATH=$PWD/build:$PATH

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
set -x
pqsign devices
pqsign keygen -o release
find /usr/include -type f >manifest
pqsign sign -k release.key --batch manifest --signature-dir signatures --report report.md
pqsign verify -p release.pub --batch manifest --signature-dir signatures
cat report.md
