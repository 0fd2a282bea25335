#!/usr/bin/env bats
# Keys that a helper holds. tests/support/key_helpers/pqsign-key-test says what its keys mean.
# shellcheck disable=SC2154 # bats sets stderr
load helpers

PATH=$REPO/tests/support/key_helpers:$PATH

# Makes the helper of the scheme "sh" from the lines of a shell script.
shell_helper() {
  mkdir -p bin
  printf '%s\n' '#!/bin/sh' "$@" >bin/pqsign-key-sh
  chmod +x bin/pqsign-key-sh
  PATH=$PWD/bin:$PATH
}

introduction() { jq -cn --arg key "$(grep -v ^- "$1" | tr -d '\n')" "{public_key_base64: \$key, accepts: [\"mu\"]} + ${2:-{\}}"; }

ten_files() {
  mkdir many
  seq 10 | split -l 1 -d - many/
}

@test "a helper's key works wherever a local one does" {
  pqsign keygen -q -o local --alg falcon-512
  for key in test:k test:k,accepts=message; do
    pqsign pubkey -k $key | cmp - k.pub
    pqsign sign -q -k $key --expect-key k.pub --context release a b
    pqsign verify -q -p k.pub --context release a b
    records 3 | pqsign sign -q -k $key --jsonl - | pqsign verify -q -p k.pub --jsonl -
    pqsign sign -q -k $key --format jws --lines a | pqsign verify -q -p k.pub --format jws --lines -
    pqsign sign -q -k $key -k local.key a b --bundle bundle
    pqsign verify -q -p . --threshold 2 --bundle bundle
  done
  rm bundle
  pqsign sign -q -k local.key a b --bundle bundle
  pqsign sign -q -k test:k a b --bundle bundle --add -p local.pub
  pqsign verify -q -p . --threshold 2 --bundle bundle
  pqsign sign -q -k test:k --lines a --seal seal
  pqsign verify -q -p k.pub --lines a --seal seal
  for name in k local k; do echo "{\"message\":\"m\",\"key_id\":\"$(key_id $name.pub)\"}"; done >mixed
  pqsign sign -q -k test:k -k local.key --jsonl mixed | pqsign verify -q -p . --jsonl -
  pqsign sign -q -k test:local a # Falcon has no mu
  pqsign verify -q -p local.pub a
  exits_harmlessly 2 pqsign sign -k test:k --expect-key local.pub b
}

@test "the helper is started once, and is sent only mu where it takes that" {
  truncate -s 20M large
  pqsign sign -q -k test:k,log=log --prehash sha512 --batch-size 1 a b large
  pqsign verify -q -p k.pub --prehash sha512 a b large
  same "$(head -n 1 log)" '{"version":1,"key":"test:k,log=log"}'
  jq -se '.[1:] | map(.id) == [1, 2, 3] and all(keys == ["id", "mu_base64"] and (.mu_base64 | length) == 88)' log
}

@test "a helper that takes whole messages is sent none past its limit, nor what only mu can carry" {
  key=test:k,accepts=message,max_message_bytes=6
  truncate -s 1T huge
  exits 2 pqsign sign -k $key,log=log --context c a huge
  said "huge: it is longer than the 6 bytes that its key's helper takes"
  said "--bundle"
  same "$(tail -n +2 log)" '{"id":1,"message_base64":"YWxwaGEK","context_base64":"Yw=="}'
  rm huge
  exits 2 pqsign sign -k $key - -o endless.sig </dev/zero
  exits 2 pqsign sign -k $key --jsonl <(records 1)
  printed '"error"'
  exits_harmlessly 2 pqsign sign -k $key a --bundle bundle
  exits_harmlessly 2 pqsign sign -k $key --prehash sha512 b
  said "takes only whole messages"
  exits_harmlessly 2 pqsign sign -k $key --external-mu --jsonl /dev/null
}

@test "answers may come in any order, and no more are awaited than the helper allows" {
  records 12 >in
  pqsign sign -q -k test:k,max_in_flight=4,reverse=4 --jsonl in --batch-size 12 -o out
  pqsign verify -q -p k.pub --jsonl out
  same "$(jq .id out)" "$(seq 12)"
  exits 2 pqsign sign -k test:k,max_in_flight=3,delay=0.3,fault=exit,log=log --jsonl in
  same "$(tail -n +2 log | wc -l)" 3
}

@test "a helper that goes wrong stops the job with one error, and what it had signed is kept for --resume" {
  pqsign keygen -q -o other
  ten_files
  while read -r fault kept message; do
    rm -f many/*.sig
    timeout=120
    [ "$fault" != hang ] || timeout=6
    exits 2 pqsign sign -k "test:k,fault=$fault,after=4" --key-timeout "$timeout" --no-self-check --threads 1 --tree many
    said "pqsign-key-test $message"
    same "$(grep -c pqsign-key-test <<<"$stderr")" 1
    no_temporaries
    signatures=(many/*.sig)
    same "${#signatures[@]}" "$kept"
    pqsign verify -q -p k.pub "${signatures[@]%.sig}"
  done <<'END'
hang 4 gave no answer within 6 s
crash 4 was killed by signal 9
flood 4 wrote a line that is no answer: it is longer than the limit
chatter 4 wrote a line that is no answer: it is not one JSON object
twice 5 answered request 5 twice
early 4 answered request 1005, which it was not sent
mixed-up 4 gave a signature that does not verify
other-key 4 gave a signature that does not verify
short 4 gave a signature that does not verify
give-up 4 gave up: the token was pulled out
exit 4 exited with status 7
END
  pqsign sign -q -k test:k,log=log --tree many --resume
  same "$(tail -n +2 log | wc -l)" 6
  pqsign verify -q -p k.pub --tree many
}

@test "a helper that keeps answering has not timed out, but one that forgets a request has" {
  records 40 >in
  pqsign sign -q -k test:k,max_in_flight=64,pace=0.2 --key-timeout 6 --jsonl in --batch-size 40 -o out
  pqsign verify -q -p k.pub --jsonl out
  exits 2 pqsign sign -k test:k,max_in_flight=64,fault=forget-one --key-timeout 3 --jsonl in
  said "gave no answer within 3 s"
}

@test "after a helper's fault an older bundle or stream is left as it was" {
  pqsign keygen -q -o other
  records 5 >in
  pqsign sign -q -k k.key a --bundle bundle
  pqsign sign -q -k k.key --jsonl in -o out
  cp out older
  for fault in exit twice other-key refuse-one; do
    exits_harmlessly 2 pqsign sign -k test:k,fault=$fault a b --bundle bundle
  done
  exits 2 pqsign sign -k test:k,fault=exit,after=3 --jsonl in -o out
  cmp out older
  same "$(jq 'select(.signature) | .id' out.partial)" "$(seq 3)"
  exits 2 pqsign sign -k test:k,fault=twice a # the answer too many comes after the last that was wanted
}

@test "an item that the helper refuses fails alone" {
  ten_files
  exits 2 pqsign sign -k test:k,fault=refuse-one,after=2 --threads 1 --tree many
  said "02: pqsign-key-test did not sign it: not today"
  said "signed 9 of 10 files"
}

@test "a helper's death ends a stream that is still open, and an interruption ends the wait for a helper" {
  mkfifo feed
  exec {feed}<>feed
  records 2 >&"$feed"
  exits 2 pqsign sign -k test:k,fault=exit,after=1 --jsonl feed
  said "exited with status 7"

  records 2 >in
  pqsign sign -k test:k,fault=hang,after=1,log=log --key-timeout 600 --jsonl in -o out 3>&- &
  await grep -qs '"id":2' log
  kill $!
  wait $! || same $? 143
  same "$(jq 'select(.signature) | .id' out.partial)" 1
}

@test "a helper that does not introduce a key that can sign is an error" {
  pqsign keygen -q -o kem --alg ml-kem-512
  pqsign keygen -q -o falcon --alg falcon-512
  while IFS='|' read -r script message; do
    shell_helper "$script"
    exits_harmlessly 2 pqsign sign -k sh:x a
    said "$message"
  done <<END
exit 0|exited with status 0 before it had answered
exec yes|it is not one JSON object
exec cat|it has no 'public_key_base64'
printf '%s\n' '{"error":"no such \u001b key"}'|cannot use the key: no such \x1b key
echo '{"public_key_base64":"AAAA","accepts":["mu"]}'|damaged
echo '$(introduction k.pub '{max_in_flight: 0}')'|'max_in_flight' is 0
echo '$(introduction kem.pub)'|does not sign
echo '$(introduction falcon.pub)'|accepts nothing
END
  shell_helper "exec sleep 600"
  exits_harmlessly 2 pqsign sign -k sh:x --key-timeout 1 a
  said "gave no answer within 1 s"
}

@test "a helper is found beside pqsign, or else in PATH, and a file of that name wins" {
  exits 2 pqsign sign -k absent:x a
  said "no helper pqsign-key-absent"
  shell_helper "echo '{\"error\":\"from PATH\"}'"
  cp bin/pqsign-key-sh bin/pqsign-key-pkcs11
  exits 2 pqsign sign -k 'pkcs11:?module-path=/dev/null' a
  said "cannot load /dev/null"
  cp bin/pqsign-key-sh pqsign-key-here
  PATH=:$PATH exits 2 pqsign sign -k here:x a
  said "no helper"
  cp k.key sh:x
  pqsign sign -q -k sh:x a
  exits_harmlessly 2 pqsign sign -k test:k,log=log --deterministic a
  exits 2 pqsign verify -p test:k a
  said "pqsign pubkey"
}

@test "the PIN goes to one helper on its input, and neither it nor a passphrase goes anywhere else" {
  export PIN=$'s3"cr\\et\té' PASS=sesame
  pqsign keygen -q -o local --passphrase env:PASS
  exits 0 pqsign sign -v -k test:k,log=log --pin env:PIN a --json --report report.json
  same "$(head -n 1 log | jq -r .pin)" "$PIN"
  never_shown s3
  run ! grep s3 report.json

  # shellcheck disable=SC2016 # the helper expands them
  shell_helper 'read -r line' '{ echo "$# $line"; env; cat <&7; } >seen 2>&1' \
    'printf "%s\n" "$line" | jq -c "{error: (\"wrong: \" + .pin)}"'
  KEY=$(cat k.key) exits 2 pqsign sign -k local.key -k env:KEY -k sh:x --passphrase env:PASS a --bundle bundle 7<<<sesame
  same "$(head -n 1 seen)" '0 {"version":1,"key":"sh:x"}'
  run ! grep -e sesame -e PRIVATE seen
  exits 2 pqsign sign -k sh:x --pin env:PIN a
  said "wrong: [PIN]"
  run ! grep ^PIN= seen

  PIN='' exits_harmlessly 2 pqsign sign -k test:k,log=log --pin env:PIN b
  said "the PIN is empty"
  exits_harmlessly 2 pqsign sign -k test:k,log=log -k test:local,log=log --pin env:PIN b --bundle bundle
  exits_harmlessly 2 pqsign sign -k test:k,log=log --pin s3cret b
  never_shown s3cret
  for uri in 'pkcs11:object=a?pin-value=s3cret' 'pkcs11:pin-value=s3cret;object=a' 'PKCS11:?a=b&PIN-VALUE=s3cret'; do
    for command in "sign -v a -k" "pubkey -k" "verify a -p" inspect; do
      # shellcheck disable=SC2086 # several words
      exits 2 pqsign $command "$uri"
      said "--pin"
      never_shown s3cret
    done
  done
}
