#!/usr/bin/env bats
load helpers

@test "the published composite vectors verify, and their keys sign" {
  needs_vectors
  count=0
  while read -r vector; do
    for field in pkcs8 certificate message context signature pk; do jq -j ".$field" <<<"$vector" | unhex >"$field"; done
    pqsign verify -p certificate --context "$(cat context)" -s signature message
    exits 1 pqsign verify -p certificate --context other -s signature message
    pqsign pubkey -k pkcs8 | grep -v ^- | base64 -d | tail -c "$(wc -c <pk)" | cmp - pk
    pqsign sign -k pkcs8 --context "$(cat context)" message
    pqsign verify -p certificate --context "$(cat context)" message
    count=$((count + 1))
  done <"$PQSIGN_VECTORS/envelopes/composite.jsonl"
  same "$count" 4
}

@test "a composite signature fails with either half changed, removed or used alone" {
  pqsign keygen --alg ml-dsa-65-ed25519 -o c
  pqsign sign -k c.key a b
  head -c 3309 a.sig >mldsa-half
  tail -c 64 a.sig >ed25519-half
  cat mldsa-half ed25519-half | pqsign verify -p c.pub a -s -
  (cat mldsa-half && tail -c 64 b.sig) >other-ed25519
  (head -c 3309 b.sig && cat ed25519-half) >other-mldsa
  (cat mldsa-half && head -c 64 /dev/zero) >zero-ed25519
  for offset in 0 3308 3309 3372; do cp a.sig "flipped-$offset" && flip_byte "flipped-$offset" "$offset"; done
  for signature in *-half other-* zero-* flipped-*; do exits 1 pqsign verify -p c.pub a -s "$signature"; done

  # The ML-DSA half is a signature under its own key, but only on the composite's message, with its label.
  (grep -v ^- k.pub | base64 -d | head -c 22 && grep -v ^- c.pub | base64 -d | tail -c 1984 | head -c 1952) >half.pub
  exits 1 pqsign verify -p half.pub a -s mldsa-half
  label=COMPSIG-MLDSA65-Ed25519-SHA512
  (printf 'CompositeAlgorithmSignatures2025%s\0' $label && openssl dgst -sha512 -binary a) >framed
  pqsign verify -p half.pub framed -s mldsa-half --context $label
}

@test "a composite key works in each form, and counts as post-quantum" {
  pqsign keygen --alg ed25519 -o classic
  for alg in ml-dsa-44-ed25519 ml-dsa-65-ed25519; do
    pqsign keygen --alg $alg -o $alg
    pqsign sign -k $alg.key a --deterministic -o - --device cpu:portable | cmp - <(pqsign sign -k $alg.key - --deterministic <a)
    records 20 | pqsign sign -k $alg.key --jsonl - | pqsign verify -p $alg.pub --jsonl -
    pqsign sign -k $alg.key -k classic.key a b --bundle $alg.json
    pqsign verify -p $alg.pub -p classic.pub --threshold 2 --bundle $alg.json
    pqsign sign -k $alg.key a --base64
    same "$(pqsign inspect --json a.sig | jq -r .alg)" $alg
    exits_harmlessly 2 pqsign sign -k $alg.key a --prehash sha512
    said "needs no pre-hash"
  done
}

@test "each item of a batch is signed with its own composite key" {
  pqsign keygen --alg ml-dsa-44-ed25519 --count 5 -o many
  pqsign inspect --json many.pub | jq -c '{key_id, message: .key_id}' >records
  cat records records | pqsign sign -k many.key --jsonl - >signed
  jq -c 'del(.key_id)' signed | pqsign verify -p many.pub --jsonl - --json | jq -r .key_id | cmp - <(jq -r .message signed)
}
