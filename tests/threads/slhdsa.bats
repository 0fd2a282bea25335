#!/usr/bin/env bats
# For ThreadSanitizer, under which tests/cli/slhdsa.bats would take too long.
load ../cli/helpers

@test "several threads work on one SLH-DSA key and on one signature" {
  pqsign keygen -q --alg slh-dsa-sha2-128s --threads 4 -o small
  for set in sha2-128f shake-128f; do
    pqsign keygen -q --alg slh-dsa-$set -o $set
    for threads in 1 4; do pqsign sign -k $set.key a --deterministic --threads $threads -o $set.$threads.sig; done
    cmp $set.1.sig $set.4.sig
  done
}

@test "several batches share the trees of one SLH-DSA key" {
  pqsign keygen -q --alg slh-dsa-sha2-128f -o fast
  records 8 >input
  pqsign sign -k fast.key --jsonl input --threads 4 --batch-size 2 -o signed
  exits 0 pqsign verify -p fast.pub --jsonl signed --threads 4 --batch-size 2
  said "verified 8 records"
}
