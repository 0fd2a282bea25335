#!/usr/bin/env bats
# It needs qemu-user, and in $PQSIGN a release build for x86-64.
load ../cli/helpers

@test "the same program runs on a CPU without AVX" {
  old() { qemu-x86_64 -cpu qemu64 "$PQSIGN" "$@"; }
  same "$(old devices --json | jq -r .name | grep cpu)" cpu:portable
  old sign -k k.key a b --bundle out.json
  records 3 | old sign -k k.key --jsonl - | old verify -p k.pub --jsonl -
  exits 2 old sign -k k.key a --device cpu:avx2
}
