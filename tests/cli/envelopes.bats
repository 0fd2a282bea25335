#!/usr/bin/env bats
# What concerns several formats at once, and attestations.
load helpers

slsa=https://slsa.dev/provenance/v1

@test "each verifier in the manual's table accepts what pqsign wrote for it" {
  needs_openssl
  "${PYTHON:=python3}" -c 'import jwcrypto' || lacking "jwcrypto in \$PYTHON"
  "${SSH_KEYGEN:=ssh-keygen}" -q -t mldsa44-ed25519 -N '' -f id || lacking "OpenSSH 10.5 or later in \$SSH_KEYGEN"
  cp a app.tgz
  # shellcheck disable=SC2016 # Markdown's backticks
  sed -n '/^```bash$/,/^```$/{/^```/!p}' "$REPO/man/pqsign-envelopes.7.md" |
    sed "s|^openssl|$OPENSSL|; s|^ssh-keygen|$SSH_KEYGEN|; s|^python3|$PYTHON|" >script
  exits 0 bash -euo pipefail script
  printed "Signature Verified Successfully"
  said "CMS Verification successful"
  printed 'Good "file" signature'
  said "the predicate was not checked"
}

@test "a signature in another format is a near miss that names its own" {
  cp "$REPO"/tests/fixtures/envelopes/* .
  declare -A signatures=([raw]=composite.sig [cms]=message.p7s [ssh]=message.sig [jws]=tokens)
  for asked in raw cms ssh; do
    for found in "${!signatures[@]}"; do
      [[ $asked != "$found" ]] || continue
      exits 1 pqsign verify -p 44-ed25519.pub message --format $asked -s "${signatures[$found]}"
      said "--format $found"
    done
  done
  pqsign sign -k 44-ed25519.key a --format ssh --namespace git # its base64 has no padding
  exits 1 pqsign verify -p k.pub a
  said "--format ssh"
  exits 3 pqsign verify -p k.pub a --format cms
  said "--format ssh"
  rm message.sig
  exits 3 pqsign verify -p 65.pub message
  said "--format cms"

  exits 2 pqsign verify -p 65.pub --jsonl tokens
  said "--format jws"
  exits 2 pqsign verify -p 65.pub --lines tokens
  said "--format jws"
  exits 2 pqsign verify -p 65.pub --lines message --signatures tokens
  said "--format jws"
  records 1 | pqsign sign -k k.key --jsonl - >signed
  exits 1 pqsign verify -p k.pub --format jws --lines signed
  said "--format raw"
}

@test "a bundle carries another predicate, byte for byte, and verifies only as that type" {
  predicate='{"z": 1.50, "a": {"é": "\u00e9"}, "meta": 7}'
  utf16 <<<"$predicate" >predicate.json
  pqsign sign -k k.key a b --bundle out.json --predicate-type $slsa --predicate predicate.json
  statement=$(jq -r .payload out.json | base64 -d)
  [[ $statement == *"\"predicateType\":\"$slsa\",\"predicate\":$predicate}" ]]
  pqsign verify -p k.pub --bundle out.json --predicate-type $slsa
  exits 2 pqsign verify -p k.pub --bundle out.json
  said --predicate-type
  exits 2 pqsign verify -p k.pub --bundle out.json --predicate-type https://spdx.dev/Document
  pqsign sign -k k.key a --bundle own.json
  exits 2 pqsign verify -p k.pub --bundle own.json --predicate-type $slsa

  pqsign keygen -o second
  exits_harmlessly 2 pqsign sign -k second.key --bundle out.json --add -p k.pub
  pqsign sign -k second.key --bundle out.json --add -p k.pub --predicate-type $slsa
  pqsign verify -p k.pub -p second.pub --threshold 2 --bundle out.json --predicate-type $slsa
  echo changed >>b
  exits 1 pqsign verify -p k.pub --bundle out.json --predicate-type $slsa
}

@test "a predicate must be one JSON object, of a type that is not ours, with none of our own options" {
  attest() { pqsign sign -k k.key a --bundle out.json "$@"; }
  for text in '[]' '{} {}' '{"a":1},"subject":[]' '{' '' "{\"a\":$(printf '[%.0s' {1..1000})$(printf ']%.0s' {1..1000})}"; do
    echo "$text" >predicate.json
    exits_harmlessly 2 attest --predicate-type $slsa --predicate predicate.json
    said predicate.json
  done
  echo '{}' >predicate.json
  exits_harmlessly 2 attest --predicate predicate.json
  exits_harmlessly 2 attest --predicate-type $slsa
  for options in --meta=a=b --expires=90d --report=predicate.json; do
    exits_harmlessly 2 attest --predicate-type $slsa --predicate predicate.json --force $options
  done
  for type in urn:pqsign:release:v1 urn:pqsign:release:v2 "no uri"; do
    exits_harmlessly 2 attest --predicate-type "$type" --predicate predicate.json
  done
  attest --predicate-type $slsa --predicate predicate.json
  exits 2 pqsign verify -p k.pub --bundle out.json --predicate-type $slsa --require=a=b
  pqsign sign -k k.key a --bundle own.json
  exits 2 pqsign verify -p k.pub --bundle own.json --predicate-type urn:pqsign:release:v1
}

@test "inspect describes any DSSE envelope" {
  envelope() { jq -n --arg type "$1" --arg payload "$2" '{payloadType: $type, payload: $payload | @base64, signatures: [{sig: "AAAA"}]}'; }
  envelope text/plain hello >plain.json
  same "$(pqsign inspect --json plain.json | jq -c '[.type, .payload_type, .payload_bytes, .signatures[0].alg]')" \
    '["dsse envelope","text/plain",5,"unknown"]'
  envelope application/vnd.in-toto+json \
    '{"_type":"https://in-toto.io/Statement/v0.1","predicateType":"urn:x:y","subject":[{"digest":{"gitCommit":"ab"}}]}' >git.json
  same "$(pqsign inspect --json git.json | jq -c '[.type, .predicate_type, .subjects]')" \
    '["attestation","urn:x:y",[{"name":"","gitCommit":"ab"}]]'
}
