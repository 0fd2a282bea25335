#!/usr/bin/env bats
load helpers

seal() { pqsign sign -k k.key --lines log --seal seal "$@"; }
check() { pqsign verify -p k.pub --lines log --seal seal "$@"; }
prove() { pqsign prove --lines log --seal seal "$@"; }
payloads() { jq -r '.payload | @base64d' seal; }
sizes() { payloads | jq -j '.size, " "'; }

# Checkpoints at 10, 20 and 30 lines.
three_checkpoints() { for size in 10 20 30; do seq $size >log && seal -q "$@"; done; }

draws() { "${PYTHON:-python3}" "$BATS_TEST_DIRNAME/seal_draws.py" "$1"; }
needs_pymerkle() { "${PYTHON:-python3}" -c 'import pymerkle' || lacking "pymerkle in \$PYTHON"; }

@test "roots and proofs are pymerkle's, for every size up to 300" {
  unless_sanitized "it starts a thousand processes"
  needs_pymerkle
  draws every_small_size
}

@test "roots and proofs are pymerkle's, for large logs and each digest" {
  needs_pymerkle
  draws large_sizes
}

@test "each way of tampering with a log or its seal is named, and is not sealed over" {
  unless_sanitized "it starts hundreds of processes"
  draws tampering
}

@test "after kill -9 every finished checkpoint verifies, and the next run carries on" {
  unless_sanitized "it starts hundreds of processes"
  draws kills
}

@test "a seal grows by a checkpoint for each run that finds new whole lines" {
  : >log
  : >seal
  exits 3 check
  printed "no checkpoint"
  printf 'one\ntw' >log
  SOURCE_DATE_EPOCH=86400 exits 0 seal --meta host=a --json
  said "line 2 of log has no LF"
  same "$output" "{\"line\":1,\"last_line\":1,\"status\":\"ok\",\"key_id\":\"$(key_id k.pub)\",\"key_file\":\"k.key\"}"
  same "$(jq -r .payloadType seal)" application/vnd.pqsign.checkpoint+json
  root=$(printf '\0one' | sha512sum | cut -d' ' -f1)
  same "$(payloads)" "{\"size\":1,\"digest\":\"sha512\",\"root\":\"$root\",\"created\":\"1970-01-02T00:00:00Z\",\"meta\":{\"host\":\"a\"}}"
  exits_harmlessly 0 seal --meta host=a
  exits 3 check
  printed "line 2: not sealed yet"
  exits 0 check --allow-extra
  said "1 extra line, not checked"
  printf 'o\nthree\n' >>log
  exits 0 seal --meta host=a
  said "sealed 2 lines"
  same "$(sizes)" "1 3 "
  exits 0 check --report report
  said "verified 3 lines"
  same "$(jq -c '[.items.ok, .bytes]' report)" "[3,14]"
  same "$(pqsign inspect --json seal | jq -c '[.type, .checkpoints, .size, .digest]')" '["seal",2,3,"sha512"]'
}

@test "an empty log is sealed, and one with no whole line is not" {
  : >log
  seal
  same "$(payloads | jq -r '"\(.size) \(.root)"')" "0 $(sha512sum <log | cut -d' ' -f1)"
  exits_harmlessly 0 seal
  exits 0 check
  printf 'one\rtwo\r' >log
  exits_harmlessly 2 seal
  said "no whole line"
  exits 3 check
  echo >>log && seal
  check
  same "$(sizes)" "0 1 "
}

@test "a run with other keys or pairs adds a checkpoint, and may not drop one by mistake" {
  pqsign keygen -q -o new
  seq 10 >log && seal
  seal --meta host=a
  seal --meta host=a -k new.key
  exits_harmlessly 0 seal --meta host=a -k new.key
  exits_harmlessly 2 seal -k new.key
  said "has host=a"
  exits_harmlessly 2 seal --meta host=a
  said "$(key_id new.pub)"
  seal --meta host=b -p new.pub
  same "$(sizes)" "10 10 10 10 "
  check
  sed -n 3p seal >third
  pqsign verify -p k.pub -p new.pub --threshold 2 --require host=a --lines log --seal third
  exits_harmlessly 1 seal --meta host=b --require host=b
}

@test "a revoked key's checkpoint counts for nothing, and a later one may cover it" {
  pqsign keygen -q -o old --alg ed25519
  key_id old.pub >old.id
  for size in 10 20; do seq $size >log && pqsign sign -k old.key --lines log --seal seal; done
  exits 1 check --revoked old.pub
  printed revoked
  exits_harmlessly 1 seal --revoked old.pub
  exits_harmlessly 2 seal -p old.pub --revoked k.pub
  cp seal by-old
  seal -p old.pub
  echo 21 >>log && seal --revoked old.pub
  exits 1 check
  for revoked in old.pub old.id; do check --revoked $revoked; done
  tail -n 1 by-old >>seal
  exits 1 check --revoked old.pub
}

@test "a whole checkpoint counts without its LF" {
  three_checkpoints
  truncate -s -1 seal
  check
  same "$(pqsign inspect --json seal | jq -c '[.checkpoints, .size]')" "[3,30]"
  sed -i 25s/.*/forged/ log
  exits_harmlessly 1 seal
  seq 31 >log && seal
  check
  same "$(sizes)" "10 20 30 31 "
  tr -d '\n' <seal >joined
  exits_harmlessly 2 pqsign sign -k k.key --lines log --seal joined
  said "several checkpoints on one line"
}

@test "the zeros that a power cut leaves at the end of a seal are cut off, and no others" {
  seq 10 >log
  head -c 4800 /dev/zero >seal
  seal
  check
  { head -c 4000 /dev/zero && echo 'AAAA"}]}'; } >torn
  cat torn >>seal
  exits 3 check
  seal
  check
  cat torn seal >damaged
  exits_harmlessly 1 pqsign sign -k k.key --lines log --seal damaged
  truncate -s 2M image
  exits_harmlessly 2 pqsign sign -k k.key --lines log --seal image
}

@test "a log is read through zlib if its name says so, and is otherwise said to be compressed" {
  three_checkpoints
  { head -n 12 log | gzip && tail -n +13 log | gzip; } >log.gz
  packed() { pqsign verify -p k.pub --seal seal --lines "$1"; }
  packed log.gz
  same "$(pqsign prove --lines log.gz --seal seal --line 13)" "$(prove --line 13)"
  cp log.gz unnamed
  exits 1 packed unnamed
  printed compressed
  head -c -3 log.gz >cut.gz
  cat log.gz a >joined.gz
  : >empty.gz
  cp log plain.gz
  for name in cut joined empty plain; do
    exits 2 packed $name.gz
    said "not a sound gzip file"
  done
}

@test "the lines of a pipe get a checkpoint when the run is stopped" {
  mkfifo pipe
  pqsign sign -k k.key --lines pipe --seal seal 3>&- &
  exec 4>pipe
  seq 100000 >log
  # A pipe holds 64 KiB, so all of the log has been read once more than that has gone in after it.
  { cat log && head -c 100000 /dev/zero; } >&4
  kill $!
  wait $! || same $? 143
  check
}

@test "inspect reads a long seal in constant memory" {
  unless_sanitized "it measures memory"
  seq 10 >log && seal
  yes "$(<seal)" | head -n 30000 >long
  same "$(/usr/bin/time -f %M -o peak pqsign inspect --json long | jq .checkpoints)" 30000
  (($(cat peak) < 40 * 1024))
}

@test "the auditor's example agrees with verify, with Python's cryptography alone" {
  "${PYTHON:=python3}" -c 'import cryptography.hazmat.primitives.asymmetric.mldsa' || lacking "cryptography in \$PYTHON"
  audit() { "$PYTHON" "$REPO/examples/check-seal.py" "$@"; }
  : >log && seal
  audit k.pub seal log
  seq 13 >log && seal
  audit k.pub seal log
  for line in 1 6 12 13; do
    prove --line $line -o proof
    same "$(audit k.pub proof)" $line
  done
  for change in '.line = 12' '.message_base64 = "MTQ="' '.path |= .[1:]' '.path += .path[:1]' '.checkpoint.signatures = []'; do
    jq "$change" proof >changed
    exits 1 audit k.pub changed
    never_shown Traceback
  done
  pqsign keygen -q -o other
  exits 1 audit other.pub seal log
  for change in 3s/3/x/ 13d 13p; do
    sed $change log >changed
    exits 1 audit k.pub seal changed
    never_shown Traceback
  done
  cp -r "$REPO/tests/fixtures/seal-dir" old
  audit old/log.pub old/seals/000001.seal old/app.log.2.gz
}

@test "verify names the lines that differ, those in doubt, and those that are missing" {
  three_checkpoints
  sed -i 3s/3/x/ log
  exits 1 check
  same "$output" "lines 1 to 10: the log differs from what checkpoint 1 sealed
lines 11 to 30: cannot be checked, since the log differs before that"
  seq 30 | head -c -1 >log
  exits 3 check --allow-extra
  same "$output" "lines 21 to 30: the log is shorter than checkpoint 3: it has only 29 whole lines"
  exits_harmlessly 1 seal
  rm log
  exits 3 check
  exits_harmlessly 2 seal
  seq 30 >log && rm seal
  exits 3 check --allow-extra
}

@test "a last checkpoint that is repeated or damaged fails, even with --allow-extra" {
  three_checkpoints
  cp seal good
  for last in "$(tail -1 good)" "not JSON" "$(pqsign sign -q -k k.key a --bundle -)"; do
    { cat good && echo "$last"; } >seal
    exits 1 check --allow-extra
    printed "seal: checkpoint 4: "
    exits_harmlessly 1 seal --force
    exits 1 prove --line 1
  done
  exits 2 pqsign verify -p k.pub --bundle <(head -1 good)
}

@test "an unfinished checkpoint is incomplete, and only a run that accepts the log cuts it off" {
  three_checkpoints
  truncate -s -2 seal
  exits 3 check --allow-extra
  printed "unfinished"
  sed -i 1d log
  exits_harmlessly 1 seal
  seq 20 >log
  exits 0 seal
  said "cut off"
  same "$(sizes)" "10 20 "
  for size in 3 100; do
    truncate -s $size seal
    exits 3 check
    seal
    check
  done
}

@test "a full disk leaves the seal as it was" {
  three_checkpoints
  echo more >>log
  for fault in write:1 sync:1 sync:2; do FAIL_CALL=$fault exits_harmlessly 2 faulty seal; done
  limited() { (ulimit -f $(($(stat -c %s seal) / 1024 + 1)) && seal); }
  exits_harmlessly 2 limited
  seal
  check
}

@test "any keys may seal, and the policy applies to every checkpoint" {
  pqsign keygen -q -o falcon --alg falcon-512
  pqsign keygen -q -o classic --alg ed25519
  three_checkpoints -k falcon.key -k classic.key --meta host=a
  check -p falcon.pub -p classic.pub --threshold 3 --require host=a --require-key falcon.pub
  echo 31 >>log && seal --meta host=b -p falcon.pub -p classic.pub
  echo 32 >>log && seal -k falcon.key --meta host=a
  check
  for demand in --threshold=2 --require=host=a --require-key=falcon.pub; do
    exits 1 check -p falcon.pub "$demand" --json
    printed "checkpoint 4: "
    never_shown '"ok"'
  done
  exits 1 pqsign verify -p falcon.pub --lines log --seal seal
  printed "lines 31 to 32: checkpoint 4: no trusted key"
}

@test "a new key takes over only if it is told to trust the old one, and keeps the digest" {
  three_checkpoints --digest sha384 --context audit
  pqsign keygen -q -o new --alg ml-dsa-44
  echo 31 >>log
  again() { pqsign sign -k new.key --lines log --seal seal --context audit "$@"; }
  exits_harmlessly 1 again
  said "with -p"
  exits_harmlessly 2 again -p k.pub --digest sha256
  again -p k.pub
  check -p new.pub --context audit
  exits 1 check -p new.pub
}

@test "no output replaces a seal, even with --force" {
  three_checkpoints
  jq -cS . seal >reordered
  { echo damaged && cat seal; } >damaged
  for file in seal reordered damaged; do
    exits_harmlessly 2 pqsign sign -k k.key a --bundle $file --force
    said "is a seal"
    exits_harmlessly 2 pqsign sign -k k.key --lines log -o $file --force
    exits_harmlessly 2 prove --line 1 -o $file --force
  done
  cp seal a.sig
  exits_harmlessly 2 pqsign sign -k k.key a --force
  exits_harmlessly 2 pqsign sign -k k.key a --resume
  exits_harmlessly 2 check --report seal --force
}

@test "a seal is not added to a file of another kind" {
  seq 3 >log
  printf 'notes without an LF' >seal
  exits_harmlessly 2 seal
  said --force
  exits 2 check
  said "not a seal"
  seal --force
  check
  ln log same-log
  for file in same-log k.key - /dev/null .; do
    exits_harmlessly 2 pqsign sign -k k.key --lines log --seal $file --force
  done
}

@test "a seal that an editor has saved still verifies, or is refused and kept" {
  three_checkpoints
  utf16 <seal >wide
  pqsign verify -p k.pub --lines log --seal wide
  exits_harmlessly 2 pqsign sign -k k.key --lines log --seal wide --force
  tr '\n' '\r' <seal >joined
  exits_harmlessly 2 pqsign sign -k k.key --lines log --seal joined
  said "CR alone"
  sed -i '1s/^/\xef\xbb\xbf/; s/$/\r\n/' seal
  echo 31 >>log
  printf '{"pay' >>seal
  seal
  check
}

@test "a proof stands without the log, and fails if any part of it changes" {
  three_checkpoints --meta host=a
  echo 31 >>log
  prove --line 12 -o proof
  prove --line 13 -o proof
  exits_harmlessly 2 prove --line 13 -o a
  exits 3 prove --line 31
  same "$output" ""
  sed -i 20s/$/x/ log
  exits_harmlessly 1 prove --line 13 -o proof
  seq 29 >log
  exits_harmlessly 3 prove --line 13 -o proof
  rm log

  exits 0 pqsign verify -p k.pub --proof proof --require host=a
  said "line 13 of 30"
  same "$(jq -r '.message_base64 | @base64d' proof)" 13
  same "$(pqsign inspect --json proof | jq -c '[.type, .line, .size]')" '["proof",13,30]'
  changed() { jq "$1" proof | pqsign verify -p k.pub --proof -; }
  changed .
  for change in '.line = 14' '.line = 45' '.message_base64 = "MTQ="' '.path |= reverse' '.path |= .[1:]' \
    '.path += .path[:1]' '.checkpoint.signatures = []' ".checkpoint = $(sed -n 2p seal)"; do
    exits 1 changed "$change"
  done
  for change in '.line = 0' '.line = -1' '.line = "13"' '.path[0] = "00"' 'del(.message_base64)' .checkpoint; do
    exits 2 changed "$change"
  done
  exits 1 pqsign verify -p k.pub --proof proof --require host=b
  exits 1 pqsign verify -p k.pub --proof proof --threshold 2
  exits 3 pqsign verify -p k.pub --proof absent
}

@test "memory does not grow with a line's length, or with the count of lines" {
  unless_sanitized "it measures memory"
  truncate -s 150M log
  head -c 3000000 /dev/zero | tr '\0' '\n' >>log
  /usr/bin/time -f %M -o peak pqsign sign -k k.key --lines log --seal seal --digest sha256 --threads 4
  (($(cat peak) < 64 * 1024))
  exits 2 prove --line 1
  said "limit of 64 MiB"
}

@test "options that a seal or a proof cannot honour are usage errors" {
  three_checkpoints
  prove --line 1 >proof
  for words in "--shard 0/2" "-o out" "--signatures out" "--bundle out" --base64 --resume --add "--every 1" \
    "--follow --every 0" "--digest sha224"; do
    # shellcheck disable=SC2086 # it is several words
    exits_harmlessly 2 seal $words
  done
  for words in "--seal new a" "--seal new --jsonl log" "--lines log --follow" "-p k.pub a" "--lines log --meta a=b" \
    "--lines - --seal new --follow" "--lines . --seal new" "--lines log --seal new --digest parallelhash256"; do
    # shellcheck disable=SC2086
    exits_harmlessly 2 pqsign sign -k k.key $words </dev/null
  done
  for words in "--proof proof a" "--proof proof --lines log" "--proof proof --tree ." "--proof proof --allow-extra" \
    "--proof proof --bundle proof" "--proof proof --sums a" "--seal seal" "--lines log --seal seal --ignore-missing" \
    "--lines log --seal seal --signatures a" "--lines - --seal -"; do
    # shellcheck disable=SC2086
    exits 2 pqsign verify -p k.pub $words </dev/null
  done
  exits 2 prove --line 0
}

@test "a first checkpoint must have the pairs that are required" {
  exits_harmlessly 2 pqsign sign -k k.key --lines a --seal new --require product=a
  pqsign sign -k k.key --lines a --seal new --require product=a --meta product=a
}

@test "a seal that an editor gave a byte-order mark goes on, and one in UTF-16 is named" {
  pqsign sign -k k.key --lines a --seal plain
  { printf '\xef\xbb\xbf' && cat plain && head -c 500 plain; } >marked
  same "$(pqsign inspect --json marked | jq .last_line_unfinished)" true
  utf16 <plain >wide
  echo more >>a
  pqsign sign -k k.key --lines a --seal marked
  pqsign verify -p k.pub --lines a --seal marked
  exits_harmlessly 2 pqsign sign -k k.key --lines a --seal wide
  said UTF-16
}
