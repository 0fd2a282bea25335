#!/usr/bin/env bats
# examples/verify-with-openssl.sh, on a machine that has BusyBox, jq and OpenSSL, and nothing else.
# shellcheck disable=SC2154 # bats sets stderr
load helpers

# Signs a release with k and the options given, and furnishes that machine.
release() {
  needs_openssl
  command -v busybox || lacking busybox
  make_tree
  pqsign sign -k k.key --tree dist --bundle out.json "$@"
  mkdir bin
  for tool in sh base64 cat grep head mktemp rm tail wc; do ln -s "$(command -v busybox)" "bin/$tool"; done
  ln -s "$(command -v jq)" bin/jq
  ln -s "$(command -v "$OPENSSL")" bin/openssl
}

check() { env -i PATH="$PWD/bin" TMPDIR="$BATS_TEST_TMPDIR" sh "$REPO/examples/verify-with-openssl.sh" "$@"; }

# Puts in OpenSSL's place one that refuses the commands that match, and lists no algorithms.
openssl_without() {
  rm bin/openssl
  # shellcheck disable=SC2016 # they are the new script's
  printf '#!/bin/sh\ncase $1 in list | %s) echo unsupported >&2 && exit 1 ;; esac\nexec %q "$@"\n' "$1" \
    "$(command -v "$OPENSSL")" >bin/openssl
  chmod +x bin/openssl
}

@test "it verifies any name under each digest" {
  release
  for name in $'back\\slash\nand break\n' -dash "it's \$HOME *"; do echo x >"dist/$name"; done
  for digest in sha256 sha384 sha512; do
    pqsign sign -k k.key --tree dist --bundle out.json --digest $digest
    exits 0 check k.pub out.json dist
    same "$output$stderr" ""
  done
}

@test "a forgery is status 1" {
  release
  pqsign keygen -o other
  exits 1 check other.pub out.json dist
  said "no valid signature"
  for change in '.payload |= (@base64d + " " | @base64)' '.signatures[0].sig |= .[4:]' '.signatures = []'; do
    jq "$change" out.json >forged.json
    exits 1 check k.pub forged.json dist
  done
  echo changed >dist/lib/one.so && rm dist/app dist/lib/two.so
  exits 1 check k.pub out.json dist
  said "lib/one.so: the file has changed"
}

@test "a partial download is not called a forgery" {
  release
  for size in 0 1 2000; do
    head -c $size out.json >cut.json
    exits 2 check k.pub cut.json dist
    said "cut short"
  done
  rm dist/app
  exits 3 check k.pub out.json dist
  same "$stderr" "app: the file is missing"
}

@test "an old or failing OpenSSL, or a missing tool, is not called a forgery" {
  release
  openssl_without pkey
  exits 2 check k.pub out.json dist
  said "needs OpenSSL 3.5"
  openssl_without pkeyutl
  exits 2 check k.pub out.json dist
  said "OpenSSL failed: unsupported"
  rm bin/jq
  exits 2 check k.pub out.json dist
  said "jq is not installed"
}

@test "an Ed25519 key is checked, with a warning, and a key of another kind is named" {
  for alg in ed25519 falcon-512 ml-kem-512; do pqsign keygen --alg $alg -o $alg; done
  release -k ed25519.key -k falcon-512.key
  for key in falcon-512.pub ml-kem-512.pub; do
    exits 2 check $key out.json dist
    said "neither an ML-DSA nor an Ed25519 public key"
  done
  pqsign keygen --alg ed25519 -o other
  for program in "$OPENSSL" openssl; do # the system's may be too old for ML-DSA
    ln -sf "$(command -v "$program")" bin/openssl
    exits 0 check ed25519.pub out.json dist
    said "not post-quantum"
    exits 1 check other.pub out.json dist
  done
}

@test "it takes several keys, a threshold, a required pair and one downloaded file" {
  pqsign keygen -o l && pqsign keygen -o idle && pqsign keygen -o classic --alg ed25519
  release -k l.key -k classic.key --meta version=1=4 --expires 1d
  cat idle.pub k.pub k.pub >ring
  rm -r dist/lib
  exits 0 check -p l.pub -t 2 -r version=1=4 ring out.json dist app
  (cat classic.pub && tail -n +2 k.pub) >damaged
  (cat classic.pub && pqsign pubkey -p k.pub --format jwk) >mixed
  for keys in damaged mixed; do exits 2 check $keys out.json dist app && said "damaged key"; done
  exits 2 check -t 2 -t 1 ring out.json dist app
  exits 1 check -t 2 ring out.json dist app
  said "the threshold is 2"
  exits 1 check -p classic.pub idle.pub out.json dist app
  said "post-quantum key has signed"
  for pair in version=1 other=; do exits 1 check -r $pair ring out.json dist app; done
  for option in -t0 -tx -rversion; do exits 2 check $option ring out.json dist app; done
  exits 3 check ring out.json dist app unlisted
  exits 3 check ring out.json dist lib/one.so

  jq -r '.payload | @base64d | fromjson | .predicate.expires = "2020-01-01T00:00:00Z"' out.json | as_envelope >old.json
  exits 1 check ring old.json dist app
  said expired
}

@test "keys that are joined in DER are not taken for the first" {
  release
  pqsign keygen -o other
  der_of k.pub >keys && check keys out.json dist
  der_of other.pub >>keys
  exits 2 check keys out.json dist
  said "more than one key"
}

@test "a valid seal is not called a forgery" {
  release
  pqsign sign -k k.key --lines a --seal a.seal
  exits 2 check k.pub a.seal .
  said "validly signed"
}
