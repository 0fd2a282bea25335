#!/usr/bin/env bats
# sign --seal --follow
# shellcheck disable=SC2030,SC2031 # each test has a sealer of its own
load helpers

check() { pqsign verify -p k.pub --lines "${1:-log}" --seal "${2:-seal}"; }
covers() { [ "$(tail -n 1 "${2:-seal}" | jq -r '.payload | @base64d | fromjson | .size')" = "$1" ]; }

# Starts a sealer on a log of so many lines, and waits for its first checkpoint.
follow() {
  rm -f seal
  seq "$1" >log
  env --default-signal=HUP pqsign sign -k k.key --lines log --seal seal --follow "${@:2}" 2>errors 3>&- &
  sealer=$!
  await covers "$1"
}

teardown() { [ -z "${sealer:-}" ] || kill -9 "$sealer"; }

@test "lines are sealed as they come, and an unfinished one waits" {
  follow 3 --every 0.01
  printf '4\nfi' >>log
  await covers 4
  touch log
  printf 've\n' >>log
  await covers 5
  kill "$sealer"
  ends_with 143
  check
  same "$(wc -l <seal)" 3
}

@test "a signal seals what has been written, however long --every is" {
  for signal in TERM HUP; do
    follow 3 --every 3600
    echo 4 >>log
    kill -$signal "$sealer"
    ends_with $((128 + $(kill -l $signal)))
    said "sealed 4 lines"
    check
  done
}

@test "renaming the log ends the run well, with its last lines sealed" {
  follow 3 --every 3600
  echo 4 >>log
  mv log log.1
  echo new >log
  ends_with 0
  said rotated
  check log.1
}

@test "a rotated log's last line is sealed without its LF, and its seal is then closed" {
  follow 3 --every 3600
  printf 'last words' >>log
  mv log log.1 && mv seal seal.1
  ends_with 0
  check log.1 seal.1
  same "$(pqsign prove --lines log.1 --seal seal.1 --line 4 | jq -r '.message_base64 | @base64d')" "last words"
  exits_harmlessly 0 pqsign sign -k k.key --lines log.1 --seal seal.1
  for more in '\n' 'more\n'; do
    printf '%b' "$more" >>log.1
    exits 1 pqsign verify -p k.pub --lines log.1 --seal seal.1 --allow-extra
    exits_harmlessly 1 pqsign sign -k k.key --lines log.1 --seal seal.1
  done
}

@test "the sealer waits for a writer that still has the rotated log open" {
  follow 3 --every 0.01 --linger 3600
  exec 4>>log
  mv log log.1
  sleep 1.2
  echo 4 >&4
  await covers 4
  echo 5 >&4
  exec 4>&-
  ends_with 0
  check log.1
}

@test "a log that is compressed as soon as it is rotated is not taken for removed" {
  follow 3 --every 3600
  kill -STOP "$sealer"
  echo 4 >>log && mv log log.1 && gzip log.1 && : >log
  kill -CONT "$sealer"
  ends_with 0
  check log.1.gz
}

@test "the sealer waits for a log that does not exist yet" {
  pqsign sign -k k.key --lines log --seal seal --follow 2>errors 3>&- &
  sealer=$!
  await grep -q waiting errors
  seq 3 >log
  await covers 3
  kill "$sealer"
  ends_with 143
  check
}

@test "an old line that is edited while the log grows is found before the run ends" {
  rotate() { mv log log.1; }
  stop() { kill "$sealer"; }
  for ending in rotate stop; do
    follow 100000 --every 0.01
    kill -STOP "$sealer"
    printf X | dd of=log bs=1 seek=10000 conv=notrunc status=none && echo more >>log
    kill -CONT "$sealer"
    await covers 100001
    $ending
    ends_with 2
    said rewritten
  done
}

@test "a seal that is removed, replaced or edited under an idle sealer is an error" {
  leave_a_copy() { mv seal seal~ && cp seal~ seal; }
  for change in "rm seal" leave_a_copy "flip_byte seal 100"; do
    follow 3
    sleep 0.05 # so that the seal's time moves
    $change
    ends_with 2
    said "by another program"
  done
  follow 3
  mv seal elsewhere
  kill "$sealer"
  ends_with 2
}

@test "lines that were read get a checkpoint before a truncation ends the run" {
  follow 3 --every 3600
  read_so_far() { awk '/^rchar/ { print $2 }' "/proc/$sealer/io"; }
  [ "$(read_so_far)" ] || skip "needs to see how much the sealer has read"
  wanted=$(($(read_so_far) + 1000000))
  yes 123456789 | head -n 100000 >lines
  kill -STOP "$sealer" && cat lines >>log && kill -CONT "$sealer"
  has_read() { (($(read_so_far) > wanted)); }
  await has_read
  is_idle() { before=$(read_so_far) && sleep 0.1 && (($(read_so_far) - before < 1000)) && ! grep -q ') [RD] ' "/proc/$sealer"/task/*/stat; }
  await is_idle
  cp log copy && : >log
  ends_with 2
  check copy
}

@test "a stream is appended to a log, which is sealed" {
  stream() { pqsign sign -k k.key --lines - --follow -o log --seal seal; }
  printf 'one\ntwo' | stream
  printf 'cut sho' >>log
  echo three | stream
  stream </dev/null
  same "$(cat log)" $'one\ntwo\ncut sho\nthree'
  check
  sed -i 1s/one/forged/ log
  exits_harmlessly 1 stream <<<more
  exits_harmlessly 2 stream <log
  for file in k.key seal - log.gz; do
    exits_harmlessly 2 pqsign sign -k k.key --lines a --follow -o $file --seal new --force
  done
}

@test "a signal ends a stream, with all that has arrived sealed" {
  mkfifo pipe
  pqsign sign -k k.key --lines pipe --follow -o log --seal seal 2>errors 3>&- &
  sealer=$!
  exec 4>pipe
  echo one >&4
  await covers 1
  printf 'two\nthr' >&4
  kill "$sealer"
  ends_with 143
  same "$(cat log)" $'one\ntwo\nthr'
  check
}

@test "truncating, rewriting, replacing or removing the log is an error, and nothing more is sealed" {
  rewrite_in_the_middle() { printf x | dd of=log bs=1 seek=50000 conv=notrunc status=none; }
  grow_anew() { kill -STOP "$sealer" && seq 2 50000 >log && kill -CONT "$sealer"; }
  for change in "truncate -s 0 log" rewrite_in_the_middle grow_anew "sed -i 1d log" "rm log"; do
    follow 40000 --every 0.01
    $change
    ends_with 2
    same "$(wc -l <seal)" 1
  done
}

@test "two sealers cannot share a seal, and a sealer notices if its seal is changed" {
  follow 3 --every 0.01
  ln -s seal link
  exits 2 pqsign sign -k k.key --lines log --seal link --force
  said "in use"
  check
  : >seal
  echo 4 >>log
  ends_with 2
  said "by another program"
}

@test "the live-log example does not seal a history that was edited while it was down" {
  seq 3 >log
  "$REPO/examples/sign-live-log.sh" k.key log 2>errors 3>&- &
  sealer=$!
  await covers 3 log.seal
  kill "$sealer"
  ends_with 143
  check log log.seal
  seq 2 5 >log
  exits_harmlessly 1 "$REPO/examples/sign-live-log.sh" k.key log
}
