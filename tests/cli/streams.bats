#!/usr/bin/env bats
load helpers

@test "records keep their fields and their order, whatever shares the work" {
  records 3000 >in
  pqsign sign -k k.key --jsonl in --threads 5 --batch-size 7 --device cpu,cpu:portable --report r.json >out
  same "$(jq -c 'del(.alg, .key_id, .signature)' out)" "$(cat in)"
  jq -e '(.devices | map(.items) | min > 0 and add == 3000)' r.json
  same "$(pqsign verify -p k.pub --jsonl - --json --batch-size 100 <out | jq .id)" "$(seq 3000)"
  sed -i '1234s/record/Record/' out
  exits 1 pqsign verify -p k.pub --jsonl out
  same "$output" "line 1234: the signature does not match (id 1234)"
}

@test "a record's own bytes are passed on untouched" {
  record='{"id": [1.10, 123456789012345678901234567890, null], "message":"\u00e9\n", "x":{"a":true}'
  exits 0 pqsign sign -k k.key --jsonl - --deterministic <<<"$record}"
  printed "$record,\"alg\":\"ml-dsa-65\""
  printf 'é\n' >a
  same "$(jq -r .signature <<<"$output")" "$(pqsign sign -k k.key --deterministic --base64 - <a)"
}

@test "a bad record gives an error in its place, and the rest go on" {
  cat >in <<'EOF'
{"id":1,"message":"good"}
{"id":2}
{"message":"x","message_base64":"eA==","id":3}
{"id":4,"message":"x","mess\u0061ge":"y"}
{"id":5,"message":7}
{"id":6,"message_base64":"eB=="}
{"id":7,"message":"x","signature":"AAAA"}
{"id":8,"message":"x","alg":"ml-dsa-44"}
{"id":9,"message":"x","key_id":"00"}
{"id":10,"message":"x","context":"mine"}
{"id":11,"mu_base64":"AAAA"}
{"id":12,"message":"x","other":[1,tru]}
{"id":13,"message":"x"} {}
{"message":"cut
["message"]

{"id":17,"message":"good","alg":"ml-dsa-65"}
EOF
  exits 2 pqsign sign -k k.key --jsonl in
  same "$(jq -sc 'map(select(.error) | .line)' <<<"$output")" "[2,3,4,5,6,7,8,9,10,11,12,13,14,15]"
  same "$(jq -sc 'map(.id)' <<<"$output")" "[1,2,3,4,5,6,7,8,9,10,11,12,13,null,null,17]"
  said "in: line 4: the field 'message' is repeated"
  exits 2 pqsign verify -p k.pub --jsonl - --json <<<"$output"
  same "$(jq -sc 'map(select(.status == "ok") | .id)' <<<"$output")" "[1,17]"
}

@test "JSON Lines read the same however they were saved" {
  records 3 >clean
  (printf '\xef\xbb\xbf' && sed 's/$/\r/' clean) >windows
  utf16 <clean >wide
  head -c -1 clean >unended
  for form in windows wide unended; do
    same "$(pqsign sign -k k.key --deterministic --jsonl "$form")" "$(pqsign sign -k k.key --deterministic --jsonl clean)"
  done
}

@test "no record picks its own context unless that is asked for" {
  echo '{"message":"x","context":"mine"}' >in
  pqsign sign -k k.key --jsonl in --context-from-records >out
  pqsign verify -p k.pub --jsonl out --context mine
  pqsign verify -p k.pub --jsonl out --context-from-records
  exits 2 pqsign verify -p k.pub --jsonl out
  jq -c 'del(.context)' out >bare
  exits 1 pqsign verify -p k.pub --jsonl bare
}

@test "an external mu gives the signature of its message" {
  grep -v ^- k.pub | base64 -d | tail -c +23 | openssl dgst -shake256 -xoflen 64 -binary >key-hash
  mu=$( (cat key-hash && printf '\0\0' && cat a) | openssl dgst -shake256 -xoflen 64 -binary | base64 -w0)
  pqsign sign -k k.key --jsonl - --external-mu <<<"{\"mu_base64\":\"$mu\"}" >out
  pqsign verify -p k.pub --jsonl out --external-mu
  exits 2 pqsign verify -p k.pub --jsonl out
  jq -r .signature out >a.sig
  pqsign verify -p k.pub a
}

@test "key_id chooses among keys of several sets in one stream" {
  for set in 44 65 87; do pqsign keygen --alg "ml-dsa-$set" --count 20 -o "keys$set"; done
  cat keys??.pub >all.pub
  key_id all.pub | shuf --random-source=k.pub | jq -Rc '{key_id: ., message: "x"}' >in
  pqsign sign -k keys44.key -k keys65.key -k keys87.key --jsonl in >out
  same "$(jq -r .alg out | sort | uniq -c | xargs)" "20 ml-dsa-44 20 ml-dsa-65 20 ml-dsa-87"
  pqsign verify -p all.pub --jsonl out
  jq -c 'del(.key_id)' out >anonymous
  same "$(pqsign verify -p all.pub --jsonl anonymous --json | jq .key_id)" "$(jq .key_id in)"
  exits 1 pqsign verify -p keys44.pub --jsonl out
  printed "is not trusted"
  exits 2 pqsign sign -k keys44.key --jsonl <(records 1)
}

@test "a record's own key is used only on request, and authenticates no one" {
  pqsign keygen -o stranger
  records 3 | pqsign sign -k stranger.key --jsonl - |
    jq -c --arg key "$(grep -v ^- stranger.pub | tr -d '\n')" '.public_key_base64 = $key' >out
  exits 1 pqsign verify -p k.pub --jsonl out
  exits 0 pqsign verify --keys-from-records --jsonl out
  said "no signer was authenticated"
  exits 1 pqsign verify --keys-from-records --jsonl <(jq -c --arg id "$(key_id k.pub)" '.key_id = $id' out)
}

@test "--lines signs each line's own bytes, and notices a log that is changed, shortened or extended" {
  printf 'one\r\n\n\xff\0two\nthree' >log
  pqsign sign -k k.key --lines log -o sigs
  same "$(jq -sc 'map(.line)' sigs)" "[1,2,3,4]"
  pqsign verify -p k.pub --lines log --signatures <(tac sigs)
  exits 1 pqsign verify -p k.pub --signatures sigs --lines <(tr -d '\r' <log)
  exits 3 pqsign verify -p k.pub --signatures sigs --lines <(head -n 3 log)
  printed "line 4: it has a signature, but is missing"
  exits 3 pqsign verify -p k.pub --signatures sigs --lines <(cat log && printf '\nfour\n')
  printed "line 5: the signature is missing"
  exits 2 pqsign verify -p k.pub --lines log --signatures <(cat sigs && head -n 1 sigs)
}

@test "an empty stream is signed" {
  exits 0 pqsign sign -k k.key --jsonl /dev/null
  same "$output" ""
}

@test "a record comes out while its producer is still thinking" {
  coproc SIGNER { pqsign sign -k k.key --jsonl -; }
  for id in 1 2 3; do
    printf '{"id":%s,"message":"x"}\n' "$id" >&"${SIGNER[1]}"
    read -r -t 20 line <&"${SIGNER[0]}"
    same "$(jq .id <<<"$line")" "$id"
  done
  kill "$SIGNER_PID"
}

@test "a slow consumer holds the producer back, and memory does not grow with the stream" {
  unless_sanitized "sanitizers have their own memory"
  seq 100000 | command time -f %M -o peak pqsign sign -k k.key --device cpu --threads 2 --lines - |
    (sleep 3 && wc -l) >count
  same "$(cat count)" 100000
  [ "$(cat peak)" -lt 51200 ]
}

@test "inspect looks past the items that failed" {
  printf 'bad\n{"message":"x"}\n' >in
  exits 2 pqsign sign -k k.key --jsonl in -o signed
  same "$(pqsign inspect --json signed | jq -r '"\(.type) \(.lines)"')" "signed records 2"
}
