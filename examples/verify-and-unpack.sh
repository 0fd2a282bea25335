#!/bin/sh
# Unpacks a downloaded archive only if the release's bundle, beside it, vouches for its name, bytes and version.
# Usage: verify-and-unpack.sh PUBLIC_KEY ARCHIVE VERSION
set -eu
key=$1 archive=$2 version=$3

# A private copy, so that the bytes that are checked are the bytes that are unpacked.
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
name=$(basename -- "$archive")
cp -- "$archive" "$work/$name"

pqsign verify -p "$key" --bundle "$(dirname -- "$archive")/release.dsse.json" --require "version=$version" \
  -C "$work" -- "$name"
tar -xf "$work/$name"
