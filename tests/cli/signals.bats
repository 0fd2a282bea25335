#!/usr/bin/env bats
load helpers

ended() { ! kill -0 "$1" 2>/dev/null; }

@test "a second signal does not cost the finished records" {
  mkfifo feed
  exec 7<>feed
  # shellcheck disable=SC2016 # the shell that pqsign starts expands it
  LD_PRELOAD=$FAULTS BEFORE_RENAME='kill -TERM $PPID' pqsign sign -k k.key --jsonl feed -o out 3>&- 7>&- &
  records 5 >&7
  await temporary_has_lines 5
  kill -TERM $!
  wait $! && status=0 || status=$?
  same "$status" 143
  same "$(pqsign verify -p k.pub --jsonl out.partial --json | wc -l)" 5
  no_temporaries
}

@test "SIGTERM ends a run whose reader has stopped reading" {
  seq 2000 >log
  mkfifo pipe
  exec 7<>pipe
  pqsign sign -k k.key --lines log --report r.json >pipe 3>&- 7>&- &
  read -r _ <&7 # the pipe holds less than the first batch
  kill -TERM $!
  await ended $! || { kill -9 $! && false; }
  wait $! && status=0 || status=$?
  same "$status" 143
  jq -e '.items.ok < 2000' r.json
}
