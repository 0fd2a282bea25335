#!/usr/bin/env bats
# The helpers that come with pqsign, each against a stand-in from tests/support/key_helpers.
load helpers

PATH=$REPO/examples/key-helpers:$PATH
MODULE="?module-path=$(dirname "$PQSIGN")/libtest_token.so"

teardown() {
  [ -z "${kms:-}" ] || kill "$kms"
  [ -z "${sealer:-}" ] || kill "$sealer"
}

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
  sed -n '/^# KEEP THE KEY IN AN HSM/,$p' "$REPO/man/pqsign-guide.7.md" | sed -n '/^```bash$/,/^```$/{/^```$/q; /^```/!p}' >script
  HSM_KEY="pkcs11:token=release;object=ml-dsa-65$MODULE" HSM_PIN=$PIN bash -eu script
  pqsign verify -p release.token/ml-dsa-65.pub --tree dist --bundle hsm.dsse.json
}

@test "a token's Ed25519 key joins a hybrid bundle, and a key may want the PIN for each signature" {
  make_token release
  touch release.token/always-authenticate
  pqsign sign -q -k "pkcs11:object=ed25519$MODULE" -k k.key --pin env:PIN a b --bundle bundle
  pqsign sign -q -k "pkcs11:id=%03$MODULE" --pin fd:4 a b --bundle bundle --add -p k.pub 4<<<"$PIN"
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
token=re lease;object=ml-dsa-65$MODULE|write a space in a name as %20
token=release;object=ml-dsa-	65$MODULE|white space
token=spare;token=release;object=ml-dsa-65$MODULE|gives 'token' twice
slot-id=;object=ml-dsa-65$MODULE|empty slot-id
token=release$MODULE&object=ml-dsa-65|only one module-path or module-name
token=release;object=ml-dsa-65?module_path=x|only one module-path or module-name
END
  exits 2 pqsign sign -k "pkcs11:token=spare$MODULE" --pin env:PIN a
  said "several keys on the token 'spare'"
  exits 2 pqsign sign -k "pkcs11:slot-id=1;object=absent$MODULE" --pin env:PIN a
  said "no private key on the token 'spare'"
}

@test "a space in a token's label is written %20" {
  make_token ab
  cp -r ab.token "a b.token"
  cp ab.token/ml-dsa-44.public "a b.token/ml-dsa-65.public"
  pqsign pubkey -k "pkcs11:token=a%20b;object=ml-dsa-65$MODULE" | cmp - ab.token/ml-dsa-44.pub
  exits 2 pqsign pubkey -k "pkcs11:token=a b;object=ml-dsa-65$MODULE"
  same "$output" ""
}

@test "a lost session is reopened, even if the token has moved to another slot" {
  make_token release
  echo 'cp -r release.token earlier.token' >release.token/drop
  pqsign sign -q -k "pkcs11:token=release;object=ml-dsa-65$MODULE" --pin env:PIN a b
  pqsign verify -p release.token/ml-dsa-65.pub a b
  same "$(xargs <release.token/logins), $(xargs <earlier.token/logins)" "right right, right"
}

@test "a sealer outlasts the loss of its session" {
  make_token release
  sealed() { [ "$(tail -n 1 seal | jq '.payload | @base64d | fromjson.size')" = "$1" ]; }
  pqsign sign -k "pkcs11:object=ml-dsa-44$MODULE" --pin env:PIN --lines a --seal seal --follow --every 0.1 3>&- &
  sealer=$!
  await sealed 1
  touch release.token/drop
  echo more >>a
  await sealed 2
  kill "$sealer" && sealer=
  wait $! || same $? 143
  pqsign verify -p release.token/ml-dsa-44.pub --lines a --seal seal
  [ ! -e release.token/drop ]
}

@test "a new session risks no PIN, and signs with no other key" {
  make_token release
  mv release.token original
  while IFS='|' read -r meanwhile logins message; do
    rm -rf release.token && cp -r original release.token
    echo "cd release.token && $meanwhile" >release.token/drop
    exits 2 pqsign sign -k "pkcs11:object=ml-dsa-65$MODULE" --pin env:PIN a b
    said "$message"
    same "$(xargs <release.token/logins)" "$logins"
    [[ ! -e a.sig && ! -e b.sig ]]
  done <<'END'
printf 111111 >pin|right wrong|the PIN is wrong
echo wrong wrong >>logins|right wrong wrong|one more wrong PIN would lock
printf 2 >serial|right|another token has taken the place of 'release'
cp ml-dsa-44.public ml-dsa-65.public|right right right|its URI now names another key
END
}

@test "a token's limit, its vendor's codes and its vendor's key types are reported" {
  make_token release
  key="pkcs11:object=ml-dsa-65$MODULE"
  echo 5 >release.token/longest
  exits 2 pqsign sign -k "$key" --pin env:PIN a b
  said "a: pqsign-key-pkcs11 did not sign it: the token takes no message of 6 bytes"
  pqsign verify -p release.token/ml-dsa-65.pub b

  echo 0x80000abc >release.token/sign-error
  exits 2 pqsign sign -k "$key" --pin env:PIN b
  said "cannot sign a message of 5 bytes: the vendor's own error 0x80000abc"

  echo 0x30 >release.token/sign-error # a device's error, which a new session does not cure
  rm release.token/logins
  exits 2 pqsign sign -k "$key" --pin env:PIN b
  said "(0x30)"
  same "$(xargs <release.token/logins)" "right right"

  touch release.token/own-mechanisms
  exits 2 pqsign sign -k "$key" --pin env:PIN b
  said "the token lacks the mechanism 0x1d"

  echo 0x80000042 >release.token/key-type
  exits 2 pqsign sign -k "$key" --pin env:PIN b
  said "its type is the vendor's own 0x80000042"
  said CloudHSM
}

@test "a token's certificate stands in for the public key" {
  make_token release
  for name in release.token/{ml-dsa-65,ed25519}; do
    "$OPENSSL" req -x509 -key "$name.key" -subj /CN=release -outform DER -out "$name.certificate"
    key="pkcs11:object=${name#*/}$MODULE"
    pqsign pubkey -k "$key" --pin env:PIN | cmp - "$name.pub"
    pqsign sign -q -k "$key" --pin env:PIN a --bundle "$name.json"
    pqsign verify -p "$name.pub" --bundle "$name.json"
  done
  echo damaged >release.token/ed25519.certificate
  exits 2 pqsign pubkey -k "$key" --pin env:PIN
  said "is not X.509"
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

@test "the ssh example works through a login that prints a greeting and a farewell" {
  # shellcheck disable=SC2016 # the script expands it
  printf '%s\n' '#!/bin/sh' 'printf "Welcome\n{\"id\":1}\nno newline"' 'sh -c "$2"' 'echo Goodbye' >shell
  chmod +x shell
  PQSIGN_SSH=$PWD/shell exits 0 pqsign sign -k ssh:far:k.key a b
  said Welcome
  pqsign verify -p k.pub a b
}
