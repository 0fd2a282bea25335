#!/usr/bin/env bats
load helpers

many_files() {
  mkdir -p tree
  head -c "$(($1 * 50))" /dev/urandom | split -b 50 -a 4 - tree/
}

# Makes call 1, 2, 3 and so on of one kind fail, until the command no longer gets that far. After each failure the
# command must have said so, and the check must hold.
each_call_fails() {
  local kind=$1 check=$2 n
  for ((n = 1; ; n++)); do
    FAIL_CALL=$kind:$n run --separate-stderr faulty "${@:3}"
    # shellcheck disable=SC2154 # bats sets stderr
    [[ $stderr == *injected* ]] || break
    same "$status" 2
    no_temporaries
    $check
  done
  same "$status" 0
  ((n > 1))
}

@test "100 kills at seeded moments tear nothing, and --resume finishes the job" {
  many_files 300
  records 600 >in
  pqsign sign -k k.key --tree tree --bundle bundle.json
  pqsign sign -k k.key --jsonl in -o signed
  RANDOM=1
  killed=0
  wanted=100
  [ -z "${PQSIGN_SANITIZED:-}" ] || wanted=10 # these kills land while the sanitizer is still starting
  for ((round = 0; killed < wanted && round < 1000; round++)); do
    case $((round % 4)) in
      0) job=(--jsonl in -o signed) check=(--jsonl signed) ;;
      1) job=(--tree tree --exclude '*.sig' --exclude '.*' --bundle bundle.json) check=(-C tree --bundle bundle.json) ;;
      *) job=(--tree tree) check=(--tree tree) ;;
    esac
    pqsign sign -q -k k.key --batch-size 16 "${job[@]}" &
    sleep "0.0$(printf %02d $((RANDOM % 40)))"
    kill -9 $! 2>/dev/null || true
    wait $! || killed=$((killed + 1))
    run pqsign verify -q -p k.pub "${check[@]}"
    [[ $status == 0 || ($status == 3 && ${check[0]} == --tree) ]] || fail "round $round: $output"
    same "$(wc -l <signed)" 600
  done
  same "$killed" $wanted
  pqsign sign -k k.key --tree tree --resume
  pqsign verify -p k.pub --tree tree
  same "$(find tree -type f | wc -l)" 600
  pqsign sign -k k.key --jsonl in -o signed
  pqsign sign -k k.key a --bundle bundle.json
  no_temporaries
}

@test "an interrupted stream keeps its finished records, and leaves the older file" {
  records 1 | pqsign sign -k k.key --jsonl - >older
  for signal in INT:130 TERM:143; do
    cp older out
    mkfifo feed
    env --default-signal pqsign sign -k k.key --jsonl feed -o out --report r.json 3>&- &
    exec 7>feed
    records 50 >&7
    await temporary_has_lines 50
    kill -"${signal%:*}" $!
    wait $! && status=0 || status=$?
    exec 7>&-
    same "$status" "${signal#*:}"
    cmp out older
    same "$(pqsign verify -p k.pub --jsonl out.partial --json | wc -l)" 50
    jq -e '.items.ok == 50' r.json
    no_temporaries
    rm feed out.partial
  done
}

@test "a full disk, or a failed rename or sync, is never success and tears nothing" {
  many_files 10
  records 40 >in
  pqsign sign -k k.key --tree tree
  pqsign sign -k k.key --jsonl in -o signed
  pqsign sign -k k.key a b --bundle bundle.json
  # shellcheck disable=SC2317 # each_call_fails calls it
  all_whole() {
    pqsign verify -q -p k.pub --tree tree
    pqsign verify -q -p k.pub --bundle bundle.json
    cat signed* | pqsign verify -q -p k.pub --jsonl -
    same "$(wc -l <signed)" 40
  }
  for kind in write rename sync; do
    each_call_fails $kind all_whole pqsign sign -k k.key --tree tree
    each_call_fails $kind all_whole pqsign sign -k k.key -C tree aaaa --report r.json
    each_call_fails $kind all_whole pqsign sign -k k.key --jsonl in -o signed --batch-size 16
    each_call_fails $kind all_whole pqsign sign -k k.key a b --bundle bundle.json
  done
  exits 2 pqsign sign -k k.key --jsonl in -o /dev/full
  said "No space left"
  exits_harmlessly 2 bash -c 'ulimit -f 1; pqsign sign -k k.key --tree tree'
}

@test "a closed pipe ends the job with an error" {
  yes | pqsign sign -k k.key --lines - 2>log | head -n 1 >first
  same "${PIPESTATUS[1]}" 2
  grep -q "Broken pipe" log
  exits 2 bash -c 'pqsign sign -k k.key --lines a >&-'
}

@test "a file that changes while it is read is not signed" {
  truncate -s 8M growing
  WHEN_READ=growing THEN='echo more >>growing' exits 2 faulty pqsign sign -k k.key growing
  said "changed while it was read"
  [ ! -e growing.sig ]
}

@test "two runs on one tree do not damage each other" {
  many_files 1000
  pqsign keygen -o second
  for _ in 1 2 3; do
    pqsign sign -k second.key --tree tree &
    pqsign sign -k k.key --tree tree
    wait $!
    pqsign verify -p . --tree tree
  done
  pqsign keygen -o third
  pqsign sign -k k.key --tree tree --bundle bundle.json
  pqsign sign -k second.key --tree tree --bundle bundle.json --add -p k.pub &
  pqsign sign -k third.key --tree tree --bundle bundle.json --add -p k.pub
  wait $!
  pqsign verify -p . --tree tree --bundle bundle.json --threshold 3
  no_temporaries
}

@test "a failure of the random source, at any call, yields no key or signature" {
  # shellcheck disable=SC2317 # each_call_fails calls it
  nothing_new() { same "$(echo *)" "a b k.key k.pub"; }
  each_call_fails random nothing_new pqsign keygen -o new --count 3 --batch-size 1
  rm new.*
  each_call_fails random nothing_new pqsign keygen -o new --count 30 --batch-size 10 # large draws have another source
  rm new.*
  each_call_fails write nothing_new pqsign keygen -o new
  rm new.*
  each_call_fails random nothing_new pqsign sign -k k.key a b --bundle out
  rm out
  each_call_fails random nothing_new pqsign sign -k k.key a b --threads 1
  rm ./*.sig
  each_call_fails random nothing_new pqsign keygen --alg falcon-512 -o ../falcon
  each_call_fails random nothing_new pqsign sign -k ../falcon.key a --bundle out
  rm out
  each_call_fails random nothing_new pqsign sign -k ../falcon.key a
}

@test "no seed, key or passphrase is left in memory, after success or failure" {
  unless_sanitized "sanitizers have their own memory"
  echo "correct horse battery" >pass
  seed=$(grep -v ^- k.key | base64 -d | tail -c 32 | hex)
  expanded=$( (grep -v ^- k.key | base64 -d | tail -c 32 && printf '\6\5') | openssl dgst -shake256 -xoflen 128 -binary | hex)
  pqsign keygen -o locked --passphrase file:pass
  records 600 >in

  FIND_AT_EXIT=$(printf FIND_AT_EXIT | hex) exits 99 faulty pqsign sign -k k.key a
  for secret in "${seed:32}" "${expanded:96:32}" "${expanded:224}" "$(sed -n 2p k.key | cut -c41-60 | tr -d '\n' | hex)"; do
    for device in cpu cpu:portable; do
      FIND_AT_EXIT=$secret exits 0 faulty pqsign sign -k k.key --device $device --jsonl in -o out
    done
    FIND_AT_EXIT=$secret exits 2 faulty pqsign sign -k k.key --jsonl in -o /dev/full
  done
  FIND_AT_EXIT=$(printf "horse battery" | hex) exits 0 faulty pqsign sign -k locked.key --passphrase file:pass a

  pqsign keygen --alg falcon-512 -o falcon
  for offset in 30 500 1000; do # f, g and F
    secret=$(grep -v ^- falcon.key | base64 -d | tail -c +$offset | head -c 16 | hex)
    FIND_AT_EXIT=$secret exits 0 faulty pqsign sign -k falcon.key --jsonl in -o out
    FIND_AT_EXIT=$secret exits 2 faulty pqsign sign -k falcon.key --jsonl in -o /dev/full
  done
}

@test "a process that holds a key cannot dump core" {
  mkfifo feed
  (ulimit -Sc "$(ulimit -Hc)" && exec pqsign sign -k k.key --lines feed >out) 3>&- &
  exec 7>feed
  echo line >&7
  await test -s out
  grep -E '^Max core file size +0 +0' "/proc/$!/limits"
  exec 7>&-
  wait $!
}

@test "a failing GPU that was named is an error, and no bad signature is written" {
  many_files 100
  for fault in open memory launch wrong weak; do
    rm -f tree/*.sig
    GPU_FAULT=$fault exits 2 pqsign_faulty_gpu sign -k k.key --tree tree --device cuda --batch-size 10
    exits 3 pqsign verify -p k.pub --tree tree
  done
  same "$(find tree -name '*.sig')" ""
}

@test "auto shares a long job with the GPU, and finishes on the CPU with a warning if that fails" {
  seq 5000 >log
  truncate -s 20M log # after so many short lines, this long one makes the job look endless
  for fault in none open memory launch wrong weak; do
    GPU_FAULT=$fault exits 0 pqsign_faulty_gpu sign -k k.key --threads 1 --batch-size 256 --lines log -o sigs --report r.json
    if [ $fault = none ]; then jq -e '.devices | length == 2 and all(.items > 0)' r.json; else said "going on without the GPU"; fi
    pqsign verify -p k.pub --lines log --signatures sigs
  done
  GPU_FAULT=open exits 0 pqsign_faulty_gpu sign -k k.key a b
  never_shown GPU
}
