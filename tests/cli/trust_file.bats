#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
load helpers

# Makes t.json, with these options and the signer kim.
trusting_k() {
  pqsign trust init t.json --name acme "$@"
  pqsign trust add t.json kim k.pub
}

signer() { pqsign keygen -q -o "$1" "${@:3}" && pqsign trust add t.json "$2" "$1.pub"; }
edit() { jq "$1" "${2:-t.json}" >edited && mv edited "${2:-t.json}"; }

# Signs the file a into r.json with these keys alone.
release_by() {
  local keys=() key
  for key; do keys+=(-k "$key.key"); done
  pqsign sign "${keys[@]}" a --bundle r.json --force
}

@test "it serves every format, and names the signer" {
  trusting_k
  pqsign sign -k k.key a
  records 3 | pqsign sign -k k.key --jsonl - -o signed
  pqsign sign -k k.key --format jws --lines a -o tokens
  sha512sum a >SUMS && pqsign sign -k k.key SUMS
  release_by k
  pqsign sign -k k.key --lines a --seal a.seal
  pqsign sign -k k.key --lines a --seal-dir seals
  pqsign prove --lines a --seal a.seal --line 1 -o proof
  for job in a "--jsonl signed" "--format jws --lines tokens" "--sums SUMS" "--bundle r.json" \
    "--lines a --seal a.seal" "--seal-dir seals a" "--proof proof"; do
    # shellcheck disable=SC2086 # several words
    exits 0 pqsign verify --trust t.json $job --json
    said "signed by kim"
    same "$(jq -c .signers <<<"$output" | sort -u)" '["kim"]'
  done

  signer next kim
  echo more >>a
  exits_harmlessly 1 pqsign sign -k next.key --lines a --seal a.seal
  pqsign sign -k next.key --trust t.json --lines a --seal a.seal
  TRUST=$(cat t.json) pqsign verify --trust env:TRUST --lines a --seal a.seal
}

@test "no checkpoint is written with another value than the required one" {
  pqsign sign -k k.key --lines a --seal a.seal --meta site=1 --require site=1
  echo more >>a
  exits_harmlessly 2 pqsign sign -k k.key --lines a --seal a.seal --meta site=2 --require site=1
  said "site=1 is required"
}

@test "other options only tighten it, and a format that cannot meet it is a usage error" {
  trusting_k --threshold 2
  signer l lee
  pqsign sign -k k.key a
  exits 2 pqsign verify --trust t.json a
  said "has at most 1 signer, and t.json needs 2"
  release_by k
  exits 1 pqsign verify --trust t.json --threshold 1 --bundle r.json
  release_by k l
  exits 0 pqsign verify --trust t.json --require-key l.pub --bundle r.json
  for option in --threshold=3 --revoked=l.pub --require=version=1; do
    exits 1 pqsign verify --trust t.json $option --bundle r.json
  done
  for option in -pk.pub --timestamps=k.pub; do exits 2 pqsign verify --trust t.json $option --bundle r.json; done
  exits 2 pqsign verify --trust t.json --keys-from-records --jsonl a

  pqsign trust set t.json --threshold 1 --require product=acme
  exits 1 pqsign verify --trust t.json --bundle r.json
  printed "product=acme is required"
  exits 2 pqsign verify --trust t.json a
  said "holds no pairs"
}

@test "a file of several bundles names those who have signed them all" {
  trusting_k
  signer l lee
  release_by k l
  pqsign sign -k k.key b --bundle - >>r.json
  exits 0 pqsign verify --trust t.json --bundle r.json --json
  same "$(jq -c .signers <<<"$output" | paste -sd' ')" '["kim"] ["kim"]'
}

@test "a required signer must sign, with any key, though not before others co-sign" {
  trusting_k --threshold 2
  signer l lee
  signer m max
  signer m2 max
  pqsign trust add t.json max m.pub --required
  release_by k
  pqsign sign -k l.key --trust t.json --bundle r.json --add
  exits 1 pqsign verify --trust t.json --bundle r.json
  printed "the required signer max has not signed"
  pqsign sign -k m2.key --trust t.json --bundle r.json --add
  pqsign verify --trust t.json --bundle r.json

  pqsign trust revoke t.json l.pub
  exits_harmlessly 2 pqsign sign -k l.key --trust t.json --bundle r.json --add
  said "is revoked"
}

@test "a signer who has a post-quantum key must use one, even after it is revoked" {
  trusting_k --threshold 2
  signer l lee
  signer classic lee --alg ed25519
  signer only-classic max --alg ed25519
  release_by k classic
  exits 1 pqsign verify --trust t.json --bundle r.json
  printed "lee has a post-quantum key"
  pqsign sign -k classic.key --trust t.json --bundle r.json --add
  same "$(jq '.signatures | length' r.json)" 2
  pqsign trust revoke t.json l.pub
  exits 1 pqsign verify --trust t.json --bundle r.json
  release_by k only-classic
  pqsign verify --trust t.json --bundle r.json

  pqsign trust set t.json --threshold 1
  pqsign trust revoke t.json k.pub
  exits 1 pqsign verify --trust t.json --bundle r.json
  printed "no trusted post-quantum key"
}

@test "each change raises the serial, and nothing else does" {
  trusting_k
  exits_harmlessly 0 pqsign trust add t.json kim k.pub
  exits_harmlessly 2 pqsign trust init t.json --name other
  exits_harmlessly 2 pqsign trust add t.json lee k.pub
  said "under two names"
  pqsign keygen -o kem --alg ml-kem-512
  cat k.pub k.key >both
  for key in k.key kem.pub both a absent; do exits_harmlessly 2 pqsign trust add t.json lee $key; done
  exits_harmlessly 2 pqsign trust add t.json k.pub
  exits_harmlessly 2 pqsign trust add a lee k.pub
  exits_harmlessly 2 pqsign trust add absent.json lee k.pub
  exits_harmlessly 2 pqsign trust remove t.json lee
  exits_harmlessly 2 pqsign verify --trust t.json a --report t.json --force
  same "$(jq .serial t.json)" 2

  pids=()
  for n in 1 2 3 4; do
    signer "s$n" "signer $n" &
    pids+=($!)
  done
  wait "${pids[@]}"
  pqsign trust remove t.json "signer 1"
  same "$(jq -c '[.serial, (.signers | length)]' t.json)" "[7,4]"
  exits 0 pqsign trust show t.json
  printed "threshold: 1 of 4 signers"
  printed "  $(key_id k.pub) ml-dsa-65"
}

@test "a revocation only ever moves earlier" {
  trusting_k
  signer l lee
  for when in 30d 2999-01-01 yesterday; do exits_harmlessly 2 pqsign trust revoke t.json k.pub --since $when; done
  pqsign trust revoke t.json k.pub --since 2021-01-01
  exits_harmlessly 0 pqsign trust revoke t.json k.pub --since 2022-01-01
  said "stays revoked since 2021-01-01"
  pqsign trust revoke t.json k.pub --since 2020-01-01
  same "$(jq -r '.revoked[].since' t.json)" 2020-01-01T00:00:00Z
  exits_harmlessly 2 pqsign trust add t.json kim k.pub
  pqsign sign -k k.key a
  exits 1 pqsign verify --trust t.json a --at 2019-01-01
  key_id k.pub >ids
  pqsign trust revoke t.json ids
  exits_harmlessly 0 pqsign trust revoke t.json k.pub --since 2019-01-01
  same "$(jq '.revoked[].since' t.json)" null
}

@test "a field that is unknown, repeated or wrong is an error, however the file was saved" {
  trusting_k
  pqsign sign -k k.key a
  for change in '.treshold = 2' '.signers[0].requried = true' '.signers[0].keys[0].note = 1' '.version = 2' \
    '.threshold = 0' '.threshold = "2"' 'del(.threshold)' '.expires = "soon"' '.signers += .signers' \
    '.signers += [.signers[0] | .name = "lee"]' '.signers[0].keys[0].id |= "0" * 64' '.signers = []' \
    '.signers[0].keys[0].public_key |= .[4:]' '.revoked = [{id: "abc"}]' '.revoked = {}' '.name = "a\nb"' \
    '.revoked = [{id: ("0" * 64), sinse: "2020-01-01"}]' '.timestamps = [{certificate: "AAAA"}]' '., .'; do
    jq "$change" t.json >bad.json
    exits 2 pqsign verify --trust bad.json a
    said bad.json
  done
  sed 's/"threshold": 1,/& "threshold": 1,/' t.json >bad.json
  exits 2 pqsign verify --trust bad.json a
  said repeated
  for size in 0 100; do head -c $size t.json >bad.json && exits 2 pqsign verify --trust bad.json a; done

  utf16 <t.json >saved.json
  pqsign verify --trust saved.json a
}

@test "it is held to its expiry, and a certificate in it to its dates" {
  trusting_k --expires 2d
  pqsign sign -k k.key a
  pqsign verify --trust t.json a
  exits 1 pqsign verify --trust t.json a --at 3d
  printed "the trust file t.json expired"

  needs_openssl
  "$OPENSSL" req -x509 -key k.key -subj /CN=k -days 1 -out k.crt
  pqsign trust init c.json --name acme
  pqsign trust add c.json kim k.crt
  pqsign verify --trust c.json a
  exits 1 pqsign verify --trust c.json a --at 3d
  printed "certificate in c.json expired"
}

@test "an update needs both files' signers, the very bytes, a higher serial and every revocation" {
  trusting_k --require product=acme
  signer lost kim
  pqsign trust revoke t.json lost.pub --since 2021-01-01
  edit '.expires = "2020-01-01"'
  cp t.json old.json
  signer l lee
  pqsign trust remove t.json kim
  pqsign trust set t.json --expires 52w
  offer() { pqsign sign new.json --bundle new.dsse.json --force "$@"; }
  refused() {
    exits_harmlessly 1 pqsign trust update old.json new.json --bundle new.dsse.json
    said "$1"
  }

  cp t.json new.json
  offer -k k.key --meta trust=acme && refused "under new.json"
  offer -k l.key --meta trust=acme && refused "under old.json"
  offer -k lost.key -k l.key --meta trust=acme && refused "is revoked"
  offer -k k.key -k l.key --meta product=acme && refused "trust=acme is required"
  offer -k k.key -k l.key --meta trust=acme a && refused "lists 2 files"
  offer -k k.key -k l.key --meta trust=acme && echo >>new.json && refused "not the file"
  while IFS='|' read -r change reason; do
    jq "$change" t.json >new.json
    offer -k k.key -k l.key --meta trust=acme && refused "$reason"
  done <<'END'
.name = "other"|its name is
.serial = 4|its serial is
.revoked = []|does not keep the revocation
.revoked[0].since = "2021-01-02"|does not keep the revocation
.expires = "2021-01-01"|new.json expired
.threshold = 2|the threshold is 2
END

  cp t.json new.json
  offer -k k.key -k l.key --meta trust=acme
  pqsign trust update old.json new.json --bundle new.dsse.json
  cmp old.json new.json
}

@test "a file of 10,000 keys is read, changed and used" {
  pqsign keygen -o many --alg ed25519 --count 10000
  trusting_k
  pqsign trust add t.json crowd many.pub
  edit '.signers |= [.[0], (.[1].keys[] | {name: .id, keys: [.]})]'
  release_by k
  exits 0 pqsign verify --trust t.json --bundle r.json
  said "signed by kim"
  exits 0 pqsign trust revoke t.json many.pub
  said "10001 signers"
}

@test "--require reaches into a predicate by JSON Pointer" {
  echo '{"run":{"id":"ci"},"a/b":{"~":"odd"},"list":["x","y"],"n":1,"twice":"1","twice":"2"}' >predicate
  attest=(--bundle r.json --predicate-type urn:x:y)
  pqsign sign -k k.key a "${attest[@]}" --predicate predicate
  pqsign verify -p k.pub "${attest[@]}" --require /run/id=ci --require /a~1b/~0=odd --require /list/1=y
  for pair in /run/id=other /run=ci /run/id/=ci /list/01=y /list/2=y /list/-=y /n=1 /a~2b/~0=odd /a~=odd; do
    exits 1 pqsign verify -p k.pub "${attest[@]}" --require $pair
  done
  exits 1 pqsign verify -p k.pub "${attest[@]}" --require /twice=1
  said "'twice' is repeated"
  exits 2 pqsign verify -p k.pub "${attest[@]}" --require run=ci

  pqsign keygen -o l
  exits_harmlessly 1 pqsign sign -k l.key -p k.pub "${attest[@]}" --add --require /run/id=other
  trusting_k --require /run/id=ci
  pqsign sign -k l.key --trust t.json "${attest[@]}" --add
  pqsign verify --trust t.json "${attest[@]}"
}

@test "a key's file is not taken for a signer's name" {
  pqsign keygen -o other
  pqsign trust init named.json --name acme
  exits_harmlessly 2 pqsign trust add named.json k.pub other.pub
}

@test "a sealer writes no checkpoint that its trust file would refuse" {
  trusting_k --threshold 2
  signer l lee
  pqsign keygen -q -o stranger
  for place in --seal=a.seal --seal-dir=seals; do
    for keys in "-k k.key" "-k k.key -k stranger.key"; do
      # shellcheck disable=SC2086 # several words
      exits_harmlessly 2 pqsign sign $keys --trust t.json --lines a $place
      said "the threshold is 2"
    done
    pqsign sign -k k.key -k l.key --trust t.json --lines a $place
    echo more >>a
    exits_harmlessly 2 pqsign sign -k k.key --trust t.json --lines a $place
  done
  exits_harmlessly 2 pqsign sign -k k.key -k l.key --trust t.json --lines a --seal-dir seals --require log=b

  pqsign sign -k k.key --lines b --seal b.seal
  exits_harmlessly 1 pqsign sign -k k.key -k l.key --trust t.json --lines b --seal b.seal
  edit '.expires = "2020-01-01T00:00:00Z"'
  exits_harmlessly 2 pqsign sign -k k.key -k l.key --trust t.json --lines a --seal new.seal
  said expired
}

@test "a seal under a threshold outlives one revoked signer" {
  trusting_k --threshold 2
  signer l lee
  signer m max
  seal_by() { pqsign sign -k k.key -k "$1.key" --trust t.json --lines a "$2"; }
  for place in --seal=a.seal --seal-dir=seals; do seal_by l $place; done
  pqsign trust revoke t.json l.pub
  exits 1 pqsign verify --trust t.json --lines a --seal a.seal
  exits_harmlessly 2 seal_by l --seal=a.seal
  seal_by m --seal=a.seal
  exits 0 pqsign verify --trust t.json --lines a --seal a.seal
  said "signed by kim, max"
  head -n 1 a.seal >first.seal
  exits 1 pqsign verify --trust t.json --lines a --seal first.seal

  mv a a.1 && echo new >a
  exits 1 pqsign verify --trust t.json --seal-dir seals a a.1
  seal_by m --seal-dir=seals
  pqsign verify --trust t.json --seal-dir seals a a.1
  pqsign trust revoke t.json m.pub
  signer n ned
  seal_by n --seal-dir=seals
  pqsign verify --trust t.json --seal-dir seals a a.1
}

@test "it is named as a trust file where it is given as something else" {
  trusting_k
  exits 2 pqsign inspect t.json
  said "it is a trust file"
  for option in -p --revoked; do
    exits 2 pqsign verify -p k.pub $option t.json a
    said "give it to --trust"
  done
}

@test "nothing is signed anew under an expired one, whatever --at says" {
  trusting_k
  signer next kim
  pqsign sign -k k.key a
  edit '.expires = "2020-01-01T00:00:00Z"'
  pqsign verify --trust t.json a --at 2019-01-01
  exits_harmlessly 2 pqsign sign -k next.key --resign --trust t.json a --at 2019-01-01
  said expired
}
