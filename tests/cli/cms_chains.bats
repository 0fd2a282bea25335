#!/usr/bin/env bats
# CMS signatures under an authority.
# shellcheck disable=SC2154 # bats sets output and stderr
load helpers
load fleet
load authority

sign_as() { pqsign sign -q --format cms -k "$1.key" --cert "${2:-$1.crt}" a --force "${@:3}"; }
verify() { pqsign verify --format cms --ca ca.crt "$@"; }

@test "a certified signer counts only by its whole subject, for code signing, while its path is valid" {
  new_authority ca
  enrol sub ca ca 100d
  enrol rel sub code-signing
  sign_as rel
  exits 1 verify --signer CN=rel a
  verify --signer CN=rel --intermediates sub.crt a
  cat rel.crt sub.crt >chain && sign_as rel chain
  exits 0 verify --signer CN=other --signer 'cn = rel' a
  said "no revocation list was checked"
  never_shown "no certificate chain"
  for subject in CN=Rel CN=re CN=rel,O=Acme 'CN=*'; do exits 1 verify --signer "$subject" a; done
  exits 1 verify --signer CN=rel -s a.p7s b
  exits 1 verify --signer CN=rel a --at 91d
  for key in rel sub ca; do exits 1 verify --signer CN=rel a --revoked $key.pub; done

  pqsign cert crl -k sub.key --cert sub.crt --first --expires 1d -o sub.crl
  exits 1 verify --signer CN=rel a --crl sub.crl
  verify --signer CN=rel a --crl sub.crl --crl <(crl --first)
  exits 1 verify --signer CN=rel a --crl sub.crl --crl <(crl --first --serials <(field serial sub.crt))
  printed "'CN=sub': certificate revoked"

  cp rel.crt signing.crt
  enrol rel ca client
  sign_as rel <(cat rel.crt signing.crt sub.crt)
  verify --signer CN=rel a
  sign_as rel
  exits 1 verify --signer CN=rel a
  printed "is not for code signing"
  pqsign cert create -k k.key --subject CN=rel --expires 1d -o k.crt
  sign_as k
  exits 1 verify --signer CN=rel a
  pqsign verify --format cms --ca k.crt --signer CN=rel a
}

@test "--ca needs --signer and CMS, goes with no other source of trust, and checks a checksum list" {
  new_authority ca
  enrol rel ca code-signing
  sha256sum a b >sums
  pqsign sign --format cms -k rel.key --cert rel.crt sums
  verify --signer CN=rel --sums sums
  exits 1 verify --signer CN=other --sums sums
  exits 2 verify sums
  exits 2 pqsign verify --format cms -p rel.pub --signer CN=rel sums
  exits 2 pqsign verify --format cms -p rel.pub --crl ca.crt sums
  exits 2 pqsign verify --ca ca.crt --signer CN=rel sums
  for other in --public-key=k.pub --trust=a --threshold=2 --require-key=k.pub; do exits 2 verify --signer CN=rel $other sums; done
  exits_harmlessly 2 verify --signer CN=rel sums --report ca.crt --force
}

@test "a classical authority cannot vouch for a signer, and OpenSSL's signatures count like ours" {
  needs_openssl
  certify() { "$OPENSSL" req -x509 -key k.key -subj /CN=k -CA ca.crt -CAkey ca.key -out k.crt -addext basicConstraints=CA:false "$@"; }
  theirs() { "$OPENSSL" cms -sign -binary -md sha512 -in a -out a.p7s -outform DER -signer k.crt -inkey k.key "$@"; }
  new_authority ca
  certify
  sign_as k
  exits 1 verify --signer CN=k a
  certify -addext extendedKeyUsage=codeSigning
  theirs
  verify --signer CN=k a
  certify -addext extendedKeyUsage=codeSigning -subj /jurisdictionC=US/jurisdictionST=Ohio/jurisdictionL=Kent/CN=k
  theirs
  verify --signer CN=k,jurisdictionL=Kent,jurisdictionST=Ohio,jurisdictionC=US a
  theirs -nocerts
  exits 1 verify --signer CN=k a
  printed "does not hold its signer's certificate"

  "$OPENSSL" req -x509 -newkey ed25519 -noenc -keyout ca.key -subj /CN=old -out ca.crt
  certify -addext extendedKeyUsage=codeSigning
  sign_as k
  exits 1 verify --signer CN=k a
  printed "has a classical key"
}

@test "a trusted stamp excuses a certificate that has since expired, and never one that is listed" {
  new_authority ca
  enrol rel ca code-signing 1d
  sign_as rel rel.crt --timestamp "$TSA/at/$(date -ud '1 hour' +%Y%m%d%H%M%SZ)"
  later=(--signer CN=rel a --at 2d)
  exits 1 verify "${later[@]}"
  exits 1 verify "${later[@]}" --timestamps "$OTHER_AUTHORITY/root.crt"
  verify "${later[@]}" --timestamps "$AUTHORITY/root.crt" --crl <(crl --first)
  exits 1 verify "${later[@]}" --timestamps "$AUTHORITY/root.crt" --crl <(crl --first --serials <(field serial rel.crt))
}

@test "sign refuses a chain that has lapsed or is broken, unless it also holds the renewal" {
  new_authority ca
  enrol sub ca ca 100d
  enrol rel sub code-signing
  lapsed() { # whose signature no longer matches, which sign does not check
    echo "-----BEGIN CERTIFICATE-----"
    der_of "$1" | perl -0777 -pe 's/\x17\x0d\d{12}Z\x17\x0d\d{12}Z/\x17\x0d190101000000Z\x17\x0d200101000000Z/' | base64
    echo "-----END CERTIFICATE-----"
  }
  cat rel.crt <(lapsed sub.crt) ca.crt >chain
  exits_harmlessly 2 sign_as rel chain
  said "issuer 'CN=sub' expired at 2020"
  cat rel.crt sub.crt <(lapsed ca.crt) >old_root
  exits_harmlessly 2 sign_as rel old_root
  cat sub.crt >>chain
  sign_as rel chain
  verify --signer CN=rel a

  rm sub.key sub.pub
  enrol sub ca ca 100d
  exits_harmlessly 2 sign_as rel <(cat rel.crt sub.crt)
  said "is of another key"
}
