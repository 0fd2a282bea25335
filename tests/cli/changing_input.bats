#!/usr/bin/env bats
# What was read is what is there.
load helpers

# Runs pqsign, and the shell command given second once the first bytes of the file have been read.
while_reading() { WHEN_READ=$1 THEN=$2 faulty pqsign "${@:3}"; }

# It overwrites the first byte of the file, which has been read by then, and hides that.
sly_change() { echo "printf X | dd of=$1 conv=notrunc status=none && touch -d 2001-02-03 $1"; }

@test "a file that changes while it is read is an error, even with its time put back" {
  pristine() { head -c 1M /dev/zero >large && touch -d 2001-02-03 large; }
  for envelope in --signature-dir=sigs --signatures=list --bundle=out.json; do
    pristine
    pqsign sign -k k.key large $envelope
    for job in "sign -kk.key" "verify -pk.pub"; do
      pristine
      exits 2 while_reading large "$(sly_change large)" "${job% *}" "${job#* }" large $envelope --json
      same "$(verdicts)" "large error"
      printed "changed while it was read"
    done
  done
}

@test "a stream that shrinks or is overwritten while it is read is an error" {
  for form in --lines --jsonl; do
    for change in 'truncate -s 100 log' "$(sly_change log)"; do
      records 20 >log && touch -d 2001-02-03 log
      exits 2 while_reading log "$change" sign -k k.key $form log -o out
      said "while it was read"
      [ ! -e out ]
      rm -f out.partial
    done
  done
  records 20 | pqsign sign -k k.key --jsonl - >signed
  exits 2 while_reading signed ': >signed' verify -p k.pub --jsonl signed
}

@test "a stream may grow while it is read" {
  for form in --lines --jsonl; do
    records 20 >log
    while_reading log "echo '{\"message\":\"late\"}' >>log" sign -k k.key $form log --signatures list
    same "$(wc -l <log)" 21
    pqsign verify -p k.pub $form <(head -n "$(wc -l <list)" log) --signatures list
  done
}

@test "some shard notices a record that was blanked" {
  records 5 >in
  pqsign sign -k k.key --jsonl in --signatures list
  for line in 1 2 5; do
    sed "${line}s/.*//" in >blanked
    for part in 0 1; do pqsign verify -p k.pub --jsonl blanked --signatures list --shard $part/2 || echo "status $?"; done >found
    grep -q "^line $line: " found
    grep -qx "status 3" found
  done
}

@test "an item that is gone is named once, however many entries it has" {
  seq 2 >log
  pqsign sign -k k.key --lines log -o list
  exits 3 pqsign verify -p k.pub --lines <(seq 1) --signatures <(sed 2p list) --json
  same "$(verdicts)" "1 ok,2 missing"
}

@test "a shard refuses an output inside its tree, which would renumber the others, unless it is excluded" {
  make_tree
  for output in --signatures --report; do
    exits_harmlessly 2 pqsign sign -k k.key --tree dist --shard 0/2 $output dist/0-part
    said --exclude
  done
  exits_harmlessly 2 pqsign sign -k k.key --tree dist --shard 0/2 --signatures k.key --report dist/0-report
  for part in 0 1; do pqsign sign -k k.key --tree dist --shard $part/2 --signatures dist/$part-part --exclude '?-part'; done
  pqsign verify -p k.pub --tree dist --exclude '?-part' --signatures <(cat dist/?-part)
}

@test "a shard that has become empty replaces its older result" {
  make_tree
  seq 4 >log
  pqsign sign -k k.key --tree dist --shard 3/4 --signatures files
  pqsign sign -k k.key --lines log --shard 3/4 --signatures lines
  same "$(cat files lines | wc -l)" 2
  rm dist/app && seq 3 >log
  pqsign sign -k k.key --tree dist --shard 3/4 --signatures files
  pqsign sign -k k.key --lines log --shard 3/4 --signatures lines
  same "$(cat files lines)" ""
}

@test "a file that changes while the last signatures are put in place is an error, and keeps a newer signature" {
  mkdir many && for name in {10..29}; do echo "$name" >"many/$name"; done
  pqsign sign -k k.key --tree many
  once() { echo "[ -e ran ] || { touch ran && $1; }"; }

  BEFORE_RENAME=$(once 'echo more >>many/10') exits 2 faulty pqsign sign -k k.key --tree many --threads 1
  said "changed during the job"

  rm ran
  echo new >newer && pqsign sign -k k.key newer
  BEFORE_RENAME=$(once 'cp newer many/29 && cp newer.sig many/29.sig') exits 2 faulty pqsign sign -k k.key --tree many --threads 1
  pqsign verify -p k.pub --tree many
}
