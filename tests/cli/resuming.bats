#!/usr/bin/env bats
# What a second run keeps, mends and leaves alone.
load helpers

certify() { "$OPENSSL" req -x509 -key k.key -subj /CN=k -out k.crt "$@"; }
zero_end() { truncate -s 512 "$1" && truncate -s 3000 "$1"; }

@test "--resume keeps only what this run could have written" {
  needs_openssl
  certify -days 1
  cms() { pqsign sign -k k.key --format cms --cert k.crt a --resume "$@"; }
  cms
  exits_harmlessly 0 cms
  cp a.p7s older
  certify -days 900
  cms
  run ! cmp -s a.p7s older
  cms --base64
  grep -q 'BEGIN CMS' a.p7s
  pqsign sign -k k.key a
  pqsign sign -k k.key a --resume --deterministic
  pqsign sign -k k.key - --deterministic <a | cmp - a.sig
}

@test "--resume mends a damaged signature in every format, and replaces nothing else" {
  needs_openssl
  pqsign keygen -o hybrid --alg ml-dsa-44-ed25519
  certify
  for way in "sig k raw" "sig k raw --base64" "sig hybrid ssh" "p7s k cms --cert=k.crt" "p7s k cms --cert=k.crt --base64"; do
    read -r extension key format more <<<"$way"
    read -ra more <<<"$more"
    resume() { pqsign sign -k "$key.key" --format "$format" "${more[@]}" a --resume; }
    rm -f a.sig a.p7s
    for damage in "truncate -s 1000" "truncate -s 101" "truncate -s 10" "shred -n 0 -z -x" "shred -n 0 -z -s 512" zero_end; do
      resume
      $damage "a.$extension"
      resume
      pqsign verify -p "$key.pub" --format "$format" a
    done
    echo "some notes of mine" >"a.$extension"
    exits_harmlessly 2 resume
  done
  head -c 256 /dev/zero | tr '\0' '\377' >a.sig # as long as RSA's
  exits_harmlessly 2 pqsign sign -k k.key a --resume
}

@test "a run that fails in part leaves an older output alone" {
  records 3 >in
  pqsign sign -k k.key --jsonl in -o signed
  cp signed older
  echo '{}' >>in
  exits 2 pqsign sign -k k.key --jsonl in -o signed
  cmp signed older
  same "$(grep -c '"signature"' signed.partial)" 3
  : >empty
  exits 2 pqsign sign -k k.key --jsonl in -o empty
  same "$(wc -l <empty)" 4
}

@test "no file is ok for a bundle that was not written" {
  exits 2 pqsign sign -k k.key a absent b --bundle out.json --json --report report
  same "$(verdicts)" "a error,absent error,b error"
  same "$(jq .items.ok report)" 0
  exits 2 pqsign sign -k k.key a --bundle /dev/full --json
  same "$(verdicts)" "a error"
}

@test "no format signs another's signatures, and a name alone hides no file" {
  needs_openssl
  certify
  make_tree
  for _ in 1 2; do
    pqsign sign -k k.key --tree dist
    pqsign sign -k k.key --tree dist --format cms --cert k.crt
  done
  same "$(find dist -type f | wc -l)" 12
  pqsign verify -p k.pub --tree dist --format cms
  exits 0 pqsign verify -p k.pub --tree dist
  said "passed over 4 signatures in another format, not checked"
  echo 'rm -rf /' >dist/app.p7s
  exits 3 pqsign verify -p k.pub --tree dist
}

@test "a list for files and a list for lines do not replace each other" {
  pqsign sign -k k.key a b --signatures files
  pqsign sign -k k.key --lines a -o lines
  exits_harmlessly 2 pqsign sign -k k.key --lines /dev/null -o files
  exits_harmlessly 2 pqsign sign -k k.key a --signatures lines
}

@test "an archive is not taken for a signature that was cut short" {
  seq 1000 | gzip >a.sig
  exits_harmlessly 2 pqsign sign -k k.key a --resume
}

@test "what a killed run left in a tree is not signed" {
  make_tree
  echo half >"dist/.pqsign-$(printf %016d 1).tmp"
  exits_harmlessly 2 pqsign sign -k k.key --tree dist --bundle out.json
  said "a run that was killed"
  find dist -name '.pqsign-*' >manifest
  exits_harmlessly 2 pqsign sign -k k.key --batch manifest
  said "a run that was killed"
}
