#!/usr/bin/env bats
load helpers
load openpgp

sign() { pqsign sign --format openpgp "$@"; }
verify() { pqsign verify --format openpgp "$@"; }

both_ways() {
  pgp_key ours --alg "$1"
  sign -k ours.key a
  peer verify ours.pub a a.sig
  exits 1 peer verify ours.pub b a.sig
  peer keygen theirs "$1"
  peer sign theirs.key b >b.asc
  verify -p theirs.pub b
  exits 1 verify -p theirs.pub a -s b.asc
  rm ours.* theirs.* a.sig b.asc
}

@test "Sequoia verifies our signatures and we verify its, with ML-DSA and with fast SLH-DSA" {
  needs_peers
  for algorithm in ml-dsa-65-ed25519 ml-dsa-87-ed448 slh-dsa-shake-128f; do both_ways $algorithm; done
}

@test "the same with small SLH-DSA signatures" {
  needs_peers
  [ -n "${PQSIGN_ALL_VECTORS:-}" ] || skip "Sequoia takes many seconds to make these keys; set \$PQSIGN_ALL_VECTORS"
  for algorithm in slh-dsa-shake-128s slh-dsa-shake-256s; do both_ways $algorithm; done
}

@test "the standard's samples verify, and its private key signs" {
  needs_vectors
  echo Testing >message
  for set in mldsa-65 slhdsa-128s slhdsa-256s; do
    sample=$PQSIGN_VECTORS/openpgp/v6-$set-sample
    verify -p "$sample-pk.asc" -s "$sample-signature.asc" message
  done
  exits 1 verify -p "$sample-pk.asc" -s "$sample-signature.asc" a
  sample=$PQSIGN_VECTORS/openpgp/v6-mldsa-65-sample
  sign -k "$sample-sk.asc" a
  verify -p "$sample-pk.asc" a
}

@test "pqsign never accepts what Sequoia refuses" {
  needs_peers
  exits 0 "$PYTHON" "$BATS_TEST_DIRNAME/openpgp_draws.py" "${PQSIGN_OPENPGP_DRAWS:-66}"
  printed "detached: Sequoia accepts, pqsign accepts"
  printed "clear: Sequoia refuses, pqsign refuses"
}

@test "each signs with the other's private keys, also under a passphrase" {
  needs_peers
  export PASS=sesame WRONG=other
  pgp_key ours --passphrase env:PASS
  peer sign ours.key a DETACHED sesame >a.asc
  verify -p ours.pub a
  exits 2 sign -k ours.key --passphrase env:WRONG b
  said "wrong passphrase"
  same "$(pqsign pubkey -k ours.key)" "$(cat ours.pub)"
  pqsign keygen --from ours.key --from-passphrase env:PASS --no-passphrase -o plain
  cmp plain.pub ours.pub
  sign -k plain.key b

  peer keygen theirs
  sign -k theirs.key a
  peer verify theirs.pub a a.sig
  peer handmade hand
  for protection in gcm cfb; do
    sign -k hand.$protection.key --passphrase env:PASS b --force
    exits 2 sign -k hand.$protection.key --passphrase env:WRONG b
    said "wrong passphrase"
  done
  verify -p hand.pub b
  for pair in eax:EAX argon2:Argon2; do
    exits_harmlessly 2 sign -k "hand.${pair%:*}.key" b
    said "${pair#*:}"
    said "pqsign keygen --from"
  done
  exits_harmlessly 2 sign -k hand.expired.key b --force
  said "expired at"
}

@test "an OpenPGP key serves no other format, and no other key serves OpenPGP" {
  pgp_key p
  pqsign keygen -o composite --alg ml-dsa-65-ed25519
  for words in "a" "a --format ssh" "a --bundle bundle" "--lines a" "--lines a --seal seal"; do
    # shellcheck disable=SC2086 # several words
    exits_harmlessly 2 pqsign sign -k p.key $words
    said "does not serve this format"
  done
  exits_harmlessly 2 sign -k composite.key a
  said "keygen --format openpgp"
  for option in --deterministic --context=x --prehash=sha512 --signatures=list --in-place; do
    exits_harmlessly 2 sign -k p.key a $option
  done
  exits 2 pqsign pubkey -k p.key --format jwk
  exits_harmlessly 2 pqsign keygen -o q --alg ml-dsa-87-ed448
  exits_harmlessly 2 pgp_key q --alg ml-dsa-44
  exits_harmlessly 2 pgp_key q --expires 2001-01-01
  exits_harmlessly 2 pgp_key q --expires 2200-01-01
  exits_harmlessly 2 pqsign keygen -o q --format openpgp --user-id $'two\nlines'

  sign -k p.key a
  exits 2 verify -p composite.pub a
  exits 1 pqsign verify -p k.pub a
  said "--format openpgp reads"
  pqsign sign -k k.key b
  exits 1 verify -p p.pub b
  printed "is an ml-dsa-65 signature"

  pqsign keygen -o ed --alg ed25519
  pqsign sign -k ed.key a --bundle bundle
  exits 1 pqsign verify -p ed.pub -p p.pub --bundle bundle
  printed "no trusted post-quantum key"
}

@test "a classical key is named as such, and can be in a list of revoked ones" {
  needs_peers
  peer keygen ed ed25519
  peer sign ed.key a >a.sig
  pgp_key p
  exits 2 verify -p ed.pub a
  said "classical OpenPGP (GPG) key, of Ed25519"
  exits 2 sign -k ed.key b
  said classical
  exits 1 verify -p p.pub -p ed.pub a
  printed "by a classical key, of Ed25519"
  exits_harmlessly 2 sign -k p.key a
  sign -k p.key b
  verify -p p.pub --revoked ed.pub b
}

@test "a good signature file hides no bad one beside it" {
  pgp_key p
  mkdir tree && echo 1 >tree/f && sign -k p.key tree/f
  cp tree/f.sig stale
  for form in --base64 -q; do
    echo "$form" >>tree/f && sign -k p.key tree/f $form
    for each in sig asc; do verify -p p.pub tree/f -s tree/f.$each; done
  done
  for name in sig asc; do
    echo $name >>tree/f && sign -k p.key tree/f -o tree/f.$name
    verify -p p.pub tree/f
  done
  pgp_key q
  sign -k p.key -k q.key a --base64
  exits_harmlessly 2 sign -k p.key a
  cp stale tree/f.sig
  exits 1 verify -p p.pub --tree tree
  printed "also has a signature"
  echo notes >tree/f.sig
  exits 1 verify -p p.pub --tree tree
  pqsign sign -k k.key tree/f --force
  verify -p p.pub --tree tree
}

@test "a certificate is one signer, and a revocation in any copy or list counts" {
  needs_peers
  peer handmade hand
  pgp_key p
  sign -k hand.1.key -k hand.2.key a
  exits 1 verify -p hand.pub -p p.pub --threshold 2 a
  printed "1 trusted key signed it"
  sign -k hand.1.key -k hand.2.key -k p.key a
  verify -p hand.pub -p p.pub --threshold 2 --require-key hand.pub a

  sign -k hand.2.key b
  exits 1 verify -p hand.pub -p p.pub --require-key p.pub b
  exits 1 verify -p hand.pub -p hand.revoked b
  printed "is revoked in"
  exits 1 verify -p <(cat hand.revoked hand.pub) b
  verify -p hand.pub -p hand.revoked a
  key_id hand.pub | tr a-f A-F >fingerprint
  for list in hand.pub hand.1.key fingerprint; do exits 1 verify -p hand.pub --revoked $list b; done

  peer keygen theirs
  peer revoke theirs >revocation
  sign -k theirs.key b --force
  exits 1 verify -p revocation -p theirs.pub b
  exits 1 verify -p <(packets_of theirs.pub && packets_of p.pub && packets_of revocation) b
  packets_of revocation >binary
  for option in -p --revoked; do exits 1 verify -p theirs.pub $option binary b; done
  exits 1 verify -p theirs.pub --revoked revocation b
  exits 2 verify -p revocation b
  exits 1 verify -p theirs.pub --require-key revocation b
  pqsign trust init t.json --name t && pqsign trust add t.json them theirs.pub
  exits 1 verify --trust t.json --require-key revocation b
  cat theirs.key theirs.pub >both && sign -k both b
  cat theirs.key revocation >both
  exits_harmlessly 2 sign -k both b
  exits 2 pqsign pubkey -k both
  exits 2 verify -p hand.flooded a
  said "limit of 64 user ids"
}

@test "a clear signature does not change a name in a checksum list" {
  pgp_key p
  cp a 'a ' && sha256sum b 'a ' >list
  exits_harmlessly 2 sign -k p.key --clear list -o CHECKSUM
  said "ends in white space"
}

@test "a trust file holds certificates, and keeps what a copy has revoked" {
  needs_peers
  peer handmade hand
  pgp_key p
  pqsign trust init trust.json --name acme
  pqsign trust add trust.json ann hand.pub k.pub
  pqsign trust add trust.json bob p.pub
  exits_harmlessly 2 pqsign trust add trust.json eve hand.pub
  exits_harmlessly 2 pqsign trust add trust.json eve p.key
  sign -k hand.1.key -k hand.2.key a
  sign -k hand.2.key b
  exits 1 verify --trust trust.json --threshold 2 a
  exits 0 verify --trust trust.json a b --json
  same "$(jq -c .signers <<<"$output" | uniq)" '["ann"]'
  pqsign sign -k k.key a --bundle bundle
  pqsign verify --trust trust.json --bundle bundle

  pqsign trust add trust.json ann hand.revoked
  exits_harmlessly 0 pqsign trust add trust.json ann hand.pub
  exits 1 verify --trust trust.json a b --json
  same "$(verdicts)" "a ok,b invalid"
  same "$(pqsign trust show trust.json | grep -c 'OpenPGP subkey, revoked')" 1
  key_id hand.pub >fingerprint
  pqsign trust revoke trust.json fingerprint --since 2020-01-01
  exits 1 verify --trust trust.json a
}

@test "a key's expiry is judged now, or at another time" {
  pgp_key p --expires 2d
  sign -k p.key a
  verify -p p.pub a --at 1d
  exits 1 verify -p p.pub a --at 3d
  printed "expired at"
  exits 1 verify -p p.pub a --at 2020-01-01
  pqsign inspect p.pub --json | jq -e '.user_ids == [{user_id: "p <p@example.com>"}] and .signing_keys[0].not_after'
  same "$(pqsign inspect a.sig --json | jq -r '.signatures[0].key_id')" "$(key_id p.pub)"
}

@test "keys and signatures are read however they were saved" {
  pgp_key p
  sign -k p.key a --base64
  sign -k <(packets_of p.key) b
  headed() { sed '1a Comment: see https://example.com\nVersion: 1' "$1" | sed '$i =abcd'; }
  for form in "packets_of p.pub" "headed p.pub" "jq -Rs . p.pub" "base64 p.pub" "cat k.pub p.pub p.pub"; do
    verify -p <($form) a b
  done
  verify -p <(utf16 <p.pub) -s <(headed a.asc | utf16) a
  exits 2 verify -p <(sed 9d p.pub) a
  exits 2 verify -p p.pub --revoked <(packets_of p.pub | head -c 3000) a
  exits 2 verify -p p.key a
  never_shown "$(sed -n 3p p.key)"
  packets_of p.key >binary.key
  exits_harmlessly 2 sign -k p.key a -o binary.key --force
  exits 1 verify -p p.pub -s <(cat a.asc && echo more) a
  exits 1 verify -p p.pub -s <(for _ in {1..17}; do cat a.asc; done) a
  printed "limit of 16 signatures"
}

@test "a tree is signed, resumed and signed anew, and no other key's signature is lost" {
  pgp_key p
  pgp_key q
  make_tree
  sign -k p.key --tree dist --base64
  exits 0 verify -p p.pub --tree dist
  said "verified 4 files"
  exits_harmlessly 0 sign -k p.key --tree dist --base64 --resume
  exits_harmlessly 2 sign -k q.key --tree dist --base64
  said "holds a signature by another key"

  echo changed >dist/app
  exits 1 sign -k q.key --tree dist --base64 --resign -p p.pub
  exits 1 verify -p q.pub --tree dist --json
  same "$(verdicts | tr , '\n' | grep -v ok$)" "app invalid"
  sign -k q.key --tree dist --signature-dir signatures
  verify -p q.pub --tree dist --signature-dir signatures

  pqsign sign -k k.key a
  exits_harmlessly 2 sign -k p.key a
  sign -k p.key a --base64
  verify -p p.pub a
  pqsign verify -p k.pub a
  sign -k p.key b
  sign -k q.key b --base64
  verify -p p.pub -p q.pub --threshold 2 b
  echo changed >b
  sign -k q.key b --base64
  exits 1 verify -p p.pub -p q.pub b
  verify -p q.pub b
  exits 1 verify -p p.pub b
  exits_harmlessly 2 verify -p q.pub b --report b.asc --force
  echo alpha | sign -k p.key - | verify -p p.pub a -s -
}

@test "a clear signature gives back its text, both ways with Sequoia" {
  needs_peers
  pgp_key p
  for text in '\n' 'no ending' "$(seq 3000)" '-----BEGIN PGP SIGNATURE-----\n- x\nFrom é\n\n'; do
    printf '%b' "$text" >text
    sign -k p.key --clear text -o signed
    verify -p p.pub --clear signed -o - | cmp - text
    peer verify p.pub signed | cmp - text
  done
  exits_harmlessly 2 sign -k p.key --clear - -o signed </dev/null
  exits 3 verify -p p.pub signed
  said "--clear reads"
  peer sign p.key text CLEAR >signed
  verify -p p.pub --clear - -o - <signed | cmp - text
  same "$(printf 'a \t\r\nb\r\n' | sign -k p.key --clear - | utf16 | verify -p p.pub --clear - -o -)" $'a\nb'
}

@test "only the text within a clear signature is trusted, written or taken for checksums" {
  pgp_key p
  pgp_key q
  sha256sum a >list
  sign -k p.key --clear list -o signed
  verify -p p.pub --sums signed
  verify -p p.pub --sums - <signed
  exits 3 pqsign verify -p k.pub --sums signed
  exits 3 verify -p p.pub --sums list
  sign -k p.key list --base64
  verify -p p.pub --sums list

  sha256sum b | cat signed - >longer
  sha256sum b | cat - signed >prefixed
  sed 's/  a$/  b/' signed >changed
  for file in longer prefixed changed list; do
    exits_harmlessly 1 verify -p p.pub --clear $file -o text
    run -1 verify -p p.pub --sums - <$file
  done
  exits_harmlessly 1 verify -p q.pub --clear signed -o text
  exits_harmlessly 3 verify -p p.pub --clear absent -o text
  verify -p p.pub --clear signed -o text
  verify -p p.pub --clear signed -o text
  cmp text list
  for output in b signed p.pub; do exits_harmlessly 2 verify -p p.pub --clear signed -o $output; done

  exits_harmlessly 2 sign -k q.key --clear list -o signed
  exits_harmlessly 2 sign -k p.key --clear list -o b
  exits_harmlessly 2 sign -k p.key --clear a b
  exits 2 pqsign sign -k k.key --clear a
  printf 'a\rb' >hidden
  printf '\xff' >binary
  for file in hidden binary k.key; do
    exits 2 sign -k p.key --clear $file
    same "$output" ""
  done
  truncate -s 65M long
  exits 2 sign -k p.key --clear long
  said "limit of 64 MiB"
}

@test "--resign moves both forms of a signature, and leaves another key's" {
  pgp_key p && pgp_key q && pgp_key r
  for form in --quiet --base64; do
    pqsign sign --format openpgp -k p.key a b $form
  done
  pqsign sign --format openpgp -k r.key b --base64 --force
  pqsign sign --format openpgp -k q.key --resign -p p.pub -p r.pub a b
  for name in a.sig a.asc; do verify -p q.pub a -s $name; done
  verify -p q.pub -p r.pub --threshold 2 b
}

@test "--expect-key and inspect honour a revocation in any copy" {
  needs_peers
  peer keygen theirs
  peer revoke theirs >revocation
  cat theirs.pub revocation >after.pub
  cat revocation theirs.pub >before.pub
  for copy in after.pub before.pub; do
    exits_harmlessly 2 sign -k theirs.key --expect-key $copy a
    said "is revoked in"
    same "$(pqsign inspect --json $copy | jq 'select(.type == "certificate").revoked')" true
  done
  peer handmade hand
  exits_harmlessly 2 sign -k hand.2.key --expect-key hand.revoked a
  sign -k hand.1.key --expect-key <(cat hand.pub hand.revoked) a
}
