#!/usr/bin/env bats
# sign, verify and prove with --seal-dir
# shellcheck disable=SC2030,SC2031 # each test has a sealer of its own
load helpers

seal() { pqsign sign -k k.key --lines app.log --seal-dir seals --linger 0.01 "$@"; }
audit() { pqsign verify -p k.pub --seal-dir seals "$@"; }
last_checkpoints() { for file in seals/*.seal; do tail -n 1 "$file"; done | jq '.payload | @base64d | fromjson'; }

# Each generation's size, and how its seal ends.
history() { last_checkpoints | jq -r '"\(.size) \(first(("closed", "gap", "absent") as $state | select(.[$state]) | $state) // "open")"' | paste -sd,; }
has_history() { [ "$(history 2>/dev/null)" = "$1" ]; }
generations() { audit --json "$@" | jq -r '"\(.generation) \(.path)"' | paste -sd,; }

# As logrotate does it with create.
rotate() {
  for number in 5 4 3 2 1; do
    for suffix in "" .gz; do [ ! -e app.log.$number$suffix ] || mv app.log.$number$suffix app.log.$((number + 1))$suffix; done
  done
  mv app.log app.log.1 && : >app.log
}

# Generations 1 to 3 are closed on days 2 to 4 of 1970, and the fourth is open.
four_days() {
  for day in 0 1 2 3; do
    ((day == 0)) || rotate
    seq -f "day $day line %.0f" 5 >>app.log
    SOURCE_DATE_EPOCH=$((day * 86400)) seal -q "$@"
  done
}

follow() {
  pqsign sign -k k.key --lines app.log --seal-dir seals --follow --every 0.01 "$@" 2>errors 3>&- &
  sealer=$!
}

teardown() { [ -z "${sealer:-}" ] || kill -9 "$sealer"; }

draws() {
  unless_sanitized "it starts hundreds of processes"
  command -v logrotate || lacking logrotate
  "${PYTHON:-python3}" "$BATS_TEST_DIRNAME/rotation_draws.py" "$@"
}

@test "50 rotations with create leave no line unsealed" { draws create; }
@test "50 rotations with nocreate and compress leave no line unsealed" { draws compress; }
@test "50 rotations with delaycompress and a lingering writer leave no line unsealed" { draws delaycompress; }
@test "50 rotations with dateext and olddir leave no line unsealed" { draws dateext; }
@test "50 rotations under a sealer from cron leave no line unsealed" { draws cron; }
@test "50 rotations with copytruncate are sealed, but for the gaps that are reported" { draws copytruncate; }

@test "each generation is closed with its last words, and the audit says which log is which" {
  seq 3 >app.log && SOURCE_DATE_EPOCH=0 seal
  printf 'last words' >>app.log && rotate && gzip app.log.1 && seq 2 >app.log
  SOURCE_DATE_EPOCH=86400 seal
  exits_harmlessly 0 seal
  same "$(history)" "4 closed,2 open"
  same "$(last_checkpoints | jq -rs '.[1].previous.hash')" "$(tail -n 1 seals/000001.seal | jq -j '.payload | @base64d' | sha512sum | cut -c-128)"
  exits 0 audit app.log app.log.1.gz --require log=app.log
  said "app.log.1.gz: generation 1 of app.log, 4 lines, sealed from 1970-01-01T00:00:00Z to 1970-01-02T00:00:00Z"
  same "$(audit --json <(zcat app.log.1.gz) - <app.log | jq -c '[.generation, .lines, .closed]' | paste -sd,)" "[1,4,true],[2,2,false]"
  exits 1 audit app.log* --require log=other.log --json
  never_shown '"ok"'
  pqsign prove --lines app.log.1.gz --seal-dir seals --line 4 -o proof
  exits 0 pqsign verify -p k.pub --proof proof
  said "line 4 of 4 in generation 1 of app.log"
  exits 3 pqsign prove --lines app.log --seal-dir seals --line 3
  exits 1 pqsign prove --lines a --seal-dir seals --line 1
  pqsign verify -p k.pub --lines app.log.1.gz --seal seals/000001.seal
}

@test "quiet days and days that are alike each get a generation, however seldom the sealer runs" {
  echo before >app.log.1
  : >app.log && seal
  rotate && seal
  rotate && rotate && seq 3 >app.log && seal
  rotate && seq 3 >app.log && gzip app.log.[14] && seal
  same "$(history)" "0 closed,0 closed,0 closed,3 closed,3 open"
  exits 1 audit app.log*
  same "$output" "app.log.5: no seal covers it"
  rm app.log.5
  audit app.log*
  exits 3 audit app.log app.log.[123]*
}

@test "a copy of the logs and seals is sealed on, with no generation repeated" {
  seq 3 >app.log && seal
  rotate && seal
  mkdir copy && cp -r app.log* seals k.* copy && cd copy
  seal
  seq 2 >>app.log && rotate && seal
  same "$(history)" "3 closed,2 closed,0 open"
  audit app.log*
}

@test "rotated logs are found under the names that other programs give them" {
  for names in "app.1.log app.2.log" "app.log-20270102 app.log-20270101" "app-2027-01-02.log app-2027-01-01.log"; do
    mkdir "$names" && cp k.* "$names" && pushd "$names"
    read -r newer older <<<"$names"
    echo one >app.log && seal
    mv app.log "$older" && gzip "$older" && echo two >"$newer" && echo other | tee app-1.log >app.log && seal
    same "$(generations app.log "$newer" "$older.gz")" "1 $older.gz,2 $newer,3 app.log"
    popd
  done
  mkdir old && : >app.log && seal
  echo one >>app.log && mv app.log old/anything && : >app.log && seal --old-logs old
  audit old/anything app.log
}

w() { seq -f "$1 %g" 3 >>app.log; }

# The real logrotate, with the rules in $rules.
rot() {
  command -v logrotate >/dev/null || lacking logrotate
  printf '"%s" {\n%s\n}\n' "$PWD/app.log" "${rules//,/$'\n'}" >rules
  logrotate --force --state state rules
}

@test "an edited log is not taken for that of an empty generation" {
  w a && seal && rotate && seal
  sed -i s/a/X/ app.log.1 && mv app.log gone && w b
  exits 1 seal
  said "app.log.1 gets no seal"
  exits_harmlessly 1 seal
  same "$(history)" "3 closed,0 gap,3 open"
}

@test "a log that was empty at the last run, and has gone since, is a gap" {
  w a && seal && rotate && seal
  w b && mkdir old && mv app.log old && w c
  exits 1 seal
  same "$(history)" "3 closed,0 gap,3 open"
}

@test "an edited log does not pass as the tail of an empty generation" {
  w a && seal && rotate && seal
  sed s/a/X/ app.log.1 >app.log.2
  exits 1 audit --allow-extra app.log.1 app.log.2
  w a && audit --allow-extra app.log app.log.1
}

@test "lines added to a closed log do not pass as the tail of a live one that is alike" {
  w a && seal && rotate && w a && seal
  echo forged >>app.log.1
  exits 1 audit --allow-extra app.log*
}

@test "prove takes no other generation for that of a log that is changed, or that is like another" {
  w a && w b && seal && rotate && w a && seal
  prove() { pqsign prove --lines app.log.1 --line 1 "$@"; }
  prove --seal-dir seals >/dev/null
  cp app.log.1 kept && echo forged >>app.log.1
  exits 1 prove --seal-dir seals
  exits 1 prove --seal seals/000001.seal
  sed s/b/X/ kept >app.log.1
  exits 1 prove --seal-dir seals
  cp kept app.log.1 && w b && rotate && seal
  exits 2 prove --seal-dir seals
  said "both cover"
}

@test "an edited log is no good generation, alone or in a proof" {
  w a && seal
  sed -i s/a/X/ app.log && exits 1 seal
  exits 1 pqsign verify -p k.pub --lines app.log --seal seals/000002.seal
  printed "ended in a gap"
  exits 1 pqsign prove --lines app.log --seal-dir seals --line 1

  rm -r seals && echo a >app.log && seal
  echo X >app.log && exits 1 seal
  jq '{line: 1, message_base64: "WA==", path: [], checkpoint: .}' seals/000002.seal >proof
  exits 1 pqsign verify -p k.pub --proof proof
  printed "ended in a gap"
}

@test "logs that came and went after a first run that found none are sealed, and older ones are named" {
  echo old >app.log.1
  exits 3 seal
  said "app.log.1 gets no seal"
  exits 3 seal
  w a && rotate && w b && seal
  same "$(generations app.log app.log.1)" "1 app.log.1,2 app.log"
}

@test "an old empty log does not stand in for a live one that is gone" {
  : >app.log && SOURCE_DATE_EPOCH=0 seal
  rotate && SOURCE_DATE_EPOCH=0 seal
  rm app.log
  exits 3 audit app.log.1 --ignore-missing --since 1d
}

@test "a rotated log that was touched or edited hides none that came after it" {
  pending() { rm -rf seals app.log* && w a && seal && for day in b c d; do sleep 0.02 && rotate && w $day; done; }
  for change in "touch app.log.3" "sed -i s/nothing/x/ app.log.3" "touch app.log.2"; do
    pending && gzip app.log.1 && sleep 0.02 && $change
    seal
    same "$(history)" "3 closed,3 closed,3 closed,3 open"
    audit app.log*
  done
  pending && sleep 0.02 && sed -i s/a/X/ app.log.3
  exits 1 seal
  same "$(history)" "3 gap,3 closed,3 closed,3 open"
}

@test "an old log that someone has unpacked makes no gap" {
  night() { w "$1" && sleep 0.02 && rotate && gzip app.log.1 && seal; }
  : >app.log && seal
  night a && night b
  gunzip -k app.log.2.gz
  night c && night d
  audit app.log app.log.*.gz
}

@test "a later log does not stand in for one that was empty, and has gone since" {
  : >app.log && seal
  w a && rotate && w b && rotate && w c && rm app.log.2
  exits 1 seal
  [[ $(history) == "0 gap,"* ]]
}

@test "a mistyped directory signs no gap" {
  w a && seal
  exits_harmlessly 2 pqsign sign -k k.key --lines typo/app.log --seal-dir seals
  said "no directory typo"
}

@test "a gap is excused only along with the generation after it" {
  w a && SOURCE_DATE_EPOCH=0 seal
  sed -i s/a/X/ app.log && SOURCE_DATE_EPOCH=0 exits 1 seal
  rm seals/000001.seal
  exits 1 audit --ignore-missing --since 1d app.log
  printed "ended in a gap"
  rotate && SOURCE_DATE_EPOCH=0 seal && rm seals/000002.seal
  audit --ignore-missing --since 1d app.log
}

@test "a sealer that follows finds a log that is shredded, or is in transit to another directory" {
  for rules in "rotate 3,create,compress,shred" "rotate 3,create,renamecopy,olddir old,postrotate,sleep 0.5,endscript"; do
    rm -rf seals old app.log* && mkdir old
    w a
    pqsign sign -k k.key --lines app.log --seal-dir seals --old-logs old --linger 0.01 --follow --every 0.01 2>errors 3>&- &
    sealer=$!
    await has_history "3 open"
    rot && w b
    await has_history "3 closed,3 open"
    kill "$sealer"
    ends_with 143
    shopt -s nullglob && audit app.log* old/*
  done
}

@test "a stream's next log is as private as its last" {
  : >app.log && chmod 600 app.log
  { echo one && await has_history "1 open" && mv app.log app.log.1 && echo two; } |
    pqsign sign -k k.key --lines - --follow -o app.log --seal-dir seals --linger 0.01 --every 0.01
  same "$(stat -c %a app.log)" 600
}

@test "no output takes the name of a later seal, or of a rotated log" {
  w a && seal
  exits_harmlessly 2 pqsign prove --lines app.log --seal-dir seals --line 1 -o ./seals/000002.seal
  exits_harmlessly 2 seal --report seals/000002.seal
  exits_harmlessly 2 audit app.log --report seals/000002.seal
  rotate
  exits_harmlessly 2 seal --report app.log.1 --force
}

@test "a stream's lines that leave a log before the sealer has reached it fail the run" {
  for loss in "rm app.log" "sed -i s/10/99/ app.log" "truncate -s 0 app.log"; do
    rm -rf seals app.log*
    produce() {
      echo first && await has_history "1 open"
      exec 5>>app.log # the sealer waits for this writer
      rotate && echo pay 10 && await grep -q pay app.log
      $loss
      echo last && await grep -qs last app.log
    }
    stream() { produce | pqsign sign -k k.key --lines - --follow -o app.log --seal-dir seals --every 0.01 --linger 600; }
    exits 1 stream
  done
}

@test "logs that were rotated after the last closed one was deleted are not passed over in silence" {
  for rules in "rotate 2,create,compress" "rotate 1,nocreate" "rotate 1,copytruncate"; do
    rm -rf seals app.log*
    w a && seal && rot && seal
    w b && rot && w c
    [[ $rules == "rotate 1"* ]] || { rot && w d; }
    exits 1 seal
    for log in app.log.*; do said "$log gets no seal"; done
    exits_harmlessly 1 seal
    same "$(history)" "3 closed,0 gap,3 open"
  done
}

@test "copytruncate is noticed though the new log begins with the sealed lines" {
  rules="rotate 1,copytruncate"
  echo time,msg >app.log && seal
  w a && rot && echo time,msg >>app.log && seal
  same "$(history)" "4 closed,1 open"
  audit app.log*
  w b && rot && echo time,msg >>app.log
  exits 1 seal
  same "$(history)" "4 closed,1 gap,1 open"
}

@test "a follower notices such a copytruncate too" {
  rules="rotate 3,copytruncate"
  echo time,msg >app.log
  follow --linger 0.01
  await has_history "1 open"
  kill -STOP "$sealer" && w a && rot && echo time,msg >>app.log && w b && kill -CONT "$sealer"
  await has_history "4 closed,4 open"
}

@test "an editor's backup is no rotation" {
  w a && seal
  sed -i.bak s/a/X/ app.log
  exits 1 seal
  follow --linger 0.01
  w b
  await has_history "3 gap,6 open"
  sed -i.orig s/b/X/ app.log
  await has_history "3 gap,6 gap,6 open"
}

@test "logs that are numbered upwards, or dated with the day first, are sealed once each or leave a gap" {
  for names in ".1 .2 .3 .4" "-31-01-2027 -01-02-2027 -01-01-2028 -01-01-2029"; do
    rm -rf seals app.log*
    read -r one two three four <<<"$names"
    w a && seal && mv app.log "app.log$one" && w b && seal && mv app.log "app.log$two" && w c && seal
    same "$(history)" "3 closed,3 closed,3 open"
    audit app.log*
    mv app.log "app.log$three" && sleep 0.05 && w d && mv app.log "app.log$four" && w e
    if [ "$one" = .1 ]; then
      exits 1 seal
      said "app.log.4 gets no seal"
      same "$(history)" "3 closed,3 closed,3 closed,0 gap,3 open"
      exits_harmlessly 1 seal
    else
      seal
      audit app.log*
      exits_harmlessly 0 seal
    fi
  done
}

@test "after a gap, the logs that were rotated later are sealed" {
  w a && seal
  sed -i s/a/X/ app.log && rotate && w b && rotate && w c
  exits 1 seal
  said "app.log.2 gets no seal"
  same "$(generations app.log app.log.1)" "null seals/000001.seal,null app.log.1,3 app.log"
}

@test "a live log that is named twice is said to repeat" {
  w a && printf unfinished >>app.log && seal
  exits 1 audit app.log app.log --allow-extra
  printed "it repeats app.log"
}

@test "a stream's lines wait for the new log, while the old one is compressed" {
  mkfifo pipe
  pqsign sign -k k.key --lines pipe -o app.log --seal-dir seals --follow --every 0.01 --linger 0.01 2>errors 3>&- &
  sealer=$!
  exec 4>pipe
  echo one >&4
  await has_history "1 open"
  mv app.log app.log.1 && gzip app.log.1 && echo two >&4
  exec 4>&-
  ends_with 0
  same "$(cat app.log)" two
  audit app.log*
}

@test "a stream is appended to a log, and to no other kind of file" {
  pqsign sign -k k.key a && pqsign sign -k k.key --base64 b && pqsign sign -k k.key a --bundle bundle
  pqsign sign -k k.key --lines a -o list
  pqsign keygen -q -o other && gzip <a >packed
  for file in a.sig b.sig bundle list other.pub packed; do
    exits_harmlessly 2 pqsign sign -k k.key --lines a --follow -o $file --seal-dir seals --force
    said "will not append"
  done
  printf 'caf\xe9 \e[1m\0\n' >app.log
  echo more | pqsign sign -k k.key --lines - --follow -o app.log --seal-dir seals
  same "$(history)" "2 open"
}

@test "a log that is gone or changed leaves a gap, which fails the audit" {
  replace() { seq 20 30 >new && mv new app.log; }
  edit_and_rotate() { sed -i 1d app.log && rotate; }
  for change in replace "sed -i 2s/2/x/ app.log" "truncate -s 4 app.log" "rm app.log" edit_and_rotate; do
    rm -rf seals app.log*
    seq 3 >app.log && seal
    $change
    SOURCE_DATE_EPOCH=0 exits 1 seal
    said "there is a gap"
    echo more >>app.log && exits 1 seal
    [[ $(history) == "3 gap,"*" open" ]]
    exits 1 audit app.log --ignore-missing --since 1d
    printed "generation 1: there is a gap"
  done
}

@test "an old log that is edited does not become a new generation" {
  seq 3 >app.log && seal
  rotate && seal
  sed -i 2s/2/x/ app.log.1
  exits_harmlessly 0 seal
  exits 1 audit app.log* --ignore-missing --since 2999-01-01
}

@test "the audit names what is wrong with a history" {
  four_days
  mkdir ../good && cp -a app.log* seals ../good
  after() {
    rm -r app.log* seals && cp -a ../good/* .
    eval "$1"
    exits "$2" audit app.log* --allow-extra
    printed "$3"
  }
  after 'sed -i 2s/day/DAY/ app.log.2' 1 "app.log.2: no seal covers it"
  after 'echo late >>app.log.2' 1 "generation 2: it has gained 1 line since it was closed"
  after 'truncate -s -1 app.log.2' 1 "app.log.2: no seal covers it"
  after 'rm app.log.2' 3 "generation 2: none of the logs holds its 5 lines"
  after 'rm app.log.2 seals/000002.seal' 3 "generation 2, which ended at 1970-01-03T00:00:00Z, has no seal"
  after 'rm app.log.[23] seals/00000[12].seal' 3 "generations 1 to 2"
  after 'rm app.log seals/000004.seal' 3 "generation 3 has ended, and the next has no seal"
  after 'cp app.log.2 app.log.9' 1 "app.log.9: it repeats app.log.2"
  after 'cp app.log.3 app.log.2 && cp seals/000001.seal seals/000002.seal' 1 "its seal is that of generation 1"
  after 'sed -i 2d seals/000002.seal' 1 "generation 2: it was never closed"
  after 'head -n 1 seals/000002.seal >first && cat first >>seals/000002.seal' 1 "the seal ended with checkpoint 2"
  after 'echo notes >seals/000002.seal' 1 "is not a seal file"
  after 'rm seals/*' 3 "holds no seal"
  after 'gzip -S .Z app.log.2' 1 "it is compressed"
  mkdir other && cp k.* other && (cd other && four_days)
  after 'cp other/seals/000002.seal seals' 1 "the chain is broken"
  after 'echo more >>app.log' 0 ""
  said "1 extra line"
  exits 3 audit app.log*
}

@test "--since excuses the generations that were closed before it, and no others" {
  four_days
  rm app.log.[23] seals/000001.seal
  since() { audit app.log* --ignore-missing --since "$1"; }
  exits 0 since 1970-01-03T00:00:01Z
  said "ignored 2 missing files"
  exits 3 since 1970-01-03
  exits 3 since 1970-01-02
  printed "generation 1, which ended"
  since 1d
  rm app.log
  exits 3 since 2999-01-01
  seq -f "day 3 line %.0f" 5 >app.log && rm seals/000003.seal
  exits 1 since 2999-01-01
}

@test "a sealer adds nothing to seals that it cannot trust, or that are another log's" {
  four_days --meta host=a
  pqsign keygen -q -o new
  rotate
  exits_harmlessly 1 pqsign sign -k new.key --lines app.log --seal-dir seals --meta host=a
  exits_harmlessly 2 seal
  exits_harmlessly 2 seal --meta host=a --digest sha384
  exits_harmlessly 2 pqsign sign -k k.key --lines a --seal-dir seals --meta host=a
  said "holds the seals of app.log"
  exits_harmlessly 2 pqsign sign -k k.key --lines app.log.1 --seal seals/000004.seal --meta host=a
  cp seals/000002.seal seals/000005.seal
  exits_harmlessly 1 seal --meta host=a
}

@test "a new key's generation covers those of a key that is then revoked" {
  four_days
  pqsign keygen -q -o new
  by_new() { pqsign verify -p new.pub --revoked k.pub --seal-dir seals app.log*; }
  exits 1 by_new
  pqsign sign -k new.key -p k.pub --lines app.log --seal-dir seals
  by_new
  mkdir other && cp k.* other && (cd other && four_days)
  cp other/seals/000002.seal seals
  exits 1 by_new
  printed revoked
}

@test "a sealer that was killed between two generations, or within a write, carries on" {
  four_days
  for size in 0 100; do
    truncate -s $size seals/000004.seal
    exits 1 audit app.log*
    seal
    audit app.log*
  done
  truncate -s -100 seals/000003.seal
  rm seals/000004.seal
  seal
  same "$(history)" "5 closed,5 closed,5 closed,5 open"
}

@test "a full disk leaves a history that the next run completes" {
  for fault in write:1 write:2 sync:2 sync:4; do
    rm -rf seals app.log*
    seq 3 >app.log && seal
    rotate && seq 2 >app.log
    FAIL_CALL=$fault exits 2 faulty seal -q
    seal
    audit app.log*
  done
}

@test "a log that does not exist yet is waited for, and needs no log in the audit" {
  exits 3 seal
  follow
  await grep -q waiting errors
  seq 3 >app.log
  await has_history "3 open"
  exits 2 seal
  said "in use"
  mv app.log app.log.1
  await has_history "3 closed,0 absent"
  audit app.log.1
  seq 2 >app.log
  await has_history "3 closed,2 open"
  kill "$sealer"
  ends_with 143
  audit app.log*
}

@test "a run from cron leaves a generation open while it has a writer" {
  seq 3 >app.log && seal
  exec 4>>app.log
  rotate && echo 4 >&4
  exits 3 seal
  said "still has a writer"
  same "$(history)" "4 open"
  echo 5 >&4 && echo new >app.log && seal
  same "$(history)" "5 closed,1 open"
}

@test "a follower signs a gap, goes on, and ends with status 1" {
  seq 3 >app.log
  follow --linger 0.01
  await has_history "3 open"
  seq 5 9 >new && mv new app.log
  await has_history "3 gap,5 open"
  kill "$sealer"
  ends_with 1
}

@test "a follower closes a log that is at once compressed under a name that it does not read" {
  seq 3 >app.log
  follow
  await has_history "3 open"
  kill -STOP "$sealer" && echo 4 >>app.log && rotate && gzip -S .Z app.log.1 && kill -CONT "$sealer"
  await has_history "4 closed,0 open"
  kill "$sealer"
  ends_with 143
  audit app.log <(zcat <app.log.1.Z)
}

@test "a stream goes on into the new log after a rotation" {
  mkfifo pipe
  pqsign sign -k k.key --lines pipe -o app.log --seal-dir seals --follow --every 0.01 2>errors 3>&- &
  sealer=$!
  exec 4>pipe
  printf 'one\ntw' >&4
  await has_history "1 open"
  mv app.log app.log.1
  await has_history "1 closed,0 open"
  echo o >&4
  exec 4>&-
  ends_with 0
  same "$(cat app.log)" two
  audit app.log*
}

@test "the example's unit, rules and audit work together" {
  command -v logrotate || lacking logrotate
  here() {
    sed "s|/var/log/app|$PWD|g; s|/var/lib/pqsign/app|seals|; s|/usr/bin/pqsign|$PQSIGN|; s|%d/key|k.key|; s|systemctl .*|true|" \
      "$REPO/examples/live-log/$1"
  }
  here logrotate.conf >rules
  read -ra command < <(here pqsign-seal.service | sed -n 's/^ExecStart=//p')
  "${command[@]}" 2>errors 3>&- &
  sealer=$!
  for day in 1 2 3; do
    seq $day >>app.log
    await test -s seals/00000$day.seal
    logrotate --force --state state rules
  done
  kill "$sealer"
  ends_with 143
  same "$(history)" "1 closed,2 closed,3 closed,0 open"
  sh <(here audit.sh) k.pub
}

@test "options that a directory of seals cannot honour are usage errors" {
  seq 3 >app.log && seal
  for words in "--lines - --seal-dir new" "--seal-dir new a" "--lines app.log --seal-dir new --seal new.seal" \
    "--lines app.log --seal-dir new -o copy" "--lines app.log --seal new --linger 1" "--lines app.log --seal-dir a" \
    "--lines app.log.gz --seal-dir new" "--lines app.log --seal-dir seals --report seals/000001.seal --force"; do
    # shellcheck disable=SC2086 # it is several words
    exits_harmlessly 2 pqsign sign -k k.key $words </dev/null
  done
  for words in "" "app.log --ignore-missing" "app.log --since 1d" "--tree ." "app.log -s a" "app.log --shard 0/2" \
    "app.log --sums a" "- -" "app.log --report app.log --force"; do
    # shellcheck disable=SC2086
    exits_harmlessly 2 audit $words </dev/null
  done
  exits 2 pqsign prove --lines app.log --line 1
  exits 2 pqsign prove --lines - --seal-dir seals --line 1 <app.log
}
