#!/usr/bin/env bash
# No branch, address or division may depend on a secret.
# Usage: tests/constant_time.sh PROGRAM   built from constant_time.cpp
set -euo pipefail
valgrind -q --error-exitcode=9 "$1"

status=0
valgrind -q --error-exitcode=9 --exit-on-first-error=yes "$1" planted >/dev/null 2>&1 || status=$?
[[ $status == 9 ]] || { echo "a planted branch on a secret went unnoticed" >&2 && exit 1; }

# Valgrind does not see the time that a division or a square root takes. The code that computes on secrets must have none at all.
dividers=$(objdump -dl --no-show-raw-insn "$1" |
  awk '/>:$/ { line = "" } /^\/.*:[0-9]+/ { line = $1 } $2 ~ /^(i?div|v?div[sp][sd]|v?sqrt)/ { print line }' | sort -u)
grep -q constant_time.cpp <<<"$dividers" || { echo "a planted division went unnoticed" >&2 && exit 1; }
if grep -E 'engine/(core|schemes)/(integers|falcon/|lanes/|mlkem/(simd/|field|polynomial|reference|key_checks)|keccak/(permutation|lane_sponges)|mldsa/(simd/)?(field|polynomial|reference|sampling|hints|sparse|keygen))' \
  <<<"$dividers"; then
  echo "the lines above divide" >&2
  exit 1
fi
