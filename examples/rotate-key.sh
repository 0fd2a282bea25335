#!/bin/sh
# Makes a new key, has the old one vouch for it, and adds its signature to a release that the old one signed.
# Usage: rotate-key.sh OLD NEW DIRECTORY   with OLD.key and OLD.pub at hand
# Users who trust OLD.pub then run:  pqsign verify -p OLD.pub --context key-rotation NEW.pub
set -eu
old=$1 new=$2 bundle=$3/release.dsse.json
pqsign verify -p "$old.pub" --tree "$3" --bundle "$bundle"
pqsign keygen -o "$new"
pqsign sign -k "$old.key" --context key-rotation "$new.pub"
pqsign sign -k "$new.key" --tree "$3" --bundle "$bundle" --add
