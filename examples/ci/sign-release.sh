#!/bin/sh
# Signs a directory in CI, and checks it as a user would. The secret variable PQSIGN_KEY holds the private key;
# release.pub and trust.json, whose threshold that key meets alone, are in the repository.
# If PQSIGN_TIMESTAMP is the URL of a time-stamping authority, the
# release can outlast a theft of the key. Further options, such as --meta product=acme, go to `pqsign sign`.
# Usage: sign-release.sh DIRECTORY VERSION [OPTION...]
set -eu
directory=$1 version=$2
shift 2
pqsign sign -k env:PQSIGN_KEY --expect-key release.pub --tree "$directory" --bundle "$directory/release.dsse.json" \
  --meta "version=$version" ${PQSIGN_TIMESTAMP:+--timestamp "$PQSIGN_TIMESTAMP"} "$@"
pqsign verify --trust trust.json --tree "$directory" --bundle "$directory/release.dsse.json" --require "version=$version"
