#!/usr/bin/env bats
load helpers

needs_jwcrypto() { "${PYTHON:=python3}" -c 'import jwcrypto' || lacking "jwcrypto in \$PYTHON"; }
peer() { "$PYTHON" "$BATS_TEST_DIRNAME/jws_peer.py" "$@"; }

sign() { pqsign sign --format jws -k k.key --lines "$@"; }
verify() { pqsign verify --format jws -p k.pub --lines "$@"; }
base64url() { basenc --base64url -w0 | tr -d =; }

# A token with this header, which k.key has truly signed.
token_with() {
  local text
  text=$(printf %s "$1" | base64url).$(printf payload | base64url)
  echo "$text.$(printf %s "$text" | pqsign sign -q -k k.key - | base64url)"
}

@test "jwcrypto and pqsign verify each other's tokens, and use each other's keys" {
  needs_jwcrypto
  (printf 'one\ntwo \xff\xfe>?\r\n' && seq -s ' ' 2000) >payloads
  for set in 44 65 87; do
    peer keygen ML-DSA-$set theirs
    peer sign theirs.key <payloads | pqsign verify --format jws -p theirs.pub --lines -
    pqsign sign --format jws -k theirs.key --lines payloads --header typ=JOSE -o tokens --force
    pqsign pubkey -k theirs.key --format jwk >ours.jwk
    peer verify ours.jwk <tokens | cmp - payloads
  done
  same "$(pqsign inspect --json tokens | jq -c '[.type, .lines, .header]')" \
    "[\"jws tokens\",3,{\"alg\":\"ML-DSA-87\",\"kid\":\"$(peer thumbprint theirs.pub)\",\"typ\":\"JOSE\"}]"
  sed 's/\.b25l\./.dHdv./' tokens >changed
  exits 1 peer verify ours.jwk <changed
  said "does not match"
  exits 1 pqsign verify --format jws -p theirs.pub --lines changed
  same "$output" "line 1: the signature does not match"
}

@test "the vectors of RFC 9964 verify, and are made again" {
  needs_vectors
  count=0
  while read -r vector; do
    jq .jwk <<<"$vector" >private.jwk
    jq 'del(.priv)' private.jwk >public.jwk
    jq -r .jws <<<"$vector" >token
    exits 0 pqsign verify --format jws -p public.jwk --lines token
    said "no claim was checked"
    same "$(pqsign pubkey -k private.jwk --format jwk | jq -S .)" "$(jq -S . public.jwk)"
    echo "It’s a dangerous business, Frodo, going out your door." |
      pqsign sign --format jws -k private.jwk --deterministic --lines - | cmp - token
    count=$((count + 1))
  done <"$PQSIGN_VECTORS/envelopes/jws.jsonl"
  same "$count" 2
}

@test "a key that a token brings or points to is ignored" {
  pqsign keygen -o other
  for member in '"x5c":[]' '"jku":"keys"' '"x5u":"keys"' "\"jwk\":$(pqsign pubkey -k k.key --format jwk)"; do
    token_with "{\"alg\":\"ML-DSA-65\",$member}" >token
    verify token
    exits 1 pqsign verify --format jws -p other.pub --lines token
  done
}

@test "a token cannot choose how it is verified, even one that a trusted key signed" {
  token_with ' {"typ": "JWT", "alg": "ML-DSA-65", "other": [1]}' | verify -
  while read -r header reason; do
    token_with "$header" >token
    exits 1 verify token
    printed "$reason"
  done <<EOF
{"alg":"none"} it is not signed
{"alg":"HS256"} no trusted key has
{"alg":"ml-dsa-65"} no trusted key has
{"alg":"ML-DSA-44"} but the key is ml-dsa-65
{"kid":"x"} no 'alg'
{"alg":["ML-DSA-65"]} no string
{"alg":"none","alg":"ML-DSA-65"} twice
{"alg":"ML-DSA-65","crit":["exp"]} 'crit'
{"alg":"ML-DSA-65","b64":false} 'b64'
{"alg":"ML-DSA-65","x":"$(printf %017000d 0)"} limit of 16 KiB
[] not a JSON object
EOF
}

@test "a token has one spelling, though its file may have been saved in any way" {
  pqsign keygen --alg ml-dsa-44 -o 44
  (echo && cat a) | pqsign sign --format jws -k 44.key --lines - >tokens
  (cat tokens && echo) | utf16 | pqsign verify --format jws -p 44.pub --lines -
  for change in 's/$/=/' 's/$/./' 's/.$//' 's/[^.]*$//' 's/\./. /' 'y/-_/+\//' 's/.$/B/'; do
    sed "$change" tokens >changed
    exits 1 pqsign verify --format jws -p 44.pub --lines changed
    said "verified 0 of 2"
  done
  exits 3 verify /dev/null
}

@test "a kid is only a hint" {
  pqsign keygen --count 3 -o others
  pqsign keygen --alg falcon-512 -o unneeded
  pqsign pubkey -k others.key -k k.key --format jwk | jq '.keys += [{kty: "RSA", n: "AQAB", e: "AQAB"}]' >set.json
  for kid in $(jq -r '.keys[].kid' set.json); do token_with "{\"alg\":\"ML-DSA-65\",\"kid\":\"$kid\"}"; done >tokens
  sign a | sed 's/\.YWxwaGE\./.YWxlcGg./' >>tokens
  sign b >>tokens
  exits 1 pqsign verify --format jws -p set.json -p unneeded.pub --lines tokens --json --batch-size 2
  id=$(key_id k.pub)
  same "$(jq -r '.key_id // .status' <<<"$output" | xargs)" "$id $id $id $id $id invalid $id"
  exits 1 pqsign verify --format jws -p others.pub --lines tokens
  said "verified 0 of 7"
}

@test "a JWK that cannot be used is refused, and no message quotes it" {
  needs_vectors
  head -n 1 "$PQSIGN_VECTORS/envelopes/jws.jsonl" | jq .jwk >good
  while read -r change reason; do
    jq "$change" good >bad
    exits_harmlessly 2 pqsign sign -k bad a
    said "$reason"
    never_shown "$(jq -r .priv good)"
  done <<'EOF'
.priv|="B"+.[1:] does not match
.pub|=.[4:] damaged
del(.alg) damaged
.priv=1 damaged
.use="enc" not for signatures
.key_ops=["deriveKey"] not for signatures
.kty="OKP" JWK for OKP
{keys:[.kty="EC"]} JWK for EC
EOF
  exits 2 pqsign verify -p good a
  said "private key"
}

@test "tokens replace only tokens, and JWS refuses what it cannot give" {
  sign a -o tokens
  sign b -o tokens
  exits_harmlessly 2 sign a -o b
  exits_harmlessly 2 pqsign sign -k k.key --lines a -o tokens
  for options in --context=x --prehash=sha512 --signatures=out --header={alg=none,kid=x,crit=x,jwk=x}; do
    exits_harmlessly 2 sign a "$options"
  done
  exits_harmlessly 2 sign a --header x=1 --header x=2
  exits_harmlessly 2 pqsign sign -k k.key --lines a --header typ=JWT
  exits_harmlessly 2 pqsign sign --format jws -k k.key a
  exits_harmlessly 2 pqsign sign --format jws -k k.key --jsonl a
  pqsign keygen --alg ml-dsa-44-ed25519 -o composite
  exits_harmlessly 2 pqsign sign --format jws -k composite.key --lines a
  exits 2 pqsign verify --format jws -p composite.pub --lines tokens
  exits 2 pqsign pubkey -k composite.key --format jwk
}

@test "the longest payload makes a token that verifies, and a longer one fails alone" {
  unless_sanitized "it hashes 64 MiB several times"
  (head -c 48M /dev/zero && echo && head -c $((48 * 1024 * 1024 + 1)) /dev/zero && echo && cat a) >payloads
  exits 2 sign payloads -o tokens
  said "limit of 48 MiB"
  exits 2 verify tokens --json
  same "$(jq -r .status <<<"$output" | xargs)" "ok error ok"
}

@test "tokens whose lines end in CR alone are named as such" {
  seq 3 | pqsign sign -q -k k.key --format jws --lines - | tr '\n' '\r' >tokens
  exits 1 pqsign verify -p k.pub --format jws --lines tokens
  printed "carriage return"
}
