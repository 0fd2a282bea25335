#!/usr/bin/env bash
# No branch, address or division may depend on a secret. Valgrind follows the secrets into libcrypto's Ed25519 too, but
# only our own code is searched for divisions.
# Usage: tests/constant_time.sh PROGRAM   built from constant_time.cpp
set -euo pipefail
valgrind -q --error-exitcode=9 "$1"

status=0
valgrind -q --error-exitcode=9 --exit-on-first-error=yes "$1" planted >/dev/null 2>&1 || status=$?
[[ $status == 9 ]] || { echo "a planted branch on a secret went unnoticed" >&2 && exit 1; }

# Valgrind does not see the time that a division or a square root takes, so the code that computes on secrets, which is
# all of every scheme, must have none. Each line of `listing` is an instruction's source line and its name.
listing=$(objdump -dl --no-show-raw-insn "$1" |
  awk '/>:$/ { line = "" } /^\/.*:[0-9]+/ { line = $1 } /^ +[0-9a-f]+:/ && line != "" { print line, $2 }' | sort -u)
dividers=$(grep -E ' (i?div|v?div[sp][sd]|v?sqrt)[a-z]*$' <<<"$listing" || true)
grep -q constant_time.cpp <<<"$dividers" || { echo "a planted division went unnoticed" >&2 && exit 1; }

# SLH-DSA's scheduling shares tasks out by dividing their numbers, and reads no secret.
dividers=$(grep -vE '/slhdsa/(steps\.h|plan\.cpp|cores\.cpp):' <<<"$dividers")

cd "$(dirname "$0")/.."
for place in engine/schemes/*/ engine/core/hashes/keccak/ engine/core/lanes/ engine/core/hashes/sha2/ engine/core/base/integers.h; do
  grep -qF "/$place" <<<"$listing" || { echo "no instruction is known to come from $place" >&2 && exit 1; }
  if grep -F "/$place" <<<"$dividers"; then
    echo "the lines above divide" >&2
    exit 1
  fi
done
