#!/usr/bin/env bats
load helpers

# Under a cap on memory, in MiB, and on CPU time.
capped() {
  [ -n "${PQSIGN_SANITIZED:-}" ] || ulimit -d $(($1 * 1024)) -t 20 || return 99
  if [ "$3" = inspect ]; then "${@:2}"; else "${@:2}" --threads 1; fi
}

repeated() { head -c "$1" /dev/zero | tr '\0' "$2"; }

@test "a line may be 64 MiB, and a longer one fails alone" {
  exits 2 capped 600 pqsign sign -k k.key --lines - < <(
    echo first && repeated 64M x && echo && repeated 300M x && printf '\nlast\n'
  )
  same "$(jq -c '[.line, has("signature")]' <<<"$output" | xargs)" "[1,true] [2,true] [3,false] [4,true]"
  said "line 3: the line is longer than the limit of 64 MiB"
}

@test "a record of the longest size still verifies once its signature is in it" {
  (printf '{"message":"","id":"' && repeated $((64 * 1024 * 1024 - 22)) x && echo '"}') >in
  pqsign sign -k k.key --jsonl in | pqsign verify -p k.pub --jsonl -
  pqsign sign -k k.key --jsonl in --signatures list
  pqsign verify -p k.pub --jsonl in --signatures list
}

@test "keygen writes no key file that is too large to read" {
  exits_harmlessly 2 capped 100 pqsign keygen -o many --count 4000000
  said "holds at most $((8 * 1024 ** 3 / $(stat -c %s k.pub))) of these keys"
}

@test "a key file may be larger than a pipe may bring" {
  unless_sanitized "reading it would take minutes"
  pqsign sign -k k.key a
  truncate -s 257M k.pub
  pqsign verify -p k.pub a
}

@test "a record may nest 256 deep" {
  for depth in 255 256 1000000; do echo "{\"message\":\"x\",\"id\":$(repeated $depth '[')$(repeated $depth ']')}"; done >in
  exits 2 capped 200 pqsign sign -k k.key --jsonl in -o out
  same "$(grep -c "nests deeper than the limit" out)" 2
  pqsign verify -p k.pub --jsonl <(head -n 1 out)
}

@test "a record with very many fields takes no more than its share of time" {
  (printf '{"message":"x"' && seq 500000 | sed 's/.*/,"f&":0/' | tr -d '\n' && echo '}') >in
  exits 0 capped 400 pqsign sign -k k.key --jsonl in -o out
}

@test "a key file, manifest, bundle or signature past its limit is refused unread" {
  truncate -s 100G huge
  exits 2 capped 50 pqsign sign -k huge a
  said "larger than the limit of 8192 MiB"
  for option in --batch --bundle --sums; do
    exits 2 capped 50 pqsign verify -p k.pub $option huge
    said "larger than the limit of 1024 MiB"
  done
  : >empty
  exits 2 pqsign verify -p k.pub --bundle empty
  exits 1 capped 50 pqsign verify -p k.pub a -s huge
  exits 2 capped 1000 pqsign sign -k /dev/zero a
  said "larger than the limit of 256 MiB"
}

@test "a bundle may hold 256 signatures" {
  pqsign sign -k k.key a --bundle out.json
  for pair in 256:0 257:2; do
    jq ".signatures = [range(${pair%:*}) as \$i | .signatures[0]]" out.json >many.json
    exits "${pair#*:}" capped 100 pqsign verify -p k.pub --bundle many.json
  done
}

@test "a long record, tried under many keys, is not held once for each" {
  printf '{"message":"%s"}\n' short "$(repeated 3000 x)" "$(repeated 2M x)" >in
  for alg in ml-dsa-44 falcon-512; do
    pqsign keygen --alg $alg -o $alg
    pqsign keygen --alg $alg -o others-$alg --count 40
    pqsign sign -k $alg.key --jsonl in | jq -c 'del(.key_id)' >signed
    exits 0 capped 50 pqsign verify -p others-$alg.pub -p $alg.pub --jsonl signed --json
    same "$(jq -r .key_id <<<"$output" | uniq -c | xargs)" "3 $(key_id $alg.pub)"
    sed 's/"message":"/&!/' signed >changed
    exits 1 pqsign verify -p $alg.pub -p others-$alg.pub --jsonl changed
    said "verified 0 of 3"
  done
}

@test "many files, tried under many keys, are not held once for each" {
  unless_sanitized "only the cap on memory would show it"
  mkdir tree
  (cd tree && seq 256 | xargs touch)
  pqsign keygen --alg falcon-512 -o falcon-512
  pqsign keygen --alg falcon-512 -o hundreds --count 400
  pqsign sign -k falcon-512.key --tree tree
  exits 0 capped 25 pqsign verify -p hundreds.pub -p falcon-512.pub --tree tree
  said "verified 256 files"
}

@test "a large bundle is not hashed for each pair of trusted key and signature" {
  unless_sanitized "only the cap on time would show it"
  pqsign keygen --alg falcon-512 -o falcon
  pqsign keygen --alg falcon-512 -o trusted --count 300
  pqsign keygen --alg falcon-512 -o strangers --count 100
  large=()
  for i in {1..10}; do large+=(--meta "$i=$(repeated 100000 x)"); done
  pqsign sign -k strangers.key -k falcon.key a --bundle out.json "${large[@]}"
  jq 'del(.signatures[].keyid)' out.json >unnamed.json
  exits 0 capped 100 pqsign verify -p trusted.pub -p falcon.pub --bundle unnamed.json
  said "1 trusted key signed"
}

# Swapping these two parts leaves a name's std::hash as it was, in libstdc++.
@test "names that were chosen to collide take no more than their share of time" {
  unless_sanitized "only the cap on time would show it"
  echo >names
  for _ in {1..16}; do
    LC_ALL=C sed $'s/.*/&ab1Tikp3ab1Tikp3\\n&abt:\xce\x85\xc8\xa4abt:\xce\x85\xc8\xa4/' -i names
  done
  sed 's/.*/{"path":"&"}/' names >list
  quietly() { "$@" >/dev/null; }
  exits 2 quietly capped 400 pqsign verify -p k.pub --batch names --signatures list
  said "verified 0 of 65536 files"
}

@test "a key whose passphrase would take hours to try is refused" {
  head -c 64 /dev/zero | as_encrypted_key 2000000000 >slow.der
  PASS=x exits 2 capped 50 pqsign sign -k slow.der --passphrase env:PASS a
  said "more than the limit of 10000000 rounds"
}

@test "many threads stay within 64 descriptors" {
  mkdir tree
  (cd tree && seq 1000 | xargs truncate -s 300K)
  few() (ulimit -n 64 && pqsign "$@" --tree tree --threads 64 --batch-size 16)
  for envelope in --signature-dir=sigs --bundle=out.json; do
    few sign -k k.key $envelope
    few verify -p k.pub $envelope
  done
}

@test "a stack of 256 KiB is enough" {
  unless_sanitized "sanitizers have larger frames"
  small() (ulimit -s 256 && pqsign "$@")
  for alg in ml-dsa-87 falcon-1024; do
    small keygen --alg $alg -o $alg
    small sign -k $alg.key a b
    small verify -p $alg.pub a b
  done
  small selftest --device cpu,cpu:portable
}

@test "a deep tree takes no more than its share of time" {
  unless_sanitized "only the cap on time would show it"
  mkdir -p "tree$(printf '/d%.0s' {1..1900})"
  find tree -type d -printf '%p/f\0' | xargs -0 touch
  exits 0 capped 100 pqsign sign -k k.key --tree tree --bundle out.json
  exits 0 capped 100 pqsign verify -p k.pub --tree tree --bundle out.json
}

@test "inspect reads a long stream in constant memory" {
  unless_sanitized "only the cap on memory would show it"
  record=$(pqsign sign -k k.key --lines a)
  yes "$record" | head -n 20000 >list
  exits 0 capped 40 pqsign inspect list
  printed 20000
  exits 0 capped 40 pqsign inspect - < <(cat list)
  printed 20000
}

@test "JSON output escapes every control character" {
  name=$'c0\x01\e del\x7f c1\xc2\x80\xc2\x9b'
  touch "$name"
  pqsign sign -k k.key "$name" --json --signatures list >results
  pqsign sign -k k.key "$name" --bundle out.json --meta "note=$name"
  pqsign inspect --json out.json >described
  exits 1 env LC_ALL=C grep -P '[\x00-\x1f\x7f]|\xc2[\x80-\x9f]' list results described
  same "$(jq -r .path list results)" "$name"$'\n'"$name"
}

with_threads() { MOST_THREADS=$1 faulty "${@:2}"; }

@test "fewer threads serve if no more can start" {
  seq 200 >log
  pqsign keygen -o slow --alg slh-dsa-sha2-128s
  for most in 0 2; do
    exits 0 with_threads $most pqsign sign -k k.key --lines log -o list --threads 8 --batch-size 8
    said "no thread"
    exits 0 with_threads $most pqsign verify -p k.pub --lines log --signatures list --threads 8 --batch-size 8
    said "verified 200 lines"
    exits 0 with_threads $most pqsign sign -k slow.key a --threads 8 # whose one signature the cores share
    pqsign verify -p slow.pub a
  done
}

@test "a thread that cannot be done without is named" {
  PATH=$REPO/tests/support/key_helpers:$PATH exits_harmlessly 2 with_threads 0 pqsign sign -k test:k a
  said "cannot start a thread to talk to pqsign-key-test"
  exits 2 with_threads 0 pqsign bench --device cpu --threads 4
  said "cannot start 4 threads"
}

@test "threads leave addresses for the work" {
  unless_sanitized "sanitizers reserve terabytes"
  seq 5000 >log
  (ulimit -v 400000 && pqsign sign -k k.key --lines log -o list --threads 64 --batch-size 16)
  pqsign verify -p k.pub --lines log --signatures list
}
