#!/usr/bin/env bats
# Keys as other vendors write them.
load helpers

# One DER element, in hex, from its tag and its content.
element() {
  local size=$((${#2} / 2))
  if ((size < 128)); then printf '%s%02x%s' "$1" $size "$2"; else printf '%s82%04x%s' "$1" $size "$2"; fi
}

# PKCS#8 for ML-DSA-65, whose privateKey has these octets.
private_key() { element 30 "020100$(element 30 0609608648016503040312)$(element 04 "$1")" | unhex; }

with_oid() { der_of "$1" | hex | sed "s/$2/$3/" | unhex; }

@test "a bare seed, a bare private key, and private and public together are read" {
  needs_vectors
  keys=$PQSIGN_VECTORS/keys/ML-DSA-65
  seed=$(der_of "$keys-seed.priv" | tail -c 32 | hex)
  private=$(der_of "$keys-expanded.priv" | tail -c 4032 | hex)
  public=$(der_of "$keys.pub" | tail -c 1952 | hex)
  for octets in "$seed" "$private" "$private$public" "$(element 04 "$private$public")"; do
    private_key "$octets" >theirs.der
    pqsign sign -k theirs.der a
    pqsign verify -p "$keys.pub" a
  done
  private_key "$private$(der_of k.pub | tail -c 1952 | hex)" >mixed.der
  exits_harmlessly 2 pqsign sign -k mixed.der b
}

@test "a key for HashML-DSA is named, and not called damaged" {
  for half in key pub; do with_oid k.$half 608648016503040312 608648016503040321 >prehash.$half; done
  exits_harmlessly 2 pqsign sign -k prehash.key a
  said HashML-DSA
  never_shown damaged
  exits 2 pqsign verify -p prehash.pub a
  said HashML-DSA
}

@test "Falcon's earlier OIDs are read" {
  for row in 512:0b:06 1024:0e:09; do
    IFS=: read -r set now earlier <<<"$row"
    pqsign keygen --alg "falcon-$set" -o "$set"
    for half in key pub; do with_oid "$set.$half" "06052bce0f03$now" "06052bce0f03$earlier" >earlier.$half; done
    exits 1 cmp -s earlier.pub <(der_of "$set.pub")
    pqsign sign -k earlier.key a
    pqsign verify -p earlier.pub a
    pqsign verify -p "$set.pub" a
  done
}

@test "a TRUSTED CERTIFICATE is a certificate" {
  pqsign keygen --alg ed25519 -o ed
  openssl req -x509 -key ed.key -subj /CN=release | openssl x509 -trustout -addtrust codeSigning -out trusted.pem
  grep -q "BEGIN TRUSTED" trusted.pem
  pqsign sign -k ed.key a --bundle out.json
  pqsign verify -p trusted.pem --bundle out.json
}

@test "--add keeps the fields that another tool put into the envelope" {
  pqsign keygen -o second
  pqsign sign -k k.key a --bundle - | jq '.note = {by: [1, "é"]} | .signatures[0].cert = "text"' >out.json
  pqsign sign -k second.key a --bundle out.json --add -p k.pub
  jq -e '.note == {by: [1, "é"]} and .signatures[0].cert == "text" and (.signatures | length) == 2' out.json
}
