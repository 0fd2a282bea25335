#!/usr/bin/env bats
# pqsign adds its signature to another's word only after checking that word.
load helpers

setup_bundle() {
  pqsign keygen -q -o second
  pqsign sign -k k.key a b --bundle out.json "$@"
}
add() { pqsign sign -k second.key --bundle out.json --add "$@"; }
edit() { jq -c "$@" out.json >edited && mv edited out.json; }

@test "--add needs a valid signature by a key that it is given" {
  setup_bundle
  exits_harmlessly 1 add --json
  said "give -p"
  never_shown '"ok"'
  exits_harmlessly 1 add -p k.pub --revoked k.pub
  exits_harmlessly 2 add -p k.pub --revoked second.pub
  add -p k.pub
  pqsign verify -p k.pub -p second.pub --threshold 2 --bundle out.json
}

@test "--add does not sign a statement that was changed" {
  setup_bundle --expires 1d --meta version=1
  exits_harmlessly 1 add -p k.pub --require version=2
  never_shown "no file"
  edit '.payload |= (@base64d | fromjson | del(.predicate.expires) | .predicateType = "urn:pqsign:release:v1" | tojson | @base64)'
  exits_harmlessly 1 add -p k.pub
}

@test "--add stops at a signature that names a trusted key and fails" {
  setup_bundle
  pqsign keygen -o third
  edit ".signatures += [{keyid: \"$(key_id third.pub)\", sig: .signatures[0].sig}]"
  exits_harmlessly 1 add -p k.pub -p third.pub
  said "claims to be by the key $(key_id third.pub)"
  add -p k.pub
}

@test "--add keeps a key's valid signature with all that lies beside it, and one under another context" {
  setup_bundle --context release
  edit '.signatures[0].note = "kept"'
  exits_harmlessly 1 add -k k.key
  first=$(jq -c '.signatures[0]' out.json)
  add -k k.key --context release
  same "$(jq -c '.signatures[0], (.signatures | length)' out.json)" "$first"$'\n'2
}

@test "a post-quantum key may join a classical one, unless -p demands a post-quantum signature" {
  pqsign keygen -o classic --alg ed25519
  pqsign keygen -o second
  pqsign sign -k classic.key a --bundle out.json
  exits_harmlessly 1 add -p classic.pub -p k.pub
  add -p classic.pub
}

@test "an expired bundle is neither made nor co-signed" {
  setup_bundle
  exits_harmlessly 2 pqsign sign -k k.key a --bundle out.json --expires "$(date -u +%F)"
  said "expired already"
  SOURCE_DATE_EPOCH=1000000000 exits_harmlessly 2 pqsign sign -k k.key a --bundle out.json --expires 90d
  jq -r .payload out.json | base64 -d |
    jq -cj '.predicateType = "urn:pqsign:release:v2" | .predicate.expires = "2001-01-01T00:00:00Z"' | as_envelope >out.json.new
  mv out.json.new out.json
  pqsign verify -p k.pub --bundle out.json --at 2000-01-01
  exits_harmlessly 1 add -p k.pub
  said "expired at 2001"
}
