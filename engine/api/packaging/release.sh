#!/usr/bin/env bash
# Builds the packages that run on any Linux, into build-release/packages. Run toolchain.sh first.
# Usage: release.sh [PACKAGE...]   of full, wheel, verifier-x86_64 and verifier-aarch64; all of them by default
# The wheel is for $PYTHON, or python3. $CMAKE_ARGS goes to cmake.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cd "$here/../../.."
packages=$PWD/build-release/packages
version=$(sed -n 's/^project(pqsign VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
read -ra cmake_args <<<"${CMAKE_ARGS:-}"

# No date, user or locale goes into the packages.
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
export SOURCE_DATE_EPOCH LC_ALL=C TZ=UTC CMAKE_GENERATOR=Ninja PKG_CONFIG_LIBDIR=/opt/pqsign-toolchain/x86_64/lib/pkgconfig
umask 022

tarball() {
  local name=$1 machine=$2 build=build-release-$1-$2 staged
  staged=$name-$version-linux-$machine
  cmake -S . -B "$build" --toolchain "$here/$machine.cmake" -DCMAKE_INSTALL_LIBDIR=lib "${cmake_args[@]}" "${@:3}" >/dev/null
  cmake --build "$build" -j "$(nproc)" -- --quiet
  rm -rf "${build:?}/$staged"
  cmake --install "$build" --strip --prefix "$build/$staged" >/dev/null
  tar -C "$build" --sort=name --mtime="@$SOURCE_DATE_EPOCH" --owner=0 --group=0 --numeric-owner --mode=u=rwX,go=rX \
    -c "$staged" | gzip -9n >"$packages/$staged.tar.gz"
}

wheel() {
  local environment=build-release/python
  "${PYTHON:-python3}" -m venv "$environment"
  "$environment/bin/pip" install -q scikit-build-core==1.2.1 nanobind==3.1.0 wheel==0.45.1
  CMAKE_TOOLCHAIN_FILE=$here/x86_64.cmake "$environment/bin/pip" wheel -q --no-build-isolation --no-deps -w "$packages" \
    --config-settings build-dir=build-release-wheel .
  "$environment/bin/wheel" tags --remove --platform-tag manylinux_2_28_x86_64 "$packages"/*-linux_x86_64.whl >/dev/null
}

mkdir -p "$packages"
(($# > 0)) || set -- full wheel verifier-x86_64 verifier-aarch64
for package in "$@"; do
  case $package in
    full) tarball pqsign x86_64 ;;
    wheel) wheel ;;
    verifier-x86_64 | verifier-aarch64) tarball pqsign-cpu "${package#verifier-}" -DPQSIGN_{CUDA,LIBRARY,PKCS11}=OFF ;;
    *) echo "there is no package called $package" >&2 && exit 2 ;;
  esac
done
ls "$packages"
