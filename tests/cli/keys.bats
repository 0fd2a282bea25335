#!/usr/bin/env bats
load helpers

@test "keygen writes a private key that only its owner can read, and never overwrites" {
  same "$(stat -c %a k.key)" 600
  same "$(pqsign pubkey -k k.key)" "$(cat k.pub)"
  exits_harmlessly 2 pqsign keygen -o k
  said "never overwrites"
  rm k.key
  exits_harmlessly 2 pqsign keygen -o k
}

@test "each algorithm, in any letter case, has its sizes and a key id that is the hash of its public key" {
  for pair in ML-DSA-44:2420 ml-dsa-65:3309 Ml-Dsa-87:4627; do
    pqsign keygen --alg "${pair%:*}" -o "$pair"
    pqsign sign -k "$pair.key" a
    same "$(stat -c %s a.sig)" "${pair#*:}"
    pqsign verify -p "$pair.pub" a
    same "$(key_id "$pair.key")" "$(grep -v ^- "$pair.pub" | base64 -d | sha256sum | cut -c1-64)"
  done
  exits_harmlessly 2 pqsign keygen --alg rsa -o x
}

@test "keygen --count puts distinct keys into both files in one order" {
  pqsign keygen --count 700 --batch-size 33 -o many
  same "$(pqsign pubkey -k many.key)" "$(cat many.pub)"
  same "$(key_id many.pub | sort -u | wc -l)" 700
}

@test "the standard's example keys are read in each form, and the inconsistent ones refused" {
  needs_vectors
  for set in 44 65 87; do
    for form in seed expanded both; do
      same "$(pqsign pubkey -k "$PQSIGN_VECTORS/keys/ML-DSA-$set-$form.priv")" "$(cat "$PQSIGN_VECTORS/keys/ML-DSA-$set.pub")"
    done
    pqsign sign -k "$PQSIGN_VECTORS/keys/ML-DSA-$set-expanded.priv" a
    exits 0 pqsign verify -p "$PQSIGN_VECTORS/keys/ML-DSA-$set.crt" a --at 2025-01-01
  done
  for bad in 1 2 3; do
    exits_harmlessly 2 pqsign sign -k "$PQSIGN_VECTORS/keys/bad-ML-DSA-44-$bad.priv" b
    said "damaged"
  done
}

# Prints the DER of NAME.key in PKCS#8 version 2, with an attribute, and with the last SIZE bytes of PUBLIC attached.
attach() {
  local fields start
  grep -v ^- "$1.key" | base64 -d >plain.der
  fields=$(openssl asn1parse -inform der -in plain.der)
  start=$(tail -n 1 <<<"$fields" | cut -d: -f1)
  cat >attached.cnf <<EOF
asn1 = SEQUENCE:key
[key]
version = INTEGER:1
algorithm = SEQUENCE:algorithm
private = FORMAT:HEX,OCTETSTRING:$(openssl asn1parse -inform der -in plain.der -strparse "$start" -noout -out - | hex)
attributes = IMPLICIT:0,SETWRAP,SEQUENCE:name
public = IMPLICIT:1,FORMAT:HEX,BITSTRING:$(grep -v ^- "$2" | base64 -d | tail -c "$3" | hex)
[algorithm]
id = OID:$(grep OBJECT <<<"$fields" | sed 's/.*://')
[name]
id = OID:friendlyName
value = SETWRAP,BMPSTRING:release
EOF
  openssl asn1parse -genconf attached.cnf -noout -out -
}

@test "a private key may have its public key attached, which must be its own" {
  for pair in ed25519:32 ml-dsa-44:1312 ml-kem-512:800 falcon-512:897; do
    alg=${pair%:*} size=${pair#*:}
    pqsign keygen --alg "$alg" -o "$alg"
    pqsign keygen --alg "$alg" -o "other-$alg"
    attach "$alg" "$alg.pub" "$size" >own.der
    same "$(pqsign pubkey -k own.der)" "$(cat "$alg.pub")"
    openssl enc -aes-256-cbc -iter 9 -md sha1 -S "$(printf saltsalt | hex)" -iv "$(printf %032d 0)" -pass pass:x <own.der |
      as_encrypted_key 9 >locked.der
    same "$(PASS=x pqsign pubkey -k locked.der --passphrase env:PASS)" "$(cat "$alg.pub")"
    attach "$alg" "other-$alg.pub" "$size" >other.der
    attach "$alg" "$alg.pub" $((size - 1)) >short.der
    for bad in other.der short.der; do
      exits 2 pqsign pubkey -k $bad
      said damaged
    done
  done
}

# Prints PKCS#8 with the OID $1, whose privateKey octets are standard input.
as_private_key() {
  printf '%s\n' 'asn1 = SEQUENCE:key' '[key]' 'version = INTEGER:0' 'algorithm = SEQUENCE:algorithm' \
    "private = FORMAT:HEX,OCTETSTRING:$(hex)" '[algorithm]' "id = OID:$1" >vendor.cnf
  openssl asn1parse -genconf vendor.cnf -noout -out -
}

@test "keys in the layouts of other vendors are the same keys" {
  needs_vectors
  last() { grep -v ^- "$2" | base64 -d | tail -c "$1"; }
  keys=$PQSIGN_VECTORS/keys/ML-DSA-65
  last 32 "$keys-seed.priv" >seed
  last 4032 "$keys-expanded.priv" >private
  last 1952 "$keys.pub" | cat private - >pair
  for layout in seed private pair; do
    as_private_key 2.16.840.1.101.3.4.3.18 <$layout >vendor.der
    same "$(pqsign pubkey -k vendor.der)" "$(cat "$keys.pub")"
  done
  last 1952 k.pub | cat private - | as_private_key 2.16.840.1.101.3.4.3.18 >vendor.der
  exits 2 pqsign pubkey -k vendor.der
  said "does not match the public key"
  as_private_key 2.16.840.1.101.3.4.3.33 <seed >vendor.der
  exits 2 pqsign pubkey -k vendor.der
  said HashML-DSA-65

  pqsign keygen --alg falcon-512 -o falcon
  last 2178 falcon.key | head -c 1281 | as_private_key 1.3.9999.3.6 >vendor.der
  same "$(pqsign pubkey -k vendor.der)" "$(cat falcon.pub)"
}

@test "keys come from variables, descriptors, directories and files of many" {
  pqsign keygen -o other
  KEY=$(cat k.key) pqsign sign -k env:KEY a
  pqsign sign -k fd:7 b 7<other.key
  mkdir trusted && cp k.pub other.pub k.key trusted
  pqsign verify -p trusted a b
  cat k.pub other.pub >both.pub
  pqsign verify -p both.pub a b
  exits 1 pqsign verify -p k.pub a b
  same "$output" "b: the signature does not match"
  exits 2 pqsign sign -k env:NO_SUCH_KEY a
  said "NO_SUCH_KEY is not set"
  exits_harmlessly 2 pqsign sign -k k.key -k other.key a
  said "several keys need --bundle"
}

@test "a key that a secret store has mangled is the same key" {
  for half in key pub; do
    tr '\n' ' ' <"k.$half" >"spaces.$half"
    tr -d '\n' <"k.$half" >"joined.$half"
    jq -Rs . <"k.$half" >"escaped.$half"
    sed 's/^/  /; s/$/\r/' "k.$half" >"indented.$half"
    (printf '\xef\xbb\xbf' && cat "k.$half") >"mark.$half"
    utf16 <"k.$half" >"wide.$half"
    base64 "k.$half" >"wrapped.$half"
    grep -v ^- "k.$half" >"body.$half"
    base64 -d "body.$half" >"der.$half"
    (cat "der.$half" && echo) >"newline.$half"
    for form in spaces joined escaped indented mark wide wrapped body der newline; do
      same "$(key_id "$form.$half")" "$(key_id k.pub)"
    done
  done
}

@test "an encrypted key needs its passphrase, never prompts without a terminal, and shows no secret" {
  export PASS="correct horse"
  pqsign keygen -o locked --passphrase env:PASS
  openssl asn1parse -in locked.key | grep -q ':0927C0' # 600,000 rounds
  printf '%s\r\n' "$PASS" >pass.txt
  pqsign sign -k locked.key --passphrase file:pass.txt a
  pqsign verify -p locked.pub a
  pqsign pubkey -k locked.key --passphrase fd:0 <pass.txt | cmp - locked.pub

  exits_harmlessly 2 timeout 10 pqsign sign -k locked.key b
  said "no terminal"
  PASS="wrong horse" exits_harmlessly 2 pqsign sign -v -k locked.key --passphrase env:PASS b
  said "wrong passphrase"
  never_shown horse
  for given in "$PASS" "pass:$PASS" "env:$PASS"; do
    exits_harmlessly 2 pqsign sign -k locked.key --passphrase "$given" b
    never_shown horse
  done
}

@test "a terminal is asked for the passphrase" {
  PASS=sesame pqsign keygen -o locked --passphrase env:PASS
  # shellcheck disable=SC2094 # it answers once the prompt is there
  (await grep -qs "Passphrase for locked.key" screen && echo sesame) |
    script -qfec "pqsign sign -k locked.key a && stty -a" /dev/null >screen
  exits 1 grep -q sesame screen
  grep -q " echo " screen
  pqsign verify -p locked.pub a
}

@test "a key's own text on the command line is not repeated" {
  body=$(grep -v ^- k.key | tr -d '\n')
  for given in "$(cat k.key)" "$body" "env:$body" "$(base64 -w0 k.key)"; do
    exits_harmlessly 2 pqsign sign -k "$given" a
    never_shown "${given:44:20}"
  done
}

@test "--expect-key stops a job that was given another key" {
  pqsign keygen -o other
  exits_harmlessly 2 pqsign sign -k other.key --expect-key k.pub a
  said "not the expected key"
  pqsign sign -k k.key --expect-key k.pub a
}

@test "a near miss of a key says what it is" {
  exits_harmlessly 2 pqsign sign -k k.pub a
  said "holds a public key"
  exits 2 pqsign verify -p k.key a
  said "holds a private key"
  openssl genpkey -quiet -algorithm RSA -out rsa.key
  head -n 2 k.key >cut.key
  echo "untrusted comment: minisign encrypted secret key" >minisign.key
  : >empty.key
  pqsign keygen --alg ed25519 -o ed
  for pair in "rsa:rsaEncryption" "cut:no END line" "minisign:minisign" "empty:it is empty" "ed:with --bundle only"; do
    exits_harmlessly 2 pqsign sign -k "${pair%:*}.key" a
    said "${pair#*:}"
  done
}

@test "inspect describes each kind of file, and says that it verified nothing" {
  pqsign sign -k k.key a
  pqsign sign -k k.key a b --bundle bundle.json --meta version=1
  pqsign sign -k k.key a b --signatures list.jsonl
  for pair in "k.key:private key" "k.pub:public key" "a.sig:signature" "bundle.json:bundle" "list.jsonl:signed records"; do
    exits 0 pqsign inspect "${pair%:*}"
    printed "ml-dsa-65"
    printed "Nothing was verified"
    never_shown "$(sed -n 2p k.key | cut -c40-)"
    same "$(pqsign inspect --json "${pair%:*}" | jq -c '[.type, .verified]')" "[\"${pair#*:}\",false]"
  done
  exits 2 pqsign inspect a
}
