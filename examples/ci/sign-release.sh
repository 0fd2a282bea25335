#!/bin/sh
# Signs a directory in CI. The secret variable PQSIGN_KEY holds the private key; release.pub is in the repository.
# Usage: sign-release.sh DIRECTORY VERSION
set -eu
pqsign sign -k env:PQSIGN_KEY --expect-key release.pub --tree "$1" --bundle "$1/release.dsse.json" --meta "version=$2"
pqsign verify -p release.pub --tree "$1" --bundle "$1/release.dsse.json" --require "version=$2"
