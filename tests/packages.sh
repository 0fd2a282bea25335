#!/usr/bin/env bash
# Runs the main job, outside the checkout, from cmake --install, from the .deb and from the .tar.gz.
# Usage: tests/packages.sh BUILD_DIRECTORY
set -euo pipefail
build=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

cmake --install "$build" --prefix installed >/dev/null
cpack --config "$build/CPackConfig.cmake" -B packages >/dev/null
dpkg-deb --extract packages/*.deb deb
mkdir tar && tar -xzf packages/*.tar.gz -C tar --strip-components=1
depends=$(dpkg-deb --field packages/*.deb Depends)
[[ $depends == *libssl3* && $depends == *libstdc++6* && $depends != *cuda* && $depends != *simdjson* ]]

find /usr/include/linux -type f >manifest
for prefix in installed deb/usr tar; do
  ls "$prefix"/share/{bash-completion/completions/pqsign,zsh/vendor-completions/_pqsign,fish/vendor_completions.d/pqsign.fish} >/dev/null
  MANWIDTH=80 man -M "$prefix/share/man" pqsign | grep 'EXIT STATUS' >/dev/null
  ldd "$prefix/bin/pqsign" | grep "simdjson.* => $work/$prefix/" >/dev/null
  "$prefix/bin/pqsign" keygen -q -o "$prefix/key"
  "$prefix/bin/pqsign" sign -q -k "$prefix/key.key" --batch manifest --signature-dir "$prefix/sigs"
  "$prefix/bin/pqsign" verify -p "$prefix/key.pub" --batch manifest --signature-dir "$prefix/sigs"
done
