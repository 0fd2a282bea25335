#!/usr/bin/env bash
# Installs what release.sh builds with, on Debian 12 with micromamba, as root.
#
# Its place is fixed because libcrypto's default path for its configuration lies below it: that path must be the same in
# every build, and one that only root can create on a user's machine.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
tools=/opt/pqsign-toolchain
stamp=$(cat "$here"/{toolchain.sh,x86_64.cmake,aarch64.cmake} | sha256sum)

dpkg --add-architecture arm64
"$here/../../../examples/install-packages.sh" ninja-build jq dpkg-dev python3-venv python3-dev qemu-user \
  g++-aarch64-linux-gnu libssl-dev:arm64 zlib1g-dev:arm64
[[ $(cat "$tools/stamp" 2>/dev/null) != "$stamp" ]] || exit 0
rm -rf "$tools"
mkdir -p "$tools"/{source/lists/partial,aarch64/licences}

micromamba create -qy -p "$tools/x86_64" -c conda-forge gxx_impl_linux-64=13.4.0 binutils_impl_linux-64=2.46.1 \
  sysroot_linux-64=2.28 libopenssl-static=3.6.4 spdlog=1.17.0 p11-kit=0.26.5 zlib=1.3.2
# This compiler would write its own directory into each program's search path for libraries.
sed -i 's/%{!static:-rpath [^}]*}//' "$tools"/x86_64/lib/gcc/*/*/specs
# Debian's Python.h includes a header from this folder, which this compiler would not search.
ln -s /usr/include/x86_64-linux-gnu "$tools/x86_64/x86_64-conda-linux-gnu/sysroot/usr/include/"

mkdir "$tools/x86_64/licences"
for package in fmt spdlog openssl zlib; do
  unpacked=$(jq -r .extracted_package_dir "$tools/x86_64/conda-meta/$package"-[0-9]*.json)
  find "$unpacked/info/licenses" -type f -print0 | sort -z | xargs -0 cat >"$tools/x86_64/licences/$package"
done
cp "$tools/x86_64/share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION" "$tools/x86_64/licences/libstdc++"
for package in libfmt-dev libspdlog-dev libssl-dev zlib1g-dev libc6-arm64-cross libstdc++6-arm64-cross; do
  cp "/usr/share/doc/$package/copyright" "$tools/aarch64/licences/$package"
done

# Neither Debian nor conda-forge has a static simdjson, so it is built from the source of Debian's package.
cd "$tools/source"
# shellcheck disable=SC2016 # apt expands these
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Origin: Debian' 'Component: main' | sort -u >apt.list
source_only=(-qq -o "Dir::Etc::sourcelist=$PWD/apt.list" -o "Dir::Etc::sourceparts=$PWD/lists/partial" -o "Dir::State::lists=$PWD/lists" -o "Dir::Cache=$PWD")
apt-get "${source_only[@]}" update
apt-get "${source_only[@]}" source simdjson >/dev/null
for machine in x86_64 aarch64; do
  cmake -G Ninja -S simdjson-*/ -B "$machine" --toolchain "$here/$machine.cmake" --install-prefix "$tools/$machine" \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DBUILD_SHARED_LIBS=OFF \
    -DSIMDJSON_DEVELOPER_MODE=OFF --log-level=ERROR --no-warn-unused-cli >/dev/null
  cmake --build "$machine" --target install >/dev/null
  cp simdjson-*/LICENSE "$tools/$machine/licences/simdjson"
done
echo "$stamp" >"$tools/stamp"
