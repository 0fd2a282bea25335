#!/usr/bin/env bats
load helpers

falcon_key() { pqsign keygen -q --alg "falcon-${1:-512}" -o "${2:-f}"; }

needs_pqclean() { "${PYTHON:=python3}" -c 'import pqcrypto.sign.falcon_512' || lacking "pqcrypto 0.4.0 in \$PYTHON"; }
peer() { "$PYTHON" "$BATS_TEST_DIRNAME/falcon_peer.py" "$@"; }

# The header and most of the salt of each signature in a file of records.
salts() { jq -r '.signature[:52]' "$1"; }

@test "PQClean verifies our signatures, and signs with our keys" {
  needs_pqclean
  head -c 3000000 /dev/urandom >large
  : >empty
  for set in 512 1024; do
    falcon_key $set $set
    pqsign sign -k $set.key a large empty
    for file in a large empty; do peer $set verify $set.pub $file; done
    cp a.sig b.sig
    exits 1 peer $set verify $set.pub b
    peer $set sign $set.key large
    peer "padded_$set" sign $set.key b
    pqsign verify -p $set.pub large b
    same "$(pqsign inspect --json b.sig | jq -r .alg)" "falcon-$set"
  done
}

@test "we sign with PQClean's keys, in each container, and verify its signatures" {
  needs_pqclean
  for set in 512 1024 padded_512 padded_1024; do
    peer $set keygen theirs
    peer $set sign theirs.raw a
    pqsign verify -p theirs.pub a
    for layout in oqs oqs-bare bouncy bouncy-bare; do
      pqsign pubkey -k theirs.$layout.key >derived.pub
      same "$(key_id derived.pub)" "$(key_id theirs.pub)"
      pqsign sign -k theirs.$layout.key b
      peer "${set#padded_}" verify derived.pub b
    done
    for layout in oqs bouncy; do
      exits_harmlessly 2 pqsign sign -k theirs.$layout-mismatched.key b
      said "does not match the public key"
    done
  done
}

@test "our private key has the layout of oqs-provider" {
  falcon_key
  der() { grep -v ^- "$1" | base64 -d; }
  same "$(der f.key | head -c 25 | od -An -tx1 | tr -d ' \n')" 30820896020100300706052bce0f030b048208860482088259
  cmp <(der f.key | tail -c 897) <(der f.pub | tail -c 897)
  same "$(der f.pub | wc -c)" 915
}

@test "a damaged Falcon key is refused" {
  falcon_key
  pqsign sign -k f.key a
  for offset in 24 30 500 1000 1305 2000; do
    grep -v ^- f.key | base64 -d >bad.key
    flip_byte bad.key $offset
    exits_harmlessly 2 pqsign sign -k bad.key b
    said "the key is damaged"
  done
  grep -v ^- f.pub | base64 -d >bad.pub
  printf '\xff\xff' | dd of=bad.pub bs=1 seek=19 conv=notrunc status=none
  exits 2 pqsign verify -p bad.pub a
  said "not below 12289"
  printf '{"message":"alpha\\n","signature":"%s","public_key_base64":"%s"}\n' "$(base64 -w0 a.sig)" "$(base64 -w0 bad.pub)" >own
  exits 1 pqsign verify --keys-from-records --jsonl own
}

@test "every form of input and output works with a Falcon key" {
  make_tree
  falcon_key 512 f
  falcon_key 1024 g
  records 300 >in
  printf '{"message":"%s"}\n' "$(head -c 5000 /dev/zero | tr '\0' x)" >>in
  sha512sum a b >SUMS
  for key in f g; do
    pqsign sign -k $key.key a SUMS
    pqsign sign -k $key.key --base64 b
    pqsign sign -k $key.key - <a >piped.sig
    pqsign sign -k $key.key --tree dist --signatures list
    pqsign sign -k $key.key --jsonl in -o signed
    pqsign sign -k $key.key --lines in -o lines
    for check in "a b" "-s piped.sig a" "--sums SUMS" "--tree dist --signatures list" "--jsonl signed" "--lines in --signatures lines"; do
      read -ra words <<<"$check"
      pqsign verify -p . "${words[@]}"
      exits 1 pqsign verify -p k.pub "${words[@]}"
    done
  done
  sed 's/record 7"/record 8"/; s/"message":"x/"message":"y/' signed >changed
  exits 1 pqsign verify -p g.pub --jsonl changed
  same "$(cut -d: -f1 <<<"$output" | xargs)" "line 7 line 301"

  pqsign sign -k f.key -k k.key --tree dist --bundle all.json
  pqsign sign -k g.key --tree dist --bundle all.json --add -p f.pub
  pqsign verify -p . --tree dist --bundle all.json --threshold 3
  same "$(pqsign inspect --json all.json | jq -r '.signatures[].alg' | xargs)" "falcon-512 ml-dsa-65 falcon-1024"
  same "$(pqsign inspect --json signed | jq -r .alg)" falcon-1024
}

@test "many keys of mixed schemes sign one stream, and a file is tried under each that could have signed it" {
  pqsign keygen --alg falcon-512 --count 20 -o many
  pqsign pubkey -k many.key | cmp - many.pub
  pqsign inspect --json <(cat many.pub k.pub) | jq -c '{key_id, message: "x"}' >in
  pqsign sign -k many.key -k k.key --jsonl in | pqsign verify -p . --jsonl -
  PASS=secret pqsign keygen --alg falcon-512 -o locked --passphrase env:PASS
  PASS=secret pqsign sign -k locked.key --passphrase env:PASS a
  same "$(pqsign verify -p many.pub -p locked.pub a --json | jq -r .key_id)" "$(key_id locked.pub)"
}

@test "the same input never gets the same salt" {
  falcon_key
  long=$(head -c 3000 /dev/zero | tr '\0' x)
  for _ in $(seq 150); do printf '%s\n' x "$long"; done >log
  for run in 1 2; do
    pqsign sign -k f.key --lines log
    pqsign sign -k f.key a b --signatures -
    pqsign sign -k f.key a --bundle $run.json && jq -c '{signature: .signatures[0].sig}' $run.json
  done >all
  same "$(salts all | sort -u | wc -l)" 606
}

@test "--resume keeps the Falcon signatures that verify" {
  falcon_key
  echo gamma >c
  pqsign sign -k f.key a b
  cp a.sig kept
  echo changed >b
  pqsign sign -k f.key a b c --resume
  cmp a.sig kept
  pqsign verify -p f.pub a b c
}

@test "ML-DSA's modes are errors with a Falcon key, and say why" {
  falcon_key
  records 1 >in
  pqsign sign -k f.key --jsonl in -o signed
  for refusal in "--context=x:no context" "--prehash=sha512:no pre-hash" "--external-mu:no mu" "--context-from-records:no context"; do
    exits_harmlessly 2 pqsign sign -k k.key -k f.key --jsonl in -o out "${refusal%:*}"
    said "${refusal#*:}"
    exits 2 pqsign verify -p f.pub --jsonl signed "${refusal%:*}"
    said "${refusal#*:}"
  done
  exits_harmlessly 2 pqsign sign -k f.key a --deterministic
  said "give the key away"
  jq -c '.context = "x"' signed >with-context
  exits 2 pqsign verify -p f.pub --jsonl with-context
  jq -c --arg key "$(grep -v ^- f.pub | tr -d '\n')" '.public_key_base64 = $key' signed >own
  pqsign verify --keys-from-records --jsonl own
  jq -c '.context = "x"' own >with-context
  exits 2 pqsign verify --keys-from-records --context-from-records --jsonl with-context
  printed "no context"
}

@test "a signature may be padded to its one length, or end in a newline, and no other way" {
  falcon_key
  until pqsign sign -k f.key a && (($(wc -c <a.sig) < 660)); do :; done
  size=$(wc -c <a.sig)
  with() { cat a.sig "$1" >other.sig && pqsign verify -p f.pub -s other.sig a; }
  with <(head -c $((666 - size)) /dev/zero)
  with <(echo)
  with <(printf '\r\n')
  for length in $((size + 1)) 665 667 752 753; do exits 1 with <(head -c $((length - size)) /dev/zero); done
  exits 1 with <(printf x)
  head -c -1 a.sig >other.sig
  exits 1 pqsign verify -p f.pub -s other.sig a
  exits 1 pqsign verify -p k.pub a
  printed "a falcon-512 signature"
}

@test "after a GPU's failure, files are read again for fresh salts" {
  falcon_key 1024
  mkdir tree
  (cd tree && seq "$([ -n "${PQSIGN_SANITIZED:-}" ] && echo 1300 || echo 4000)" | xargs touch)
  # Batches of one make the job slow enough for auto to start the GPU.
  GPU_FAULT=wrong exits 0 pqsign_faulty_gpu sign -k f.key --threads 1 --batch-size 1 --tree tree --signatures sigs
  said "going on without the GPU"
  pqsign verify -p f.pub --tree tree --signatures sigs
  for fault in wrong weak; do GPU_FAULT=$fault exits_harmlessly 2 pqsign_faulty_gpu sign -k f.key --device cuda a; done
}
