#!/usr/bin/env bash
# The linker keeps one copy of each inline function. If that were the copy compiled for AVX2 or AVX-512, any caller
# would crash on an older CPU. So every function that those files share must name their lane type.
# Usage: tests/isa_symbols.sh LIBRARY...
set -euo pipefail
for isa in avx2 avx512; do
  shared=$(nm -AC --defined-only "$@" | grep ":$isa.cpp.o:.* W ")
  if grep -v "lanes::${isa^}" <<<"$shared"; then
    echo "$isa.cpp shares the functions above with code for other CPUs" >&2
    exit 1
  fi
done

# Falcon needs each product rounded by itself.
if objdump -d "$@" | grep -E 'vfn?m(add|sub)'; then
  echo "the instructions above fuse a multiplication with an addition" >&2
  exit 1
fi
