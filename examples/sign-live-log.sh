#!/bin/sh
# Seals a growing log until it is rotated, or until a signal comes. Started again, it checks the log against the seal
# first, and exits with 1 if the history has changed. live-log/ seals a log that rotates.
# Usage: sign-live-log.sh KEY LOG
# Check:  pqsign verify -p NAME.pub --lines LOG --seal LOG.seal --allow-extra
set -eu
exec pqsign sign -k "$1" --lines "$2" --seal "$2.seal" --follow
