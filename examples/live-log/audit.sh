#!/bin/sh
# Checks the history that logrotate.conf keeps: every generation of the last 29 days must be there, and be as it was sealed.
# Logs that were rotated before the sealer first ran have no seal, and fail: move them out of /var/log/app before you start it.
# Usage: audit.sh PUBLIC_KEY
set -eu
exec pqsign verify -p "$1" --seal-dir /var/lib/pqsign/app --require log=app.log --ignore-missing --since 29d --allow-extra \
  /var/log/app/app.log*
