#!/usr/bin/env bats
# Attestations as other programs write them.
load helpers

slsa=https://slsa.dev/provenance/v1
subject() { printf '{"name":"%s","digest":{"sha256":"%s"}}' "$1" "$(sha256sum <"${2:-$1}" | cut -c-64)"; }
statement() {
  printf '{"_type":"https://in-toto.io/Statement/v1","subject":[%s],"predicateType":"%s","predicate":{}}' "$1" "${2:-$slsa}"
}
check() { pqsign verify -p k.pub --bundle out.json --predicate-type $slsa "$@"; }

@test "subjects that are no files are counted as not checked" {
  commit='{"name":"git:head","digest":{"gitCommit":"1234"}}'
  statement "$commit,$(subject pkg:npm/a@1 a),$(subject "" a | jq -c 'del(.name)'),$(subject a)" | as_envelope >out.json
  exits 0 check --report report
  said "passed over 3 subjects"
  same "$(jq .not_checked report)" 3
  statement "$commit" | as_envelope >out.json
  exits 3 check
}

@test "a file that is listed with a weak digest alone is not passed over" {
  statement '{"name":"b","digest":{"sha1":"1234"}},'"$(subject a)" | as_envelope >out.json
  check a
  exits 2 check
  exits 3 check b
  exits 2 check --tree . --allow-extra
}

@test "a file that is listed twice must match every digest" {
  statement "$(subject a),$(subject ./a),$(subject b)" | as_envelope >out.json
  exits 0 check --json
  same "$(verdicts)" "a ok,b ok"
  for subjects in "$(subject a),$(subject a b)" "$(subject a b),$(subject a)" "$(subject a),$(subject a b),$(subject a)" \
    "$(subject a b | jq -c --arg hex "$(sha512sum <a | cut -c-128)" '.digest.sha512 = $hex')"; do
    statement "$subjects" | as_envelope >out.json
    exits 1 check
  done
}

@test "in-toto's other payload types are read, and no others" {
  statement "$(subject a)" | as_envelope application/vnd.in-toto.provenance+json >out.json
  check
  statement "$(subject a)" | as_envelope application/json >out.json
  exits 2 check
}

@test "a Sigstore bundle is read under the keys given, and is never rewritten" {
  statement "$(subject a)" | as_envelope | jq '{mediaType: "application/vnd.dev.sigstore.bundle.v0.3+json", dsseEnvelope: .}' >out.json
  check
  same "$(pqsign inspect --json out.json | jq -r .predicate_type)" $slsa
  pqsign keygen -o other
  exits 1 pqsign verify -p other.pub --bundle out.json --predicate-type $slsa
  exits_harmlessly 2 pqsign sign -k other.key -p k.pub --bundle out.json --predicate-type $slsa --add
  exits_harmlessly 2 pqsign sign -k k.key a --bundle out.json
  echo '{"messageSignature":{"signature":"AA=="}}' >out.json
  exits 2 check
  said "Sigstore"
}

@test "of several attestations in a file, each of the type that a trusted key signed is checked" {
  pqsign keygen -o other
  printf '%s\n' '{"a":"} {\"\\"}' >predicate
  pqsign sign -k other.key b --bundle strangers --predicate-type $slsa --predicate predicate
  statement "$(subject a b)" urn:x:other | as_envelope | jq '.note = "} {\"\\"' >other-type
  statement "$(subject a)" | as_envelope | tr -d '\n' >first
  statement "$(subject b)" | as_envelope >second
  cat other-type first strangers second >out.json
  exits 0 check --json
  same "$(verdicts)" "a ok,b ok"
  said "passed over 2 attestations"
  same "$(pqsign inspect --json out.json | wc -l)" 4
  exits 1 check -p other.pub --threshold 2
  exits_harmlessly 2 pqsign sign -k k.key --bundle out.json --predicate-type $slsa --add
  exits_harmlessly 2 pqsign sign -k k.key a --bundle out.json --predicate-type $slsa --predicate predicate
  cat other-type strangers >out.json
  exits 1 check
  { cat first && head -c 100 second; } >out.json
  exits 2 check
}

@test "a bundle replaces only one of its own type" {
  echo '{}' >predicate
  attest() { pqsign sign -k k.key a --bundle out.json --predicate predicate --predicate-type "$@"; }
  pqsign sign -k k.key a --bundle out.json
  pqsign sign -k k.key a --bundle out.json --expires 1d
  exits_harmlessly 2 attest $slsa
  attest $slsa --force
  attest $slsa
  exits_harmlessly 2 attest urn:x:other
  exits_harmlessly 2 pqsign sign -k k.key a --bundle out.json
  jq '.signatures = []' out.json >unsigned && mv unsigned out.json
  exits_harmlessly 2 attest $slsa
}

@test "a predicate may nest to its limit, and is no whole Statement" {
  attest() { pqsign sign -k k.key a --bundle out.json --predicate predicate --predicate-type $slsa; }
  nested() { printf '{"a":%.0s' $(seq "$1") && printf 1 && printf '}%.0s' $(seq "$1"); }
  nested 1000 >predicate
  attest
  check
  nested 1001 >predicate
  exits_harmlessly 2 attest
  statement "$(subject a)" >predicate
  exits_harmlessly 2 attest
  said "jq .predicate"
}

@test "of several attestations, a damaged one by a trusted key fails, and each file is its own signer's" {
  pqsign keygen -o other
  pqsign sign -k k.key a --bundle first --meta v=1
  pqsign sign -k other.key b --bundle second --meta v=2
  cat first second >out.json
  both() { pqsign verify -p k.pub -p other.pub --bundle out.json "$@"; }
  exits 0 both --json
  same "$(jq -r '.path + " " + .key_file' <<<"$output" | paste -sd,)" "a k.pub,b other.pub"
  exits 1 both --require v=1 a b
  never_shown extra
  jq -c '.payload |= .[0:-40]' second | cat first - >out.json
  exits 1 both
}

@test "a manifest's key_id and context are held to a bundle or a checksum list too" {
  pqsign keygen -o other
  pqsign sign -k k.key a --bundle out.json
  sha256sum a >SUMS && pqsign sign -k k.key SUMS
  for details in "\"key_id\":\"$(key_id other.pub)\"" '"context":"prod"'; do
    echo "{\"path\":\"a\",$details}" >manifest
    exits 2 pqsign verify -p k.pub -p other.pub --batch manifest --bundle out.json
    exits 2 pqsign verify -p k.pub -p other.pub --batch manifest --sums SUMS
    exits_harmlessly 2 pqsign sign -k k.key --batch manifest --bundle out.json
  done
  echo "{\"path\":\"a\",\"key_id\":\"$(key_id k.pub)\",\"context\":\"prod\"}" >manifest
  pqsign sign -k k.key --batch manifest --bundle out.json --context prod
  pqsign verify -p k.pub --batch manifest --bundle out.json --context prod
}
