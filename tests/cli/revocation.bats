#!/usr/bin/env bats
# Trust that ends: revoked keys, and bundles that expire.
load helpers

revoked_everywhere() {
  exits 1 pqsign verify "$@" --json
  jq -se 'length > 0 and all(.status == "invalid" and (.reason | contains("revoked")))' <<<"$output" >/dev/null ||
    fail "not all are revoked, from: $*" "$output"
}

payload() { jq -r .payload "$1" | base64 -d; }

@test "a revoked key counts for nothing in any form of signature, however it is also trusted" {
  pqsign keygen -q -o new --alg ml-dsa-44
  key_id k.pub >ids
  sha256sum a b >sums
  pqsign sign -q -k k.key a b sums
  pqsign sign -q -k k.key a b --signatures list
  pqsign sign -q -k k.key a b --bundle bundle
  pqsign sign -q -k k.key --lines a -o lines
  pqsign sign -q -k k.key --lines a --seal seal
  pqsign prove --lines a --seal seal --line 1 >proof
  pqsign sign -q -k k.key --format jws --lines a -o tokens
  records 2 | pqsign sign -q -k k.key --jsonl - >signed
  jq -c 'del(.key_id)' signed >unnamed
  jq '.signatures[0].keyid = ""' bundle >unnamed-bundle
  for form in "a b" "a -s a.sig" "a b --signatures list" "--bundle bundle" "--bundle unnamed-bundle" "--sums sums" \
    "--lines a --signatures lines" "--jsonl signed" "--jsonl unnamed" "--lines a --seal seal" "--proof proof" "--format jws --lines tokens"; do
    read -ra form <<<"$form"
    exits 0 pqsign verify -p k.pub --revoked new.pub "${form[@]}"
    revoked_everywhere -p k.pub --revoked k.pub "${form[@]}"
    revoked_everywhere -p . --revoked ids "${form[@]}"
    revoked_everywhere -p new.pub --revoked k.pub "${form[@]}"
  done
  pqsign keygen -q -o composite --alg ml-dsa-44-ed25519
  pqsign sign -q -k composite.key --format ssh a -o ssh.sig
  pqsign pubkey -k composite.key --format ssh >composite.ssh
  revoked_everywhere -p composite.pub --revoked composite.ssh --format ssh a -s ssh.sig
  revoked_everywhere -p new.pub --revoked ids --bundle bundle
  revoked_everywhere -p new.pub --revoked ids --jsonl signed

  jq -c --arg key "$(grep -v ^- k.pub | tr -d '\n')" '.public_key_base64 = $key' unnamed >own
  exits 0 pqsign verify --keys-from-records --jsonl own --revoked new.pub
  exits 1 pqsign verify --keys-from-records --jsonl own --revoked ids
  printed "line 2: it is signed by the key $(key_id k.pub), which is revoked in ids"
}

@test "a forgery is not blamed on a revoked key" {
  pqsign keygen -q -o old
  pqsign sign -q -k k.key a
  echo more >>a
  exits 1 pqsign verify -p k.pub --revoked old.pub a
  same "$output" "a: the signature does not match"
}

@test "a revoked key meets no threshold and no requirement, and the others still count" {
  pqsign keygen -q -o new
  pqsign keygen -q -o classic --alg ed25519
  pqsign sign -q -k k.key -k new.key -k classic.key a b --bundle bundle
  exits 0 pqsign verify -p . --revoked k.pub --bundle bundle --threshold 2 --json
  never_shown "$(key_id k.pub)"
  revoked_everywhere -p . --revoked k.pub --bundle bundle --threshold 3
  revoked_everywhere -p . --revoked k.pub --bundle bundle --require-key k.pub
  # Revoking the last post-quantum key does not leave Ed25519 enough.
  revoked_everywhere -p . --revoked k.pub --revoked new.pub --bundle bundle
  printed "post-quantum"
}

@test "every key, certificate and id in a revocation list is read, however the list was saved" {
  pqsign keygen -q -o other
  pqsign keygen -q -o ed --alg ed25519
  pqsign keygen -q -o ca --alg ed25519
  for name in ed ca; do openssl req -x509 -key $name.key -subj /CN=$name -out $name.crt; done
  pqsign sign -q -k ed.key a --bundle bundle
  id=$(key_id ed.pub)
  mkdir -p lists/{hidden,nested/2026}
  cat ca.crt ed.crt >lists/chain
  cat other.pub ed.pub >lists/keys
  cp ed.key lists/private
  openssl pkey -pubin -in ed.pub -outform DER -out lists/der
  base64 ed.pub >lists/wrapped
  { echo "# lost in May" && cat other.pub && printf '\n  %s  # the laptop' "${id^^}"; } >lists/mixed
  printf '%s\n' "$(key_id other.pub)" "$id" | utf16 >lists/utf16
  printf '\xef\xbb\xbf# old\r%s\r' "$id" >lists/cr
  { cat other.pub && echo "$id"; } | sed 's/$/\\n/' | tr -d '\n' >lists/escaped
  echo "$id" | tee lists/hidden/.txt >lists/nested/2026/may
  for list in lists/*; do revoked_everywhere -p ed.pub --bundle bundle --revoked "$list"; done
  LIST=$id revoked_everywhere -p ed.pub --bundle bundle --revoked env:LIST
  echo "# none yet" >none
  exits 0 pqsign verify -p ed.pub --bundle bundle --revoked none
  said "none revokes no key"
}

@test "a revocation list with anything that cannot be read is an error" {
  pqsign keygen -q -o other
  pqsign sign -q -k k.key a
  id=$(key_id k.pub)
  for line in "${id:1}" "${id}0" "$id $id" "sha256:$id" "$id $(tr -d '\n' <other.pub)" "$(head -n 5 k.pub)"; do
    { cat other.pub && echo "$line"; } >list
    exits 2 pqsign verify -p k.pub a --revoked list
    said "list: line $(($(wc -l <other.pub) + 1)): "
  done
  mkdir revoked
  cp other.pub revoked
  echo "see the wiki" >revoked/README
  exits 2 pqsign verify -p k.pub a --revoked revoked
  said "revoked/README: line 1: it is not a key"
  ln -sf nowhere revoked/README
  exits 2 pqsign verify -p k.pub a --revoked revoked
  exits 2 pqsign verify -p k.pub a --revoked absent
  exits_harmlessly 2 pqsign verify -p k.pub a --revoked other.pub --report other.pub --force
}

@test "results and inspect name a key's file beside its id" {
  mkdir trusted
  pqsign keygen -q -o trusted/other
  cp k.pub trusted/release.pub
  same "$(pqsign sign -k k.key a --json | jq -r .key_file)" k.key
  pqsign sign -q -k k.key a --bundle bundle
  same "$(pqsign verify -p trusted a --json | jq -r .key_file)" trusted/release.pub
  same "$(pqsign verify -p trusted --bundle bundle --json | jq -r .key_file)" trusted/release.pub
  same "$(pqsign inspect --json k.pub | jq -r .file)" k.pub
  same "$(pqsign inspect --json -p trusted bundle | jq -r '.signatures[0].key_file')" trusted/release.pub
}

@test "a bundle fails from the moment that it expires, with its date" {
  pqsign sign -q -k k.key a b --bundle bundle --expires 2999-06-01T12:00:00+02:00
  payload bundle | jq -e '.predicateType == "urn:pqsign:release:v2" and .predicate.expires == "2999-06-01T10:00:00Z"'
  same "$(pqsign inspect --json bundle | jq -r .expires)" 2999-06-01T10:00:00Z
  exits 0 pqsign verify -p k.pub --bundle bundle
  exits 0 pqsign verify -p k.pub --bundle bundle --at 2999-06-01T09:59:59.9Z
  exits 1 pqsign verify -p k.pub --bundle bundle --at 2999-06-01T10:00:00Z
  same "$output" "bundle: it expired at 2999-06-01T10:00:00Z"
  exits 1 pqsign verify -p k.pub --bundle bundle --at 2999-06-02 --json --report report.json
  jq -se 'all(.status == "invalid")' <<<"$output"
  jq -e '.items.ok == 0' report.json

  pqsign keygen -q -o second
  pqsign sign -q -k second.key a b --bundle bundle --add -p k.pub
  exits 1 pqsign verify -p second.pub --bundle bundle --at 3000-01-01
}

@test "a span counts from the bundle's creation, and for verify from now" {
  exits 0 env SOURCE_DATE_EPOCH=32503680000 pqsign sign -k k.key a --bundle bundle --expires 90d
  said "expires at 3000-04-01T00:00:00Z"
  exits 1 pqsign verify -p k.pub --bundle bundle --at 3000-04-01
  exits 0 pqsign verify -p k.pub --bundle bundle --at 3000-03-31
  pqsign sign -q -k k.key a --bundle bundle --expires 2w
  exits 0 pqsign verify -p k.pub --bundle bundle --at 13d
  exits 1 pqsign verify -p k.pub --bundle bundle --at 15d
}

@test "a bundle without an expiry keeps its type, and a time that is unclear or cannot apply is refused" {
  pqsign sign -q -k k.key a --bundle bundle
  payload bundle | jq -e '.predicateType == "urn:pqsign:release:v1" and (.predicate | has("expires") | not)'
  exits 0 pqsign verify -p k.pub --bundle bundle --at 9999-12-31
  for when in 90 2030-02-30 01/02/2030 2030-01-01T12:00:00 4000000d; do
    exits_harmlessly 2 pqsign sign -k k.key a --bundle bundle --expires $when
    exits 2 pqsign verify -p k.pub --bundle bundle --at $when
  done
  exits_harmlessly 2 pqsign sign -k k.key a --expires 90d
  exits_harmlessly 2 pqsign sign -k k.key a --bundle bundle --add --expires 90d
}
