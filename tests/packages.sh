#!/usr/bin/env bash
# Signs and verifies a release, outside the checkout, with what `cmake --install`, the .deb and CPack's tarball hold: with
# the command, and with a C program that finds the library through pkg-config and through CMake.
# Usage: tests/packages.sh BUILD_DIRECTORY
set -euo pipefail
build=$(cd "$1" && pwd)
# shellcheck source=tests/support/packages.bash
source "$(dirname "$0")/support/packages.bash"

cmake --install "$build" --prefix installed >/dev/null
cpack --config "$build/CPackConfig.cmake" -B packages >/dev/null
dpkg-deb --extract packages/*.deb deb
unpack packages/*.tar.gz tar
depends=$(dpkg-deb --field packages/*.deb Depends)
[[ $depends == *libssl3* && $depends == *libstdc++6* && $depends != *cuda* && $depends != *simdjson* ]]

for prefix in "$work"/{installed,deb/usr,tar}; do
  has_documents "$prefix"
  ldd "$prefix/bin/pqsign" | grep "simdjson.* => $prefix/" >/dev/null
  signs_a_release "$prefix/bin/pqsign"
  serves_git "$prefix/bin"
  serves_c_programs "$prefix"
  ("$prefix/bin/pqsign" pubkey -k 'pkcs11:?module-path=/dev/null' 2>&1 || true) | grep 'cannot load /dev/null' >/dev/null
done
