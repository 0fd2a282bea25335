#!/usr/bin/env bats
load helpers

slh_key() { pqsign keygen -q --alg "slh-dsa-${1:-sha2-128f}" -o "${2:-s}"; }

@test "keys and signatures of all twelve sets pass both ways with OpenSSL" {
  unless_sanitized "the s sets take minutes"
  needs_openssl
  for set in {sha2,shake}-{128,192,256}{s,f}; do
    family=${set%-*}
    slh_key "$set" "$set"
    "$OPENSSL" pkey -in "$set.key" | cmp - "$set.key"
    "$OPENSSL" pkey -in "$set.key" -pubout | cmp - "$set.pub"
    pqsign sign -k "$set.key" a
    "$OPENSSL" pkeyutl -verify -pubin -inkey "$set.pub" -in a -sigfile a.sig
    exits 1 "$OPENSSL" pkeyutl -verify -pubin -inkey "$set.pub" -in b -sigfile a.sig

    "$OPENSSL" genpkey -algorithm "SLH-DSA-${family^^}-${set#*-}" -out theirs.key -outpubkey theirs.pub
    "$OPENSSL" pkeyutl -sign -inkey theirs.key -in b -out b.sig
    pqsign pubkey -k theirs.key | cmp - theirs.pub
    pqsign verify -p theirs.pub b
    same "$(pqsign inspect --json theirs.pub | jq -r .alg)" "slh-dsa-$set"
  done
}

@test "a deterministic signature is OpenSSL's, with a context or a pre-hash, from a file, a pipe or a record" {
  needs_openssl
  head -c 300000 /dev/urandom >large
  for set in sha2-128f sha2-192f shake-128f; do
    slh_key "$set" "$set"
    ours() { pqsign sign -k "$set.key" --deterministic "$@"; }
    theirs() { "$OPENSSL" pkeyutl -sign -inkey "$set.key" -pkeyopt deterministic:1 "$@"; }
    ours large --context release
    theirs -in large -pkeyopt context-string:release | cmp - large.sig
    ours - --context release < <(cat large) | cmp - large.sig
    pqsign verify -p "$set.pub" --context release -s large.sig - < <(cat large)
    exits 1 pqsign verify -p "$set.pub" large

    ours large --prehash sha512
    (printf '\x01\x00\x06\x09\x60\x86\x48\x01\x65\x03\x04\x02\x03' && "$OPENSSL" dgst -sha512 -binary large) >formatted
    theirs -in formatted -pkeyopt message-encoding:0 | cmp - large.sig

    printf alpha >message
    ours --lines a | jq -r .signature | base64 -d | cmp - <(theirs -in message)
  done
}

@test "signatures are hedged unless asked otherwise" {
  slh_key
  cp a c
  pqsign sign -k s.key a c
  exits 1 cmp a.sig c.sig
  printf 'same\nsame\n' | pqsign sign -k s.key --lines - >sigs
  same "$(jq -r '.signature[:20]' sigs | sort -u | wc -l)" 2
}

@test "the largest signatures fit every form" {
  slh_key sha2-256f
  pqsign sign -k s.key a
  same "$(wc -c <a.sig)" 49856
  pqsign sign -k s.key --base64 b
  pqsign verify -p s.pub a b
  base64 a.sig | utf16 >text.sig
  pqsign verify -p s.pub -s text.sig a
  for signature in a.sig b.sig text.sig; do
    same "$(pqsign inspect --json $signature | jq -r .alg)" "slh-dsa-sha2-256f or slh-dsa-shake-256f"
  done
  pqsign sign -k s.key --base64 b # it knows the older one for a signature

  pqsign sign -k s.key a b --signatures list
  pqsign verify -p s.pub a b --signatures list
  records 2 | pqsign sign -k s.key --jsonl - | pqsign verify -p s.pub --jsonl -
  pqsign sign -k s.key --lines a -o lines
  pqsign verify -p s.pub --lines a --signatures lines
  pqsign sign -k s.key -k k.key a b --bundle bundle
  pqsign verify -p . --bundle bundle --threshold 2
  pqsign sign -k s.key -k k.key --lines a --seal seal
  pqsign verify -p . --lines a --seal seal --threshold 2
  pqsign prove --lines a --seal seal --line 1 >proof
  pqsign verify -p s.pub --proof proof
}

@test "a record of the greatest length verifies with the largest signature" {
  unless_sanitized "64 MiB take long"
  slh_key sha2-256f
  (printf '{"message":"' && head -c $((64 * 1024 * 1024 - 14)) /dev/zero | tr '\0' x && echo '"}') >in
  pqsign sign -k s.key --jsonl in -o out
  pqsign verify -p s.pub --jsonl out
}

@test "a pipe's copy goes to TMPDIR, and does not stay there" {
  slh_key
  mkdir spool
  TMPDIR=spool pqsign sign -k s.key - -o a.sig < <(cat a)
  pqsign verify -p s.pub a
  same "$(ls -A spool)" ""
  TMPDIR=absent exits_harmlessly 2 pqsign sign -k s.key - -o b.sig < <(cat b)
  said "temporary copy"
  TMPDIR=absent pqsign sign -k s.key --prehash sha256 - -o b.sig < <(cat b)
  TMPDIR=absent pqsign verify -p s.pub --prehash sha256 -s b.sig - < <(cat b)
  TMPDIR='' pqsign sign -k s.key - -o c.sig < <(cat b)
  pqsign verify -p s.pub -s c.sig b
}

@test "a file that is redirected needs no copy, and is read from where its reader stands" {
  slh_key
  export TMPDIR=absent
  cat a b >both
  pqsign sign -k s.key - -o both.sig <both
  { read -r _ && pqsign sign -k s.key - -o b.sig; } <both
  pqsign verify -p s.pub both b
  pqsign sign -k k.key a b --signatures list
  pqsign verify -p k.pub a b --signatures - <list
}

@test "a file that changes between the two passes is not signed" {
  slh_key
  touch -d yesterday a
  WHEN_READ=a THEN='echo ALPHA >a' exits 2 faulty pqsign sign -k s.key a b
  said "changed"
  [ ! -e a.sig ]
  pqsign verify -p s.pub b
}

@test "a damaged key, a weak pre-hash and an external mu are refused" {
  slh_key sha2-192f
  for from_end in 96 48 1; do # SK.seed, PK.seed and PK.root
    der_of s.key >bad.key
    flip_byte bad.key $(($(wc -c <bad.key) - from_end))
    exits_harmlessly 2 pqsign sign -k bad.key a
    said "do not fit together"
  done
  exits_harmlessly 2 pqsign sign -k s.key --prehash sha256 a
  records 1 >in
  exits_harmlessly 2 pqsign sign -k s.key --external-mu --jsonl in
  said "SLH-DSA has no mu"
}

@test "neither half of the secret is left in memory, nor HMAC's padded key" {
  unless_sanitized "sanitizers have their own memory"
  (records 3 && printf '{"message":"%03000d"}\n' 0) >in
  for set in sha2-128f shake-128f; do
    slh_key $set $set
    key=$(der_of $set.key | tail -c 64 | hex)
    secrets=("${key:0:32}" "${key:32:32}")
    for pad in 0x36363636 0x5c5c5c5c; do
      secrets+=("$(for at in 32 40 48 56; do printf %08x $((0x${key:at:8} ^ pad)); done)")
    done
    for secret in "${secrets[@]}"; do
      FIND_AT_EXIT=$secret exits 0 faulty pqsign sign -k $set.key --threads 3 a
      FIND_AT_EXIT=$secret exits 2 faulty pqsign sign -k $set.key --jsonl in -o /dev/full
    done
    FIND_AT_EXIT=${secrets[0]} exits 0 faulty pqsign sign -k $set.key --device cpu:portable a
  done
}
