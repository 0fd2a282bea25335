#!/bin/sh
# Installs the Debian packages that building pqsign needs, and any others that are named, if they are missing.
set -eu
if ! command -v apt-get >/dev/null; then
  echo "This is not Debian or Ubuntu: install the equivalents of the packages named in $0 yourself." >&2
  exit 0
fi
missing=''
for package in g++ make ninja-build cmake lowdown libssl-dev libfmt-dev libspdlog-dev \
  libsimdjson-dev zlib1g-dev libp11-kit-dev pkgconf "$@"; do
  dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing:$missing" >&2
as_root() { if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi; }
as_root apt-get update -qq
# shellcheck disable=SC2086 # one word for each package
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
