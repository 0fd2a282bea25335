#!/usr/bin/env bats
load helpers

@test "OpenSSL reads our keys and verifies our signatures" {
  needs_openssl
  for set in 44 65 87; do
    pqsign keygen --alg "ml-dsa-$set" -o "$set"
    "$OPENSSL" pkey -in "$set.key" -pubout | cmp - "$set.pub"
    pqsign sign -k "$set.key" a
    "$OPENSSL" pkeyutl -verify -pubin -inkey "$set.pub" -in a -sigfile a.sig
    exits 1 "$OPENSSL" pkeyutl -verify -pubin -inkey "$set.pub" -in b -sigfile a.sig
    pqsign sign -k "$set.key" a --context release --deterministic
    "$OPENSSL" pkeyutl -sign -inkey "$set.key" -in a -pkeyopt context-string:release -pkeyopt deterministic:1 | cmp - a.sig
  done
}

@test "we read OpenSSL's keys, in each form, and verify its signatures" {
  needs_openssl
  for set in 44 65 87; do
    for form in seed-only priv-only seed-priv; do
      for encoding in PEM DER; do
        "$OPENSSL" genpkey -algorithm "ML-DSA-$set" -provparam "ml-dsa.output_formats=$form" -outform "$encoding" -out theirs.key
        "$OPENSSL" pkey -in theirs.key -pubout -outform "$encoding" -out theirs.pub
        "$OPENSSL" pkeyutl -sign -inkey theirs.key -in a -out a.sig
        pqsign sign -k theirs.key b
        pqsign verify -p theirs.pub a b
      done
    done
  done
}

@test "HashML-DSA signs the message that FIPS 204 describes" {
  needs_openssl
  pqsign sign -k k.key a --prehash sha512
  (printf '\x01\x00\x06\x09\x60\x86\x48\x01\x65\x03\x04\x02\x03' && "$OPENSSL" dgst -sha512 -binary a) >formatted
  "$OPENSSL" pkeyutl -verify -pubin -inkey k.pub -in formatted -sigfile a.sig -pkeyopt message-encoding:0
}

@test "encrypted keys pass both ways" {
  needs_openssl
  export PASS=sesame
  pqsign keygen -o ours --passphrase env:PASS
  "$OPENSSL" pkey -in ours.key -passin env:PASS -pubout | cmp - ours.pub
  for scheme in -v2=aes-256-cbc -scrypt; do
    "$OPENSSL" pkcs8 -topk8 "$scheme" -in k.key -passout env:PASS -out theirs.key
    pqsign pubkey -k theirs.key --passphrase env:PASS | cmp - k.pub
  done
}

@test "the example checks a bundle with jq, coreutils and OpenSSL alone" {
  needs_openssl
  export OPENSSL
  make_tree
  echo x >$'dist/back\\slash\nnewline'
  pqsign keygen -o other
  pqsign sign -k k.key --tree dist --bundle out.json
  "$REPO/examples/verify-with-openssl.sh" k.pub out.json dist
  exits 1 "$REPO/examples/verify-with-openssl.sh" other.pub out.json dist
  echo changed >dist/app
  exits 1 "$REPO/examples/verify-with-openssl.sh" k.pub out.json dist
}

@test "securesystemslib accepts our Ed25519 signature, and we accept the one that it adds" {
  "${PYTHON:=python3}" -c 'import securesystemslib.dsse' || lacking "securesystemslib in \$PYTHON"
  pqsign keygen --alg ed25519 -o ours
  pqsign keygen --alg ed25519 -o theirs
  pqsign sign -k k.key -k ours.key a b --bundle out.json
  "$PYTHON" "$BATS_TEST_DIRNAME/dsse_peer.py" out.json ours.pub "$(key_id ours.pub)" theirs.key >added.json
  pqsign verify -p . --bundle added.json --threshold 3
  exits 1 "$PYTHON" "$BATS_TEST_DIRNAME/dsse_peer.py" out.json theirs.pub "$(key_id ours.pub)" theirs.key
}
