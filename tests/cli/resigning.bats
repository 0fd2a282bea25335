#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr
load helpers

resign() { pqsign sign --resign -k new.key -p k.pub "$@"; }
new_key() { pqsign keygen -o new --alg "${1:-ml-dsa-44}"; }

@test "signature files move to each kind of key, and one that fails keeps its own" {
  make_tree
  for alg in ml-dsa-44 falcon-512 slh-dsa-sha2-128f; do
    rm -rf new.* sigs && new_key $alg
    pqsign sign -k k.key --tree dist --signature-dir sigs
    cp sigs/app.sig older.sig
    echo tampered >>dist/app && rm sigs/lib/two.so.sig
    exits 1 resign --tree dist --signature-dir sigs --json
    same "$(verdicts)" "app invalid,doc/read me [é].txt ok,lib/one.so ok,lib/two.so missing"
    cmp sigs/app.sig older.sig
    [ ! -e sigs/lib/two.so.sig ]
    pqsign verify -p new.pub -C dist --signature-dir sigs lib/one.so
    exits_harmlessly 1 resign --tree dist --signature-dir sigs
  done
}

@test "a signature file that was text stays text, and one that was binary stays binary" {
  new_key
  pqsign sign -k k.key --base64 a && pqsign sign -k k.key b
  resign a b
  same "$(for name in a b; do pqsign inspect --json $name.sig; done | jq -r .encoding | paste -sd,)" base64,raw
  pqsign verify -p new.pub a b
  exits_harmlessly 0 resign a b

  for key in k new; do pqsign cert create -k $key.key --subject CN=$key --expires 1d -o $key.crt; done
  pqsign sign -k k.key --format cms --cert k.crt --base64 a
  resign --format cms --cert new.crt a
  grep -q "BEGIN CMS" a.p7s
  pqsign verify -p new.crt --format cms a
}

@test "a list keeps the entries of files that fail, and of those that are not named" {
  new_key
  cp a c && cp a d
  pqsign sign -k k.key a b c d --signatures list
  cp list older && echo tampered >>b && rm d
  exits 1 resign a b d --signatures list
  same "$(grep -v '"a"' list | sort)" "$(grep -v '"a"' older)"
  pqsign verify -p new.pub a --signatures list
  exits_harmlessly 1 resign a b d --signatures list

  echo damage >>list
  exits_harmlessly 2 resign c --signatures list
  exits_harmlessly 2 resign c --signatures absent
}

@test "the shards of a log's list lose none of each other's entries" {
  new_key
  seq 600 >log
  pqsign sign -k k.key --context log --lines log -o list
  resign --context log --lines log --signatures list --shard 0/2 &
  first=$!
  resign --context log --lines log --signatures list --shard 1/2
  wait $first
  pqsign verify -p new.pub --context log --lines log --signatures list

  sed -i '$d' log
  exits 3 resign --context log --lines log --signatures list
  same "$(wc -l <list)" 600
  exits_harmlessly 2 resign --context log --lines log -o other
}

@test "records keep their other fields, and a line that fails stays as it is" {
  new_key
  records 3 | sed '1s/}/, "n": 1.50,"x":{"alg":["}\\""]}}/' | pqsign sign -k k.key --jsonl - >signed
  sed -i '2s/record/forged/; 3s/"signature"/"sign\\u0061ture"/; 3a not JSON' signed
  for _ in first again; do
    exits 1 resign --jsonl signed -o moved
    same "$(sed -n '2p;4p' moved)" "$(sed -n '2p;4p' signed)"
  done
  same "$(head -n 1 moved | sed 's/,"alg":"ml-dsa-44".*//')" '{"id":1,"message":"record 1", "n": 1.50,"x":{"alg":["}\""]}'
  exits 1 pqsign verify -p new.pub --jsonl moved --json
  same "$(verdicts)" "1 ok,2 invalid,3 ok,4 error"
  exits_harmlessly 1 resign --jsonl moved -o moved
  cp moved before
  pqsign sign -k k.key --jsonl <(records 1) >>signed && sed -i 1s/record/forged/ signed
  exits 1 resign --jsonl signed -o moved
  cmp moved before

  exits 2 resign --jsonl - < <(cat k.key)
  never_shown "$(sed -n 2p k.key)"
  exits_harmlessly 2 resign --jsonl signed -o a
  exits_harmlessly 2 resign --jsonl signed -o signed --shard 0/2
  exits_harmlessly 2 resign --jsonl /dev/null -o moved
  exits_harmlessly 2 resign --jsonl signed --external-mu
  exits_harmlessly 2 pqsign sign --resign -k new.key --jsonl signed
}

@test "a long stream keeps its order, and is not replaced if it grows meanwhile" {
  new_key
  records 1500 | pqsign sign -k k.key --jsonl - >signed
  sed -i '1000s/record/forged/' signed
  exits 1 resign --jsonl signed -o signed --batch-size 32 --threads 3
  said "line 1000"
  same "$(jq .id signed)" "$(seq 1500)"
  exits 1 pqsign verify -p new.pub --jsonl signed
  said "verified 1499 of 1500"

  # The job waits for its results to be read, which fill the pipe long before its end.
  cp signed before
  { pqsign sign --resign -k k.key -p new.pub --jsonl signed -o signed --json --threads 1 2>errors || true; } |
    { read -r && echo late >>signed && cat >/dev/null; }
  echo late >>before
  cmp signed before
  grep -q changed errors
}

@test "a token keeps its payload and its header, and is held to its dates" {
  new_key
  printf '%s\n' '{"sub":"a"}' '{"exp":1600000000}' | pqsign sign -k k.key --format jws --header typ=JWT --lines - -o tokens
  cp tokens older
  exits 1 resign --format jws --lines tokens -o tokens
  same "$(tail -n 1 tokens)" "$(tail -n 1 older)"
  resign --format jws --lines tokens -o tokens --at 2020-01-01
  pqsign verify -p new.pub --format jws --lines tokens --at 2020-01-01
  same "$(cut -d. -f2 tokens)" "$(cut -d. -f2 older)"
  same "$(pqsign inspect --json tokens | jq -c '.header | del(.kid)')" '{"alg":"ML-DSA-44","typ":"JWT"}'
}

@test "only --resign replaces another key's SSH or CMS signature" {
  new_key ml-dsa-44-ed25519
  pqsign keygen -o old --alg ml-dsa-44-ed25519
  pqsign sign -k old.key --format ssh a
  exits_harmlessly 2 pqsign sign -k new.key --format ssh a
  exits_harmlessly 1 resign --format ssh a
  resign -p old.pub --format ssh a
  pqsign verify -p new.pub --format ssh a

  needs_openssl
  rm new.* && new_key
  for key in k new; do "$OPENSSL" req -x509 -key $key.key -subj /CN=$key -out $key.crt; done
  pqsign sign -k k.key --format cms --cert k.crt a
  resign --format cms --cert new.crt a
  pqsign verify -p new.crt --format cms a
  exits_harmlessly 0 resign --format cms --cert new.crt a
}

@test "a revoked key's word is not carried over, and a trust file's rules hold" {
  new_key
  pqsign sign -k k.key a b
  exits_harmlessly 1 resign --revoked k.pub a
  pqsign trust init t.json --name acme --threshold 2
  pqsign trust add t.json kim k.pub --required
  exits_harmlessly 2 pqsign sign --resign -k new.key --trust t.json a
  pqsign trust set t.json --threshold 1
  for _ in first again; do exits 0 pqsign sign --resign -k new.key --trust t.json a; done
  said "is not in t.json"
  pqsign verify -p new.pub a
  pqsign trust revoke t.json k.pub --since 2020-01-01
  exits_harmlessly 1 pqsign sign --resign -k new.key --trust t.json b
}

@test "a run in which nothing verifies leaves another output alone, and notes are no output" {
  pqsign keygen -o next
  pqsign sign -k next.key --format jws --lines a -o tokens
  exits_harmlessly 1 pqsign sign -k next.key --resign -p k.pub --format jws --lines b -o tokens
  pqsign sign -k k.key --format jws --lines a -o older
  pqsign sign -k k.key --format jws --lines b -o unrelated
  exits_harmlessly 2 pqsign sign -k next.key --resign -p k.pub --format jws --lines older -o unrelated
  pqsign keygen -o third
  pqsign sign -k third.key --format jws --lines b -o theirs
  exits_harmlessly 2 pqsign sign -k next.key --resign -p k.pub --format jws --lines older -o theirs
  cat older older theirs >mostly_ours
  exits_harmlessly 2 pqsign sign -k next.key --resign -p k.pub --format jws --lines older -o mostly_ours
  for _ in first again; do exits 1 pqsign sign -k next.key --resign -p k.pub --format jws --lines mostly_ours -o moved; done
  cat a older b >notes
  exits_harmlessly 2 pqsign sign -k next.key --resign -p k.pub --format jws --lines older -o notes
}

@test "a co-signer whose key was not given is not dropped" {
  needs_openssl
  for key in second next; do pqsign keygen -o $key; done
  for key in k second next; do "$OPENSSL" req -x509 -key $key.key -subj /CN=$key -out $key.crt; done
  "$OPENSSL" cms -sign -binary -in a -signer k.crt -inkey k.key -signer second.crt -inkey second.key -md sha512 -outform DER -out a.p7s
  resign() { pqsign sign -k next.key --cert next.crt --format cms a --resign -p k.pub "$@"; }
  exits_harmlessly 2 resign
  exits_harmlessly 0 pqsign sign -k k.key --cert k.crt --format cms a --resign -p second.pub
  resign -p second.pub
}

@test "no signature is replaced by one that the trust file is sure to refuse" {
  needs_openssl
  for name in other lapsed; do pqsign keygen -o $name; done
  "$OPENSSL" req -x509 -key lapsed.key -subj /CN=lapsed -not_before 20190101000000Z -not_after 20200101000000Z -out lapsed.crt
  pqsign trust init t.json --name acme
  pqsign trust add t.json kim k.pub lapsed.crt --required
  pqsign trust add t.json otto other.pub
  pqsign sign -k k.key a
  pqsign sign -k k.key --jsonl <(echo '{"message":"m"}') -o signed
  while read -r name reason; do
    exits_harmlessly 2 pqsign sign --resign -k "$name.key" --trust t.json a
    said "$reason"
    exits_harmlessly 2 pqsign sign --resign -k "$name.key" --trust t.json --jsonl signed -o signed
  done <<'END'
other requires kim
lapsed expired
END
}

@test "one signer's rotation drops no co-signer unasked" {
  for name in one next other; do pqsign keygen -o $name --format openpgp --user-id $name; done
  pqsign trust init t.json --name acme
  pqsign trust add t.json kim one.pub
  exits_harmlessly 2 pqsign trust add t.json Kim next.pub
  pqsign trust add t.json kim next.pub
  pqsign trust add t.json otto other.pub
  pqsign sign -k one.key -k other.key --format openpgp a
  exits_harmlessly 2 pqsign sign --resign -k next.key --trust t.json --format openpgp a
  pqsign sign --resign -k next.key -k other.key --trust t.json --format openpgp a
  for name in next other; do pqsign verify -p $name.pub --format openpgp a; done
}

@test "another key's records are replaced only if they are in the input" {
  new_key
  for month in jan feb; do pqsign sign -k k.key --jsonl <(echo '{"message":"'$month'"}') -o $month; done
  exits_harmlessly 2 resign --jsonl jan -o feb
  said "is not in the input"
  cp jan copy
  for _ in first again; do resign --jsonl jan -o copy; done
  pqsign verify -p new.pub --jsonl copy
}
