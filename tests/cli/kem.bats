#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
load helpers

pair() { pqsign keygen -q --alg "ml-kem-${2:-768}" -o "$1" "${@:3}"; }
secrets() { jq -r .secret "$@"; }
field() { jq -r ".$1" "$2" | base64 -d; }

@test "each set's secrets come back, in order, whichever devices work" {
  for set in 512 768 1024; do
    pair "$set" "$set"
    pqsign pubkey -k "$set.key" | cmp - "$set.pub"
    pqsign inspect --json "$set.key" | jq -e ".alg == \"ml-kem-$set\" and .form == \"seed\""
    pqsign kem encaps -p "$set.pub" --count 300 --batch-size 37 >sent
    same "$(secrets sent | sort -u | wc -l)" 300
    jq -se --arg id "$(key_id "$set.pub")" 'all(keys == ["ciphertext", "key_id", "secret"] and .key_id == $id)' sent
    for device in cpu cpu:portable; do
      exits 0 pqsign kem decaps -k "$set.key" --jsonl sent --device $device --batch-size 50
      same "$(secrets <<<"$output")" "$(secrets sent)"
    done
  done
}

@test "many keys of mixed sets get N records each, and key_id chooses among them" {
  mkdir keys
  pair keys/a 512 --count 20
  pair keys/b 1024 --count 3
  pqsign kem encaps -p keys --count 4 -o sent
  same "$(jq -r .key_id sent | uniq -c | awk '$1 == 4 { print $2 }')" "$(key_id keys/a.pub && key_id keys/b.pub)"
  shuf sent | jq -c '{id: .secret, key_id, ciphertext}' | pqsign kem decaps -k keys --jsonl - >received
  jq -se 'length == 92 and all(keys == ["id", "secret"] and .id == .secret)' received
  exits 2 pqsign kem decaps -k keys --jsonl <(jq -c '{ciphertext}' sent)
  said "no key_id to choose one"
}

@test "a changed ciphertext gives the rejection secret, and nothing else shows it" {
  pair p
  pqsign kem encaps -p p.pub >sent
  field ciphertext sent >ct
  for kind in good changed; do
    jq -nc --arg c "$(base64 -w0 ct)" '{id: 7, ciphertext: $c}' >in
    exits 0 pqsign kem decaps -v -k p.key --jsonl in -o $kind --report report.json
    { tr -d '0-9' <<<"$stderr" && jq -c 'del(.secret)' $kind && jq 'del(.seconds, .items_per_second, .stages)' report.json; } >$kind.shown
    [ $kind = changed ] || flip_byte ct 5
  done
  cmp good.shown changed.shown
  same "$(secrets good)" "$(secrets sent)"
  same "$(secrets changed)" "$( (grep -v ^- p.key | base64 -d | tail -c 32 && cat ct) | openssl dgst -shake256 -xoflen 32 -binary | base64)"
}

@test "a bad record is named, and the others go on" {
  pair p
  pqsign kem encaps -p p.pub >sent
  {
    jq -c '{id: "short", ciphertext: .ciphertext[4:]}' sent
    echo '{"id":2}'
    echo '{"ciphertext":"!"}'
    echo 'nonsense'
    jq -c '.key_id = "0"' sent
    jq -c '.alg = "ml-kem-512"' sent
    cat sent
  } >in
  exits 2 pqsign kem decaps -k p.key --jsonl in --report report.json
  said 'line 1: the ciphertext has 1085 bytes, but the key is ml-kem-768, whose ciphertexts have 1088 (id "short")'
  said "line 2: the record has no 'ciphertext'"
  said "line 3: the field 'ciphertext' is not standard, padded base64"
  said '{"ciphertext":"BASE64"}'
  said "line 5: no key that was given has the key_id '0'"
  said "line 6: the alg is 'ml-kem-512'"
  jq -se --arg s "$(secrets sent)" 'map(.line) == [1, 2, 3, 4, 5, 6, null] and .[6].secret == $s' <<<"$output"
  jq -e '.operation == "decaps" and .alg == "ml-kem-768" and .items == {total: 7, ok: 1, failed: 6}' report.json
  exits 0 pqsign kem decaps -k p.key --jsonl /dev/null
}

@test "records as Windows saves them give the same secrets" {
  pair p
  pqsign kem encaps -p p.pub --count 3 >sent
  same "$(utf16 <sent | pqsign kem decaps -k p.key --jsonl - | secrets)" "$(secrets sent)"
}

@test "a public key that fails the modulus check is named, and the others go on" {
  pair p
  grep -v ^- p.pub | base64 -d >bad.der
  printf '\xff\xff' | dd of=bad.der bs=1 seek=22 conv=notrunc status=none
  exits 2 pqsign kem encaps -p bad.der -p p.pub --count 2
  said "key $(sha256sum bad.der | cut -c1-64): the public key has a coefficient that is not below 3329"
  jq -se 'map(has("secret")) == [false, true, true]' <<<"$output"
  exits 2 pqsign inspect bad.der
  said "not below 3329"
  (printf '\x30\x82\x04\xb1' && head -c 17 bad.der | tail -c 13 && printf '\x03\x82\x04\xa0\0' && tail -c 1183 bad.der) >short.der
  exits_harmlessly 2 pqsign kem encaps -p short.der -o out
  said "the ml-kem-768 public key is damaged"
}

@test "RFC 9935's keys open in every form, and its inconsistent ones do not" {
  needs_vectors
  for set in 512 768 1024; do
    keys=$PQSIGN_VECTORS/keys/ML-KEM-$set
    pqsign kem encaps -p "$keys.crt" >sent
    for form in seed expanded both; do
      same "$(pqsign pubkey -k "$keys-$form.priv")" "$(cat "$keys.pub")"
      same "$(pqsign kem decaps -k "$keys-$form.priv" --jsonl sent | secrets)" "$(secrets sent)"
    done
  done
  for bad in 1 2 3 4; do
    exits_harmlessly 2 pqsign kem decaps -k "$PQSIGN_VECTORS/keys/bad-ML-KEM-512-$bad.priv" --jsonl sent -o out
    said "damaged"
  done
}

@test "a key of the wrong kind is an error that says so" {
  pair p
  pqsign sign -k k.key a
  for command in "sign -k p.key b" "sign -k k.key -k p.key a --bundle out" "verify -p p.pub a"; do
    # shellcheck disable=SC2086 # its words
    exits_harmlessly 2 pqsign $command
    said "it holds an ml-kem-768 key, which encapsulates secrets and does not sign"
  done
  exits_harmlessly 2 pqsign kem encaps -p k.pub -o out
  said "k.pub: it holds a signing key (ml-dsa-65), not a KEM key"
  exits_harmlessly 2 pqsign kem decaps -k k.key --jsonl a -o out
  said "not a KEM key"
  exits 2 pqsign kem
  said "pqsign kem --help"
}

@test "every file of secrets has mode 0600, and none lands on an input" {
  umask 0
  pair p
  touch older
  pqsign kem encaps -p p.pub -o new
  pqsign kem decaps -k p.key --jsonl new -o older
  pqsign kem encaps -p p.pub >redirected
  same "$(stat -c %a new older redirected | sort -u)" 600
  exits_harmlessly 2 pqsign kem encaps -p p.pub -o p.pub
  exits_harmlessly 2 pqsign kem decaps -k p.key --jsonl new -o p.key
  exits_harmlessly 2 pqsign kem decaps -k p.key --jsonl new -o new
  exits_harmlessly 2 pqsign kem encaps -p p.pub --report -
}

@test "failing randomness stops encaps, and its finished records stay private" {
  umask 0
  pair p
  FAIL_CALL=random:3 exits 2 faulty pqsign kem encaps -p p.pub --count 100 --batch-size 10 --threads 1 -o out
  said "random number generator failed"
  [ ! -e out ]
  same "$(stat -c %a out.partial) $(wc -l <out.partial)" "600 20"
}

@test "a GPU that fails its known-answer test makes no secret" {
  pair p
  GPU_FAULT=weak exits 2 pqsign_faulty_gpu kem encaps -p p.pub --device cuda
  said "failed its known-answer test for ml-kem-768"
  same "$output" ""
  GPU_FAULT=none exits 0 pqsign_faulty_gpu kem encaps -p p.pub --device cuda
}

@test "no key or shared secret is left in memory, and encaps cannot dump core" {
  unless_sanitized "sanitizers have their own memory"
  pair p
  pqsign kem encaps -p p.pub --count 300 >sent
  last=$(tail -n 1 sent | secrets)
  for secret in "$(grep -v ^- p.key | base64 -d | tail -c 16 | hex)" "$(base64 -d <<<"$last" | tail -c 16 | hex)" \
    "$(printf %s "${last:16}" | hex)"; do
    for device in cpu cpu:portable; do
      FIND_AT_EXIT=$secret exits 0 faulty pqsign kem decaps -k p.key --device $device --jsonl sent -o out
    done
  done
  FIND_AT_EXIT=$(printf %s "${last:16}" | hex) exits 2 faulty pqsign kem decaps -k p.key --jsonl <(tail -n 1 sent) -o /dev/full
  FIND_AT_EXIT=$(printf '","secret":"' | hex) exits 0 faulty pqsign kem encaps -p p.pub --count 300 -o sent

  mkfifo out.fifo
  (ulimit -Sc "$(ulimit -Hc)" && exec pqsign kem encaps -p p.pub --count 1000 -o out.fifo) 3>&- &
  exec 7<out.fifo
  grep -E '^Max core file size +0 +0' "/proc/$!/limits"
  cat <&7 >/dev/null
  wait $!
}

@test "OpenSSL decapsulates what we encapsulate, and the reverse, with either's keys" {
  needs_openssl
  for set in 512 768 1024; do
    pair "ours$set" "$set"
    "$OPENSSL" pkey -in "ours$set.key" -pubout | cmp - "ours$set.pub"
    for form in seed-only priv-only seed-priv; do
      "$OPENSSL" genpkey -algorithm "ML-KEM-$set" -provparam "ml-kem.output_formats=$form" -out "$form$set.key"
      "$OPENSSL" pkey -in "$form$set.key" -pubout -out "$form$set.pub"
    done
    for name in {ours,seed-only,priv-only,seed-priv}"$set"; do
      pqsign kem encaps -p "$name.pub" >sent
      field ciphertext sent >ct
      "$OPENSSL" pkeyutl -decap -inkey "$name.key" -in ct -secret ss
      field secret sent | cmp - ss
      "$OPENSSL" pkeyutl -encap -pubin -inkey "$name.pub" -out ct -secret ss
      same "$(jq -nc --arg c "$(base64 -w0 ct)" '{ciphertext: $c}' | pqsign kem decaps -k "$name.key" --jsonl - | secrets)" "$(base64 ss)"
    done
  done
}

@test "bench and selftest cover ML-KEM" {
  for keys in one many; do
    exits 0 pqsign bench --device cpu --alg ml-kem-512 --keys $keys --seconds 0.01 --batch-size 8 --json
    jq -se 'map(.op) == ["keygen", "encaps", "decaps"] and all(.ops_per_second > 0)' <<<"$output"
  done
  exits 0 pqsign bench --device cpu --op decaps --seconds 0.001 --batch-size 8 --json
  jq -se 'map(.alg) == ["ml-kem-512", "ml-kem-768", "ml-kem-1024"]' <<<"$output"
  exits 2 pqsign bench --alg ml-kem-768 --op sign
  said "ml-kem-768 has no operation 'sign'"
  exits 0 pqsign selftest --device cpu:portable
  printed "ml-kem-1024 ok"
}

@test "a malformed line gets a hint about ciphertexts, and none about signing" {
  pqsign keygen --alg ml-kem-512 -o hinted
  printf '%s\n' text '{"ciphertext":' $'{"id":"\xff"}' >in
  exits 2 pqsign kem decaps -k hinted.key --jsonl in
  said '{"ciphertext":"BASE64"}'
  said "save the file as UTF-8"
  never_shown message
}
