#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
load helpers
load authority

OLD=20200101000000Z

# t.json trusts the first authority, and k for what was stamped before 2021.
k_was_stolen() {
  pqsign trust init t.json --name acme
  pqsign trust add t.json kim k.pub --timestamps "${1:-$AUTHORITY/authority.crt}"
  pqsign trust revoke t.json k.pub --since 2021-01-01
}

stamps() { jq -c '[.signatures[].timestamps | length]' "$1"; }
openssl_accepts() { openssl ts -verify -token_in -in "$1" -data "$2" -CAfile "$AUTHORITY/root.crt"; }

certify_k() {
  needs_openssl
  "$OPENSSL" req -x509 -key k.key -subj /CN=k -out k.crt "$@"
}

@test "each signature of a bundle gets one stamp from each authority, which OpenSSL accepts" {
  pqsign keygen -o l
  pqsign sign -k k.key -k l.key a --bundle r.json --timestamp "$TSA"
  for index in 0 1; do
    jq -r ".signatures[$index].timestamps[0]" r.json | base64 -d >token
    jq -r ".signatures[$index].sig" r.json | base64 -d >signature
    openssl_accepts token signature
  done

  exits_harmlessly 0 pqsign timestamp --timestamp "$TSA" r.json ./r.json
  said "1 file had this authority's stamps already"
  pqsign timestamp --timestamp "$OTHER_TSA" r.json
  pqsign keygen -o m
  pqsign sign -k m.key -k k.key --bundle r.json --add --timestamp "$TSA"
  same "$(stamps r.json)" "[2,2,1]"
  exits_harmlessly 2 pqsign sign -k k.key -k l.key -k m.key b --bundle r.json
  said "holds a time stamp"
}

@test "a stamp counts for nothing once its authority's key is revoked, or the one above that" {
  k_was_stolen "$AUTHORITY/root.crt"
  pqsign sign -k k.key a --bundle r.json --timestamp "$TSA/at/$OLD"
  pqsign verify --trust t.json --bundle r.json
  openssl x509 -in "$AUTHORITY/authority.crt" -noout -pubkey >authority.pub
  openssl pkey -pubin -in authority.pub -outform DER | sha256sum | cut -c-64 >authority.id
  for list in "$AUTHORITY"/{authority,root}.crt authority.{pub,id}; do
    exits 1 pqsign verify --trust t.json --bundle r.json --revoked "$list"
  done
  exits_harmlessly 2 pqsign trust revoke t.json k.pub "$AUTHORITY/root.crt" --since 2020-06-01
  pqsign trust add t.json --timestamps "$AUTHORITY/authority.crt"
  exits_harmlessly 2 pqsign trust remove t.json --timestamps "$AUTHORITY/authority.crt"
  pqsign trust revoke t.json "$AUTHORITY/authority.crt"
  pqsign trust remove t.json --timestamps "$AUTHORITY/authority.crt"
  exits 1 pqsign verify --trust t.json --bundle r.json

  pqsign trust init u.json --name acme && pqsign trust add u.json kim k.pub
  pqsign trust revoke u.json k.pub "$AUTHORITY/authority.crt" --since 2021-01-01
  exits_harmlessly 2 pqsign trust add u.json --timestamps "$AUTHORITY/authority.crt"
  pqsign trust add u.json --timestamps "$AUTHORITY/root.crt"
  exits 1 pqsign verify --trust u.json --bundle r.json
}

@test "a second stamp by one authority is kept if it is earlier, or holds more of its chain" {
  k_was_stolen
  pqsign sign -k k.key a --bundle r.json --timestamp "$TSA"
  pqsign timestamp --timestamp "$TSA/at/$OLD" r.json
  pqsign verify --trust t.json --bundle r.json
  for path in with-root with-root ""; do pqsign timestamp --timestamp "$TSA/$path" r.json; done
  same "$(stamps r.json)" "[3]"
}

@test "a stamped signature outlasts its certificate, if that was new then, and its authority's renewal" {
  needs_openssl
  pqsign keygen -o ca
  root() { "$OPENSSL" req -x509 -key ca.key -subj /CN=ca -not_before "$1" -not_after 20990101000000Z; }
  root 20190101000000Z >old.crt && root 20220101000000Z >renewed.crt && root 20980101000000Z >early.crt
  certify_k -CA old.crt -CAkey ca.key -addext basicConstraints=CA:false -addext extendedKeyUsage=codeSigning \
    -not_before 20200101000400Z -not_after 20210101000000Z
  "$OPENSSL" cms -sign -binary -md sha512 -in a -out unstamped -outform DER -signer k.crt -inkey k.key
  verdict() {
    cp unstamped a.p7s && pqsign timestamp --timestamp "$TSA/at/$2" a.p7s
    exits "$1" pqsign verify --format cms --ca "$3" --signer CN=k --timestamps "$AUTHORITY/root.crt" a
  }
  verdict 0 $OLD old.crt
  verdict 0 $OLD renewed.crt
  verdict 1 $OLD early.crt
  verdict 1 20191231235000Z old.crt
}

@test "a revoked key counts only by a trusted stamp on that signature, from before the date" {
  k_was_stolen
  verdict() { exits "$1" pqsign verify --trust t.json --bundle r.json "${@:2}"; }
  stamped() { pqsign sign -k k.key a --bundle r.json --force --timestamp "$@"; }
  stamped "$TSA/at/20201231235958Z" && verdict 0
  stamped "$TSA/at/20201231235959Z" && verdict 1 # its accuracy is a second
  exits 2 stamped "$TSA/at/20100101000000Z" # before its own certificate
  stamped "$OTHER_TSA/at/$OLD" && verdict 1
  pqsign timestamp --timestamp "$TSA/at/$OLD" r.json && verdict 0
  verdict 1 --revoked k.pub
  cp r.json good.json

  stamped "$TSA"
  jq --slurpfile good good.json '.signatures[0].timestamps = $good[0].signatures[0].timestamps' r.json >moved.json
  jq '.signatures[0].timestamps[1] |= .[:-8] + "AAAAAAAA"' good.json >changed.json
  jq '.signatures[0].timestamps = "soon"' good.json >strange.json
  pqsign sign -k k.key b --bundle other.json
  jq --slurpfile good good.json '.signatures += $good[0].signatures' other.json >beside.json
  for bundle in moved beside changed strange; do
    exits 1 pqsign verify --trust t.json --bundle $bundle.json
    pqsign verify -p k.pub --timestamps "$AUTHORITY/root.crt" --bundle $bundle.json
  done
  exits_harmlessly 2 pqsign timestamp --timestamp "$TSA" strange.json
}

@test "a stamp serves a large bundle too, and extends no expiry" {
  k_was_stolen "$AUTHORITY/root.crt"
  pqsign keygen -o l
  seq 1000 | awk '{ printf "%0128d  file%d\n", $1, $1 }' >sums && sha512sum a >>sums
  pqsign sign -k l.key -k k.key --from-sums sums --bundle r.json --expires 1d --timestamp "$TSA/at/$OLD"
  pqsign verify --trust t.json --bundle r.json a
  exits 1 pqsign verify --trust t.json --bundle r.json a --at 2d
}

@test "CMS takes a stamp as it is made or later, in each form, and OpenSSL accepts both" {
  certify_k
  k_was_stolen
  pqsign sign -k k.key --format cms --cert k.crt a --timestamp "$TSA/at/$OLD"
  pqsign sign -k k.key --format cms --cert k.crt b --base64
  exits 1 pqsign verify --trust t.json --format cms b
  pqsign timestamp --timestamp "$TSA/at/$OLD" a.p7s b.p7s
  pqsign verify --trust t.json --format cms a b
  same "$(pqsign inspect --json a.p7s | jq '.signatures[0].timestamps')" 1
  "$OPENSSL" cms -verify -binary -inform DER -in a.p7s -content a -CAfile k.crt -out /dev/null
  "$OPENSSL" cms -verify -binary -inform PEM -in b.p7s -content b -CAfile k.crt -out /dev/null

  openssl asn1parse -inform DER -in a.p7s >parsed
  part() { openssl asn1parse -inform DER -in a.p7s -strparse "$1" -noout -out "$2"; }
  part "$(grep -A2 timeStampToken parsed | tail -n 1 | cut -d: -f1 | tr -d ' ')" token
  tail -c +$(($(grep -m1 'd=5 .* l=3309 ' parsed | cut -d: -f1) + 5)) a.p7s | head -c 3309 >signature
  openssl_accepts token signature
  exits_harmlessly 2 pqsign sign -k k.key --format cms --cert k.crt a
}

@test "a trusted stamp sets the time at which a certificate is judged" {
  certify_k -not_before 20190101000000Z -not_after 20210101000000Z
  verdict() { exits "$1" pqsign verify -p k.crt --bundle r.json "${@:2}"; }
  pqsign sign -k k.key a --bundle r.json --timestamp "$TSA/at/$OLD"
  verdict 1
  verdict 1 --timestamps "$OTHER_AUTHORITY/root.crt"
  verdict 0 --timestamps "$AUTHORITY/root.crt"
  pqsign sign -k k.key a --bundle r.json --timestamp "$TSA/at/20220101000000Z" --force
  verdict 1 --timestamps "$AUTHORITY/root.crt"
  printed "by its time stamp"
  for file in k.pub "$AUTHORITY/server.crt"; do verdict 2 --timestamps "$file"; done
}

@test "an authority that is slow, down or wrong is named, and nothing is lost" {
  pqsign sign -k k.key a --bundle r.json
  pqsign keygen -o l
  while IFS='|' read -r path reason; do
    exits_harmlessly 2 pqsign timestamp --timestamp "$TSA/$path" r.json
    said "the time-stamping authority at $TSA"
    said "$reason"
  done <<'END'
other-nonce|the nonce is not ours
other-imprint|is not on this signature
forged|does not verify
refuses|refused the request
at/20800101000000Z|over a day ahead
cut|gave no usable answer
html|gave no usable answer
large|gave no usable answer
broken|500
moved|302
END
  exits_harmlessly 2 pqsign timestamp --timestamp "$TSA/silent" --timestamp-timeout 1 r.json
  said "did not answer within 1 s"
  exits_harmlessly 2 pqsign sign -k l.key -p k.pub --bundle r.json --add --timestamp "$TSA/broken"
  exits_harmlessly 2 pqsign sign -k k.key b --bundle r.json --timestamp "$TSA/broken" --json
  never_shown '"ok"'

  # The port is held, and nothing listens on it.
  exits_harmlessly 2 python3 -c 'import socket, subprocess, sys
held = socket.socket()
held.bind(("127.0.0.1", 0))
sys.exit(subprocess.call([*sys.argv[1:], "--timestamp=http://127.0.0.1:%d" % held.getsockname()[1]]))' pqsign timestamp r.json
  said "cannot be reached"
}

@test "a job asks an authority that has failed only once" {
  certify_k
  : >"$AUTHORITY/requests"
  exits_harmlessly 2 pqsign sign -k k.key --format cms --cert k.crt a b --threads 1 --timestamp "$TSA/broken"
  same "$(cat "$AUTHORITY/requests")" /broken
}

@test "https needs a certificate that the system trusts, and no proxy is used" {
  pqsign sign -k k.key a --bundle r.json
  secure=$(cat "$AUTHORITY/https")
  SSL_CERT_FILE=$OTHER_AUTHORITY/root.crt exits_harmlessly 2 pqsign timestamp --timestamp "$secure" r.json
  said "certificate verify failed"
  SSL_CERT_FILE=$AUTHORITY/root.crt pqsign timestamp --timestamp "$secure" r.json

  : >"$OTHER_AUTHORITY/requests"
  no_proxy='' http_proxy=$OTHER_TSA pqsign timestamp --timestamp "$TSA" r.json
  same "$(cat "$OTHER_AUTHORITY/requests")" ""
}

@test "what has no place for a stamp is refused" {
  exits_harmlessly 2 pqsign sign -k k.key a --timestamp "$TSA"
  exits_harmlessly 2 pqsign sign -k k.key --lines a --seal a.seal --timestamp "$TSA"
  pqsign sign -k k.key a
  pqsign sign -k k.key --lines a --seal a.seal
  for file in a a.sig a.seal k.key absent -; do exits_harmlessly 2 pqsign timestamp --timestamp "$TSA" $file; done
  for url in "${TSA#http://}" "${TSA/http/ftp}" "http://user:sesame@${TSA#http://}"; do
    exits_harmlessly 2 pqsign sign -k k.key a --bundle r.json --timestamp "$url"
    never_shown sesame
  done
}

@test "--resign and --resume keep a signature only with the stamp and the form that are asked for" {
  certify_k
  cms() { pqsign sign -k k.key --cert k.crt --format cms a "$@"; }
  cms
  cp a.p7s plain
  cms --resign -p k.pub --base64
  grep -q "BEGIN CMS" a.p7s
  cp plain a.p7s
  cms --resign -p k.pub --timestamp "$TSA"
  (($(wc -c <a.p7s) > $(wc -c <plain)))
  exits_harmlessly 0 cms --resign -p k.pub --timestamp "$TSA"
  exits_harmlessly 0 cms --resume --timestamp "$TSA"
  exits_harmlessly 0 cms --resume
  exits_harmlessly 2 cms --resume --base64
}
