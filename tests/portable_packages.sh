#!/usr/bin/env bash
# Builds the packages that run on any Linux, checks what they need of a system, and signs and verifies a release with
# each, outside the checkout. Then the same with `pip install` from the repository's last commit.
# Usage: tests/portable_packages.sh [GPU_BUILD CPU_BUILD AARCH64_BUILD]
# Given three builds, it takes a quarter of the time: it borrows their kernels, and does not optimise the rest.
set -euo pipefail
builds=()
for build in "$@"; do builds+=("$(realpath "$build")"); done
# shellcheck source=tests/support/packages.bash
source "$(dirname "$0")/support/packages.bash"
packaging=$repository/engine/api/packaging
old_glibc=/opt/pqsign-toolchain/x86_64/x86_64-conda-linux-gnu/sysroot/lib64

with_gpu=${CMAKE_ARGS:-} without_gpu=${CMAKE_ARGS:-} for_aarch64=${CMAKE_ARGS:-}
if (($# > 0)); then
  # Borrowed kernels read this flag of glibc 2.32, for which false is always safe.
  cc -c -x c -fvisibility=hidden -o flag.o - <<<'char __libc_single_threaded = 0;'
  borrow="-DCMAKE_CXX_FLAGS_RELEASE=-DNDEBUG -DPQSIGN_SCHEMES_FROM" flag=-DCMAKE_CXX_STANDARD_LIBRARIES=$work/flag.o
  with_gpu+=" $borrow=${builds[0]} $flag" without_gpu+=" $borrow=${builds[1]} $flag" for_aarch64+=" $borrow=${builds[2]}"
fi

# Nothing newer than glibc 2.28, no other library but p11-kit for its helper, and no directory to search.
needs_little() {
  local file count=0
  while read -r file; do
    readelf -h "$file" &>/dev/null || continue
    ((++count))
    readelf -dVW "$file" >elf
    [[ $(grep -oE 'GLIBC_[0-9.]+' elf | sort -V - <(echo GLIBC_2.28) | tail -n 1) == GLIBC_2.28 ]] ||
      { echo "$file needs a newer glibc" >&2 && return 1; }
    if grep -E 'GLIBCXX|RPATH|RUNPATH|NEEDED' elf | grep -vE '\[(lib(c|m|dl|rt|pthread|p11-kit)|ld-linux-x86-64)\.so'; then
      echo "$file needs that" >&2 && return 1
    fi
  done < <(find "$1" -type f)
  ((count > 0))
}

# A source's path, or nvcc's hash of one, would make the bytes depend on where the checkout lies.
names_no_source() {
  ! grep -raoE '/(cli|engine|formats)/[a-z0-9_/]+\.(h|cpp|cuh?)\b|_GLOBAL__N__[0-9a-f]{8}' --exclude-dir=share "$1"
}

serves_python() (
  new_project
  for program in "$programs"*/program.py; do "$1/bin/python" "$program"; done
  # shellcheck disable=SC2016 # Markdown's backticks
  sed -n '/^```python$/,/^```$/{/^```/!p}' "$repository/man/pqsign-guide.7.md" >guide.py
  grep -q sign_tokens guide.py
  "$1/bin/python" guide.py
  signs_a_release "$1/bin/pqsign"
  serves_git "$(realpath "$1/bin")"
  grep -q nanobind "$1"/lib/python*/site-packages/pqsign_batch-*/licenses/THIRD-PARTY-NOTICES
  ls "$1"/lib/python*/site-packages/pqsign/{py.typed,_core.pyi} >/dev/null
)

rm -rf "$repository/build-release/packages"
CMAKE_ARGS=$with_gpu "$packaging/release.sh" full wheel
CMAKE_ARGS=$without_gpu "$packaging/release.sh" verifier-x86_64
CMAKE_ARGS=$for_aarch64 "$packaging/release.sh" verifier-aarch64
cp -r "$repository/build-release/packages" .

unpack packages/pqsign-[0-9]*-x86_64.tar.gz full
unpack packages/pqsign-cpu-*-x86_64.tar.gz x86_64
unpack packages/pqsign-cpu-*-aarch64.tar.gz aarch64
python3 -m zipfile -e packages/*-manylinux_2_28_x86_64.whl wheel
for package in full x86_64 aarch64 wheel; do
  needs_little $package
  names_no_source $package
done
for package in full x86_64 aarch64; do has_documents $package; done
for package in full x86_64; do
  signs_a_release "$old_glibc/ld-linux-x86-64.so.2" --library-path "$old_glibc" "$work/$package/bin/pqsign"
done
signs_a_release qemu-aarch64 "$work/aarch64/bin/pqsign"
serves_c_programs "$work/full"

python3 -m venv from-wheel
from-wheel/bin/pip install -q packages/*.whl
serves_python "$work/from-wheel"

full/bin/pqsign keygen -q -o project
"$repository/examples/sign-pqsign-release.sh" project.key packages
full/bin/pqsign verify -p project.pub --tree packages --bundle packages/release.dsse.json

# With the wheel's compiler, options and locale, and paths that are relative, so that ccache has most of it.
python3 -m venv from-git
LC_ALL=C CCACHE_BASEDIR=$work TMPDIR=$work CMAKE_TOOLCHAIN_FILE=$packaging/x86_64.cmake CMAKE_ARGS=$with_gpu \
  PKG_CONFIG_LIBDIR=/opt/pqsign-toolchain/x86_64/lib/pkgconfig from-git/bin/pip install -q "git+file://$repository"
serves_python "$work/from-git"
