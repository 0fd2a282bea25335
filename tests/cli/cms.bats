#!/usr/bin/env bats
load helpers

needs_pyhanko() { "${PYTHON:=python3}" -c 'import importlib.util as u; exit(not u.find_spec("pyhanko"))' || lacking "pyHanko in \$PYTHON"; }
peer() { "$PYTHON" "$BATS_TEST_DIRNAME/cms_peer.py" "$@"; }

# Gives the key NAME.key the certificate NAME.crt.
certify() {
  needs_openssl
  "$OPENSSL" req -x509 -key "$1.key" -subj "/CN=$1" -addext keyUsage=digitalSignature,nonRepudiation,keyCertSign -out "$1.crt"
}

sign() { pqsign sign --format cms -k k.key --cert k.crt "$@"; }
verify() { pqsign verify --format cms -p k.pub "$@"; }
theirs() { "$OPENSSL" cms -sign -binary -in a -out a.p7s -outform DER -md sha512 -signer k.crt -inkey k.key "$@"; }
openssl_verifies() { "$OPENSSL" cms -verify -binary -inform DER -in a.p7s -out /dev/null "$@"; }

@test "OpenSSL verifies our CMS signatures, and not on a changed file" {
  for set in 44 65 87; do
    pqsign keygen --alg ml-dsa-$set -o $set
    certify $set
    pqsign sign --format cms -k $set.key --cert $set.crt a --force
    openssl_verifies -content a -CAfile $set.crt
    exits 4 openssl_verifies -content b -CAfile $set.crt
    "$OPENSSL" cms -cmsout -inform DER -in a.p7s -outform DER | cmp - a.p7s
  done
  pqsign sign --format cms -k 87.key --cert 87.crt a --base64
  openssl_verifies -inform PEM -content a -CAfile 87.crt
}

@test "the chain travels with a CMS signature, for a verifier that trusts only the root" {
  needs_openssl
  "$OPENSSL" req -x509 -newkey ed25519 -noenc -keyout root.key -subj /CN=root -out root.crt
  "$OPENSSL" req -x509 -newkey ed25519 -noenc -keyout ca.key -subj /CN=ca -CA root.crt -CAkey root.key -out ca.crt
  "$OPENSSL" req -x509 -key k.key -subj /CN=signer -CA ca.crt -CAkey ca.key -out signer.crt
  cat k.key signer.crt ca.crt | utf16 >k.crt
  sign a
  openssl_verifies -content a -CAfile root.crt
  exits 0 pqsign verify --format cms -p signer.crt a
  said "no certificate chain was checked"
  cat ca.crt signer.crt >k.crt
  sign b
}

@test "pyHanko and pqsign verify each other's CMS signatures" {
  needs_pyhanko
  certify k
  sign a
  peer verify k.crt a
  echo changed >>a
  exits 1 peer verify k.crt a
  never_shown Traceback
  peer sign k.key k.crt b
  verify b
  exits 1 verify a -s b.p7s
}

@test "we verify each form of CMS that OpenSSL writes, and not on a changed file" {
  certify k
  for options in "" "-md sha256" "-md sha384" "-md sha3-512" "-md shake256" -nocerts -keyid "-keyid -nocerts" \
    "-outform PEM" -nodetach "-nodetach -stream" -cades; do
    # shellcheck disable=SC2086 # several words
    theirs $options
    verify a || fail "with $options"
    exits 1 verify b -s a.p7s
    verify - -s a.p7s <a
  done
  theirs -outform PEM
  utf16 <a.p7s >saved-on-windows
  grep -v ^- a.p7s >bare-base64
  sed s/CMS-/PKCS7-/ a.p7s >other-label
  for signature in saved-on-windows bare-base64 other-label; do verify a -s $signature; done
  theirs -md sha1
  exits 1 verify a
  printed "the signer's digest is sha1"
}

@test "every CMS vector verifies" {
  needs_vectors
  count=0
  while read -r vector; do
    for field in certificate message cms; do jq -j ".$field" <<<"$vector" | unhex >"$field"; done
    pqsign verify --format cms -p certificate -s cms message || fail "$(jq .id <<<"$vector")"
    exits 1 pqsign verify --format cms -p certificate -s cms a
    exits 1 verify -s cms message
    count=$((count + 1))
  done <"$PQSIGN_VECTORS/envelopes/cms.jsonl"
  same "$count" 12
}

@test "one trusted signer among several is enough, and its signature is not replaced" {
  pqsign keygen -o second
  pqsign keygen -o stranger
  certify k
  certify second
  "$OPENSSL" req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout ec.key -subj /CN=ec -out ec.crt
  theirs -signer second.crt -inkey second.key -signer ec.crt -inkey ec.key
  verify a
  same "$(pqsign verify --format cms -p second.pub -p stranger.pub a --json | jq -r .key_id)" "$(key_id second.pub)"
  exits 1 pqsign verify --format cms -p stranger.pub a
  printed "is not trusted"
  same "$(pqsign inspect --json a.p7s | jq -c '[.type, .content, (.signatures | map(.alg) | sort)]')" \
    '["cms signature","detached",["ecdsa-with-SHA512","ml-dsa-65","ml-dsa-65"]]'
  exits_harmlessly 2 sign a
  said "another key"
}

@test "content inside a CMS signature never stands in for the file, and is not replaced" {
  certify k
  theirs -nodetach
  exits_harmlessly 2 sign a
  said "content inside"
  sed -i s/alpha/aleph/ a.p7s
  exits 1 verify a
  printed "not the content inside"
}

@test "a signature may be on the content itself, but one on attributes cannot be passed off as such" {
  needs_pyhanko
  certify k
  sign a
  "$OPENSSL" pkeyutl -sign -inkey k.key -in b -out b.sig
  peer without-attributes a.p7s b
  verify b
  exits 1 verify a -s b.p7s
  peer extract-attributes a.p7s forged
  pqsign verify -p k.pub forged
  peer without-attributes a.p7s forged
  exits 1 verify forged
  printed "the form of signed attributes"
  sign forged
  verify forged
}

@test "CMS has the inputs, places and resuming of raw signatures" {
  certify k
  make_tree
  sign --tree dist
  sign --tree dist
  same "$(find dist -name '*.p7s' | wc -l)" 4
  cp dist/app.p7s before
  echo changed >>dist/lib/one.so
  exits 1 verify --tree dist
  printed "one.so: the file has changed"
  sign --tree dist --resume
  cmp dist/app.p7s before
  verify --tree dist
  sign a b --signature-dir sigs
  verify a b --signature-dir sigs
  sign a --deterministic
  sign - --deterministic <a | cmp - a.p7s
  sha256sum a b >SUMS
  sign SUMS
  verify --sums SUMS
  sha256sum a >SUMS
  exits 1 verify --sums SUMS
}

@test "CMS refuses what it cannot give, and a certificate of another key" {
  certify k
  pqsign keygen -o other
  exits_harmlessly 2 pqsign sign --format cms -k k.key a
  said --cert
  exits_harmlessly 2 pqsign sign --format cms -k other.key --cert k.crt a
  said "not that of the signing key"
  exits_harmlessly 2 pqsign sign --format cms -k k.key --cert k.pub a
  exits_harmlessly 2 pqsign sign -k k.key --cert k.crt a
  exits_harmlessly 2 sign a -o k.crt --force
  for options in --context=x --prehash=sha512 --bundle=out --signatures=out --namespace=file --header=typ=JWT; do
    exits_harmlessly 2 sign a $options
  done
  exits_harmlessly 2 sign --lines a
  echo '{"path":"a","context":"x"}' >manifest
  exits_harmlessly 2 sign --batch manifest
}

@test "a damaged or overlong CMS signature is invalid, and is not replaced" {
  certify k
  sign a
  head -c -1 a.p7s >short
  (cat a.p7s && echo more) >long
  cp a.p7s huge && truncate -s 65M huge
  for signature in short long huge; do
    exits 1 verify a -s $signature
    exits 2 sign a -o $signature
  done
  exits 1 verify a -s huge
  printed "limit of 64 MiB"
  signers=()
  for n in {1..16}; do
    "$OPENSSL" req -x509 -key k.key -subj "/CN=$n" -out "$n.crt"
    signers+=(-signer "$n.crt" -inkey k.key)
  done
  theirs "${signers[@]:4}"
  verify a
  theirs "${signers[@]}"
  exits 1 verify a
  printed "limit of 16 signers"
}

@test "a revoked key's CMS signature counts for nothing, and another signer's still does" {
  pqsign keygen -q -o other
  certify k
  certify other
  sign a
  key_id k.pub >ids
  for revoked in k.pub k.crt ids; do
    exits 1 verify -p other.pub --revoked $revoked a
    printed revoked
  done
  theirs -noattr
  exits 1 verify -p other.pub --revoked k.crt a
  printed revoked
  theirs -signer other.crt -inkey other.key
  exits 0 verify -p other.pub --revoked k.crt a
  exits 1 verify --revoked k.crt a
}

@test "a countersignature or a time stamp is not ours to replace" {
  needs_pyhanko
  certify k
  for attribute in counter_signature signature_time_stamp_token; do
    sign a
    peer add-unsigned a.p7s $attribute
    verify a
    exits_harmlessly 2 sign a
    said "holds a countersignature, a time stamp"
    sign a --force
  done
}

@test "S/MIME and a signature on text are named, with the way to verify them" {
  certify k
  theirs -outform SMIME
  exits 1 verify a
  printed "an S/MIME message"
  said "openssl cms -cmsout -in FILE -outform DER -out NAME.p7s"
  "$OPENSSL" cms -cmsout -in a.p7s -outform DER -out taken.p7s
  verify a -s taken.p7s

  printf 'one\ntwo\n' >text
  "$OPENSSL" cms -sign -in text -out text.p7s -outform DER -md sha512 -signer k.crt -inkey k.key
  exits 1 verify text
  said "signed as text"
  never_shown "the file has changed:"
  sed 's/$/\r/' text >copy
  verify copy -s text.p7s
}
