#!/usr/bin/env bats
# The helpers that come with pqsign, each against a stand-in from tests/support/key_helpers.
load helpers

PATH=$REPO/examples/key-helpers:$PATH
MODULE="?module-path=$(dirname "$PQSIGN")/libtest_token.so"

teardown() { [ -z "${kms:-}" ] || kill "$kms"; }

# Makes the token, with the PIN $PIN, and on it a key of each algorithm, labelled with that name.
make_token() {
  local algorithm sizes=(ml-dsa-44 1312 ml-dsa-65 1952 ml-dsa-87 2592 ed25519 32) i
  [ -e "${MODULE#*=}" ] || lacking "a build with PQSIGN_PKCS11"
  needs_openssl
  export OPENSSL PIN=246810
  mkdir "$1.token"
  printf %s "$PIN" >"$1.token/pin"
  for ((i = 0; i < ${#sizes[@]}; i += 2)); do
    algorithm=$1.token/${sizes[i]}
    "$OPENSSL" genpkey -algorithm "${sizes[i]}" -out "$algorithm.key" -outpubkey "$algorithm.pub"
    grep -v ^- "$algorithm.pub" | base64 -d | tail -c "${sizes[i + 1]}" >"$algorithm.public"
  done
}

@test "a token's ML-DSA keys make signatures that OpenSSL verifies" {
  make_token release
  : >empty
  for algorithm in ml-dsa-44 ml-dsa-65 ml-dsa-87; do
    key="pkcs11:token=release;object=$algorithm;type=private$MODULE"
    pqsign pubkey -k "$key" | cmp - release.token/$algorithm.pub # this needs no PIN
    pqsign sign -q -k "$key" --pin env:PIN a empty
    pqsign sign -q -k "$key" --pin env:PIN --context release b
    verify=("$OPENSSL" pkeyutl -verify -pubin -inkey "release.token/$algorithm.pub")
    "${verify[@]}" -in a -sigfile a.sig
    "${verify[@]}" -in b -sigfile b.sig -pkeyopt context-string:release
    pqsign verify -q -p release.token/$algorithm.pub empty
  done
}

@test "the guide's commands sign with a key in an HSM" {
  make_token release
  make_tree
  # shellcheck disable=SC2016 # Markdown's backticks
  sed -n '/^```bash$/,/^```$/{/^```/!p}' "$REPO/man/pqsign-guide.7.md" >script
  HSM_KEY="pkcs11:token=release;object=ml-dsa-65$MODULE" HSM_PIN=$PIN bash -eu script
  pqsign verify -p release.token/ml-dsa-65.pub --tree dist --bundle hsm.dsse.json
}

@test "a token's Ed25519 key joins a hybrid bundle, and a key may want the PIN for each signature" {
  make_token release
  touch release.token/always-authenticate
  pqsign sign -q -k "pkcs11:object=ed25519$MODULE" -k k.key --pin env:PIN a b --bundle bundle
  pqsign sign -q -k "pkcs11:id=%03$MODULE" --pin fd:4 a b --bundle bundle --add 4<<<"$PIN"
  pqsign verify -p release.token -p k.pub --threshold 3 --require-key release.token/ml-dsa-65.pub --bundle bundle
  same "$(grep -c right release.token/logins)" 4
}

@test "a wrong PIN is tried once, and the last try is never spent unattended" {
  make_token release
  key="pkcs11:object=ml-dsa-65$MODULE"
  for tries in 1 2 2; do
    PIN=135791 exits 2 pqsign sign -v -k "$key" --pin env:PIN a b
    never_shown 135791
    same "$(grep -c wrong release.token/logins)" $tries
  done
  said "one more wrong PIN would lock the token 'release'"
  exits_harmlessly 2 pqsign sign -k "$key" a
  said "needs a PIN"
  [ ! -e a.sig ]
}

@test "a terminal is asked for the PIN, by the helper or by pqsign" {
  make_token release
  for option in "" "--pin prompt"; do
    rm -f screen a.sig
    { await grep -qs "PIN for" screen && echo "$PIN" && await test -e a.sig; } |
      script -qfec "pqsign sign -k 'pkcs11:object=ml-dsa-44$MODULE' $option a" screen
    run ! grep "$PIN" screen
    pqsign verify -q -p release.token/ml-dsa-44.pub a
  done
}

@test "a URI must name one token and one key, and no PIN is tried on a guess" {
  make_token release
  cp -r release.token spare.token
  while IFS='|' read -r uri message; do
    exits_harmlessly 2 pqsign sign -k "pkcs11:$uri" --pin env:PIN a
    said "$message"
  done <<END
object=ml-dsa-65$MODULE|2 tokens match
token=absent$MODULE|no token matches
token=release;objet=ml-dsa-65$MODULE|unknown attribute
token=%zz$MODULE|malformed
token=release$MODULE&pin-source=file:pin|may not give the PIN
token=release?module-path=$PWD/a|cannot load
END
  exits 2 pqsign sign -k "pkcs11:token=spare$MODULE" --pin env:PIN a
  said "several keys on the token 'spare'"
  exits 2 pqsign sign -k "pkcs11:slot-id=1;object=absent$MODULE" --pin env:PIN a
  said "no private key on the token 'spare'"
}

@test "the KMS example sends mu to the key's ARN, and outlasts throttling" {
  needs_openssl
  "${PYTHON:=python3}" -c 'import boto3' || lacking "boto3 in \$PYTHON"
  "$PYTHON" "$REPO/tests/support/key_helpers/kms.py" "$OPENSSL" 3>&- &
  kms=$!
  await test -s kms.port
  # Nothing of the user's own AWS set-up may be used, and no other host may be asked.
  with_kms() {
    env -i PATH="$(dirname "$(command -v "$PYTHON")"):$PATH" HOME="$PWD" AWS_EC2_METADATA_DISABLED=true \
      AWS_ENDPOINT_URL="http://127.0.0.1:$(cat kms.port)" AWS_DEFAULT_REGION=us-east-1 AWS_ACCESS_KEY_ID=test \
      AWS_SECRET_ACCESS_KEY=test ASAN_OPTIONS="${ASAN_OPTIONS:-}" "$@"
  }
  mkdir many
  seq 20000 | split -l 1000 - many/
  with_kms pqsign sign -k awskms:alias/k --tree many
  pqsign verify -p k.pub --tree many
  same "$(grep -c '^Sign arn:.* ok' kms.log) $(grep -c ThrottlingException kms.log)" "20 4"

  exits 2 with_kms pqsign sign -k awskms:alias/absent a
  said NotFoundException
  touch k.disabled
  exits 2 with_kms pqsign sign -k awskms:alias/k a
  said "a: pqsign-key-awskms did not sign it: An error occurred (DisabledException)"
}

@test "the ssh example signs with a key on another machine" {
  # shellcheck disable=SC2016 # the script expands them
  printf '%s\n' '#!/bin/sh' 'cd "$1" && exec sh -c "$2"' >shell
  chmod +x shell
  export PQSIGN_SSH=$PWD/shell
  mkdir far
  pqsign keygen -q -o "far/it's; mine"
  pqsign keygen -q -o far/compact --alg falcon-512
  records 300 | pqsign sign -q -k "ssh:far:it's; mine.key" --context c --jsonl - >signed
  pqsign verify -p "far/it's; mine.pub" --jsonl signed --context c
  pqsign sign -q -k ssh:far:compact.key a b
  pqsign verify -p far/compact.pub a b
  exits 2 pqsign sign -k ssh:far:absent.key a
  said "pqsign on far did not give one public key"
}
