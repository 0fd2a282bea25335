#!/usr/bin/env bats
# Keys in certificates: their dates, their purposes and their chains.
load helpers

# Gives the key NAME.key the certificate NAME.crt. More options for OpenSSL may follow the name.
certify() {
  needs_openssl
  "$OPENSSL" req -x509 -key "$1.key" -subj "/CN=$1" -out "$1.crt" "${@:2}"
}

issue() { certify "$1" -CA "$2.crt" -CAkey "$2.key" "${@:3}"; }
in_2020=(-not_before 20200101000000Z -not_after 20201231235959Z)

@test "a certificate counts only within its dates, in every format, and --at names the time" {
  certify k
  sha256sum a b >sums
  pqsign sign -q -k k.key a sums
  pqsign sign -q -k k.key a --bundle bundle
  pqsign sign -q -k k.key a --format cms --cert k.crt
  pqsign sign -q -k k.key --lines a --seal seal
  pqsign sign -q -k k.key --format jws --lines a -o tokens
  records 2 | pqsign sign -q -k k.key --jsonl - >signed
  mv k.crt renewed.crt
  certify k "${in_2020[@]}"
  for form in a "--format cms a" "--bundle bundle" "--sums sums" "--jsonl signed" "--lines a --seal seal" "--format jws --lines tokens"; do
    read -ra form <<<"$form"
    exits 1 pqsign verify -p k.crt "${form[@]}"
    printed "k.crt expired at 2020-12-31T23:59:59Z"
    exits 0 pqsign verify -p k.crt "${form[@]}" --at 2020-12-31T23:59:59Z
    exits 1 pqsign verify -p k.crt "${form[@]}" --at 2019-12-31
    printed "is not valid until 2020-01-01T00:00:00Z"
    exits 0 pqsign verify -p k.crt -p renewed.crt "${form[@]}"
  done
}

@test "a certificate that is not for signatures grants nothing, and pubkey prints its bare key" {
  certify k "${in_2020[@]}" -addext keyUsage=critical,keyCertSign
  pqsign sign -q -k k.key a
  exits 2 pqsign verify -p k.crt a --at 2020-06-01
  said "by the certificate's key usage, the key is not for signatures"
  said "pqsign pubkey -p"
  same "$(pqsign pubkey -p k.crt)" "$(cat k.pub)"
  same "$(pqsign pubkey -p k.crt --format jwk)" "$(pqsign pubkey -k k.key --format jwk)"
  exits 1 pqsign verify -p k.pub --revoked k.crt a
  exits 2 pqsign pubkey -p k.crt -k k.key
  exits 2 pqsign pubkey
  same "$(pqsign inspect --json k.crt | jq -c '[.not_before, .not_after]')" '["2020-01-01T00:00:00Z","2020-12-31T23:59:59Z"]'
}

@test "sign refuses a certificate that verify would refuse, and takes its renewal from the same file" {
  certify k -addext keyUsage=critical,keyCertSign
  exits_harmlessly 2 pqsign sign -k k.key --format cms --cert k.crt a
  said "key usage"
  certify k "${in_2020[@]}"
  exits_harmlessly 2 pqsign sign -k k.key --format cms --cert k.crt a
  said "expired at 2020-12-31T23:59:59Z"
  exits_harmlessly 2 pqsign sign -k k.key --expect-key k.crt a
  said expired
  mv k.crt old.crt
  certify k
  cat old.crt k.crt >both.crt
  pqsign sign -k k.key --format cms --cert both.crt a
  "$OPENSSL" cms -verify -binary -inform DER -in a.p7s -content a -CAfile k.crt -out /dev/null
}

@test "resuming with a renewed certificate keeps no signature that was made under the older one" {
  certify k
  pqsign sign -q -k k.key --format cms --cert k.crt a
  exits_harmlessly 0 pqsign sign -k k.key --format cms --cert k.crt --resume a
  certify k
  pqsign sign -q -k k.key --format cms --cert k.crt --resume a
  "$OPENSSL" cms -verify -binary -inform DER -in a.p7s -content a -CAfile k.crt -out /dev/null
}

@test "a secret is not encapsulated to an expired certificate" {
  pqsign keygen -q -o kem --alg ml-kem-768
  needs_openssl
  "$OPENSSL" x509 -new -key k.key -force_pubkey kem.pub -subj /CN=kem "${in_2020[@]}" -out kem.crt
  exits_harmlessly 2 pqsign kem encaps -p kem.crt
  said expired
}

@test "certificates that do not sign one another each count" {
  pqsign keygen -q -o second
  pqsign keygen -q -o ed --alg ed25519
  for name in k second ed; do certify $name; done
  cat k.crt second.crt >approvers.pem
  pqsign sign -q -k k.key a --bundle bundle
  exits 1 pqsign verify -p approvers.pem --require-key approvers.pem --bundle bundle
  printed "the required key $(key_id second.pub) has not signed it"
  pqsign sign -q -k k.key -k second.key a --bundle bundle
  exits 0 pqsign verify -p approvers.pem --require-key approvers.pem --bundle bundle

  pqsign sign -q -k ed.key a --bundle classical
  for dates in "" "${in_2020[*]}"; do
    # shellcheck disable=SC2086 # several words
    certify k $dates
    cat ed.crt k.crt >trusted.pem
    exits 1 pqsign verify -p trusted.pem --bundle classical
    printed "post-quantum"
  done
}

@test "a chain means its leaf, in any order and as .p7b, but every certificate of it is revoked" {
  pqsign keygen -q -o root
  pqsign keygen -q -o middle --alg ed25519
  certify root
  issue middle root
  issue k middle
  cat k.crt middle.crt root.crt >up
  cat root.crt middle.crt k.crt >down
  "$OPENSSL" crl2pkcs7 -nocrl -certfile down -out pem.p7b
  "$OPENSSL" crl2pkcs7 -nocrl -certfile down -outform DER -out der.p7b
  pqsign sign -q -k root.key b
  for chain in up down pem.p7b der.p7b; do
    same "$(pqsign pubkey -p $chain)" "$(cat k.pub)"
    pqsign sign -q -k k.key --format cms --cert $chain a
    "$OPENSSL" cms -verify -binary -inform DER -in a.p7s -content a -CAfile root.crt -out /dev/null
    exits 0 pqsign verify -p $chain --format cms a
    exits 1 pqsign verify -p $chain b
    exits 1 pqsign verify -p root.pub --revoked $chain b
    exits_harmlessly 2 pqsign sign -k root.key --format cms --cert $chain b
  done
}

@test "a certificate that only names another as its issuer does not hide it" {
  pqsign keygen -q -o root
  pqsign keygen -q -o namesake
  certify root -addext subjectKeyIdentifier=none -addext authorityKeyIdentifier=none
  certify namesake -subj /CN=root
  issue k namesake
  cat root.crt k.crt >both.pem
  same "$(pqsign pubkey -p both.pem)" "$(cat root.pub k.pub)"
}
