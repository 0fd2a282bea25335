#!/bin/sh
# Signs each line of a growing log, or of a JSON Lines feed, as it is written, for as long as process PID lives.
# The context keeps a line that someone else wrote from passing for a signed file or list.
# Usage: sign-live-log.sh KEY LOG PID
# Check:  pqsign verify -p NAME.pub --context log --lines LOG --signatures LOG.sigs
set -eu
tail --pid="$3" -n +1 -f -- "$2" | pqsign sign -k "$1" --context log --lines - >"$2.sigs"
