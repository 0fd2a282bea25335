#!/usr/bin/env bats
# sign --seal --follow
load helpers

check() { pqsign verify -p k.pub --lines "${1:-log}" --seal "${2:-seal}"; }
covers() { [ "$(tail -n 1 "${2:-seal}" | jq -r '.payload | @base64d | fromjson | .size')" = "$1" ]; }

# Starts a sealer on a log of so many lines, and waits for its first checkpoint.
follow() {
  rm -f seal
  seq "$1" >log
  pqsign sign -k k.key --lines log --seal seal --follow "${@:2}" 2>errors 3>&- &
  sealer=$!
  await covers "$1"
}

# The sealer must end with that status.
ends_with() {
  local status=0
  wait "$sealer" || status=$?
  sealer=
  stderr=$(cat errors)
  same $status "$1" || fail "$stderr"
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

@test "the example's unit and logrotate keep each log beside its seal" {
  command -v logrotate || lacking logrotate
  here() { sed "s|/var/log/app|$PWD|g; s|/usr/bin/pqsign|$PQSIGN|; s|%d/key|k.key|; s|systemctl .*|true|" "$REPO/examples/live-log/$1"; }
  here logrotate.conf >rules
  read -ra command < <(here pqsign-seal.service | sed -n 's/^ExecStart=//p')
  : >app.log
  for day in 1 2; do
    seq "$day" >>app.log
    "${command[@]}" 2>errors 3>&- &
    sealer=$!
    await covers "$day" app.seal
    echo last >>app.log
    logrotate --force --state state rules
    ends_with 0
  done
  check app.log.1 app.seal.1
  check <(zcat app.log.2.gz) <(zcat app.seal.2.gz)
}
