#!/usr/bin/env bats
load helpers

@test "a changed file is named, alone, with status 1" {
  : >empty
  pqsign sign -k k.key a b empty
  exits 0 pqsign verify -p k.pub a b empty
  same "$output" ""
  echo changed >b
  exits 1 pqsign verify -p k.pub a b empty
  same "$output" "b: the signature does not match"
  exits 1 pqsign verify -p k.pub --json a b
  same "$(jq -r '[.path, .status, .key_id // "-"] | join(" ")' <<<"$output")" "a ok $(key_id k.pub)
b invalid -"
}

@test "of several statuses the lowest above 0 wins" {
  pqsign sign -k k.key a
  exits 3 pqsign verify -p k.pub a b
  printed "b: the signature is missing"
  exits 3 pqsign verify -p k.pub a gone
  exits 2 pqsign verify -p k.pub gone .
  echo changed >a
  exits 1 pqsign verify -p k.pub a gone .
}

@test "nothing to verify, or no file to sign, is not success" {
  : >list
  exits 3 pqsign verify -p k.pub --batch list
  exits_harmlessly 3 pqsign sign -k k.key --batch list --signatures out.jsonl
  exits 3 pqsign verify -p k.pub --jsonl list
  exits 2 pqsign verify -p k.pub
}

@test "a missing or unreadable file fails alone" {
  echo secret >locked && chmod 0 locked
  mkfifo pipe
  exits 2 unprivileged pqsign sign -k k.key a gone locked pipe b
  said "gone: the file is missing"
  said "locked: cannot read it: Permission denied"
  said "pipe: it is not a regular file"
  same "$(echo ./*.sig)" "./a.sig ./b.sig"
}

@test "signatures are hedged unless --deterministic, and the same on every path" {
  pqsign sign -k k.key a -o one && pqsign sign -k k.key a -o two
  exits 1 cmp -s one two
  pqsign sign -k k.key a -o one --deterministic --device cpu:portable
  for device in $(pqsign devices --json | jq -r .name); do
    pqsign sign -k k.key a -o two --deterministic --device "$device" --no-self-check
    cmp one two
  done
}

@test "verification never tries another mode" {
  for mode in "--context=release" "--prehash=sha512" "--prehash=shake256" "--prehash=sha384"; do
    pqsign sign -k k.key a "$mode"
    pqsign verify -p k.pub a "$mode"
    exits 1 pqsign verify -p k.pub a
  done
  exits_harmlessly 2 pqsign sign -k k.key b --prehash sha256
  said "weaker than an ml-dsa-65 key"
  exits_harmlessly 2 pqsign sign -k k.key b --context "$(printf %256s x)"
}

@test "files of every length around a block and a read hash alike in lanes and as records" {
  for size in 0 1 69 70 71 206 2045 2047 69631 69632 69633 200000; do
    head -c "$size" /dev/urandom >"f$size"
    printf '{"message_base64":"%s"}\n' "$(base64 -w0 "f$size")" >>records
    echo "f$size" >>list
  done
  same "$(pqsign sign -k k.key --deterministic --threads 1 --batch list --signatures - | jq .signature)" \
    "$(pqsign sign -k k.key --deterministic --device cpu:portable --jsonl records | jq .signature)"
}

@test "standard input is signed and verified, under any of several keys" {
  pqsign keygen -o other
  pqsign sign -k k.key - <a >piped.sig
  pqsign verify -p other.pub -p k.pub -s piped.sig - <a
  pqsign verify -p k.pub -s <(cat piped.sig) <(cat a)
  exits 1 pqsign verify -p k.pub -s piped.sig - <b
  exits 2 pqsign verify -p k.pub - <a
}

@test "a 5 GiB file takes under 100 MiB" {
  unless_sanitized "sanitizers have their own memory"
  truncate -s 5G large
  command time -f %M -o signing pqsign sign -k k.key --device cpu large
  command time -f %M -o verifying pqsign verify -p k.pub --device cpu large
  [ "$(cat signing)" -lt 102400 ]
  [ "$(cat verifying)" -lt 102400 ]
}

@test "a signature is read raw, as base64 however wrapped, and with a trailing newline" {
  pqsign sign -k k.key --base64 a
  base64 -d a.sig >raw
  base64 raw >wrapped
  utf16 <wrapped >wide
  (cat raw && echo) >newline
  for form in a.sig raw wrapped wide newline; do pqsign verify -p k.pub -s "$form" a; done
  (cat raw && printf x) >longer
  exits 1 pqsign verify -p k.pub -s longer a
}

@test "a near miss of a signature says what it is" {
  pqsign keygen --alg ml-dsa-44 -o small
  pqsign sign -k small.key a -o set44
  printf -- '-----BEGIN PGP SIGNATURE-----\n\nabc\n-----END PGP SIGNATURE-----\n' >gpg
  printf 'untrusted comment: signature from minisign secret key\nRUQf6LRCGA9i5\n' >minisign
  head -c 3293 /dev/zero | tr '\0' '\200' >round3
  for pair in "set44:an ml-dsa-44 signature, but the key is ml-dsa-65" gpg:GPG minisign:minisign "round3:round 3"; do
    exits 1 pqsign verify -p k.pub -s "${pair%%:*}" a
    printed "${pair#*:}"
  done
}

@test "our own older signature is replaced, and another tool's only with --force" {
  pqsign keygen --alg ml-dsa-87 -o old
  pqsign sign -k old.key --base64 a
  pqsign sign -k k.key a
  pqsign verify -p k.pub a
  echo '-----BEGIN PGP SIGNATURE-----' >a.sig
  exits_harmlessly 2 pqsign sign -k k.key a
  said "--force"
  pqsign sign -k k.key --force a
  pqsign verify -p k.pub a
}

@test "no output replaces a key, a manifest, an item or another output" {
  echo a >list
  echo phrase >pass
  ln -s k.key link && ln k.key hard && cp k.key b.sig
  while read -r -a options; do
    exits_harmlessly 2 pqsign sign --force "${options[@]}"
    said "will not"
  done <<EOF
-k k.key a -o k.key
-k k.key a -o link
-k k.key a -o hard
-k k.key a -o ./a
-k k.key a --report a
-k k.key a --report a.sig
-k k.key a --passphrase file:pass --report pass
-k k.key --batch list --signatures list
-k k.key --batch list --signatures a
-k k.key --batch list --report a
-k missing.key --batch list --report a
-k k.key --batch list --bundle a
-k k.key --lines a -o a
-k k.key a --signatures out --report ./out
-k b.sig b
EOF
  exits_harmlessly 2 bash -c 'pqsign sign -k k.key --lines a >>a'
  pqsign sign -k k.key a
  exits_harmlessly 2 pqsign verify -p k.pub a --report a.sig
  cp a.sig before
  exits 2 pqsign sign -k k.key --batch <(printf '%s\n' a a.sig)
  cmp a.sig before
}

@test "--signature-dir mirrors the paths, and nothing is written outside it" {
  make_tree
  pqsign sign -k k.key --tree dist --signature-dir sigs
  [ -f sigs/lib/one.so.sig ]
  same "$(find dist -name '*.sig')" ""
  pqsign verify -p k.pub --tree dist --signature-dir sigs
  exits_harmlessly 2 pqsign sign -k k.key -C dist ../a --signature-dir sigs
  mkdir outside && rm -r sigs/lib && ln -s ../outside sigs/lib
  exits_harmlessly 2 pqsign sign -k k.key -C dist lib/one.so --signature-dir sigs
  pqsign sign -k k.key -C dist "$PWD/a" --signature-dir sigs
  [ -f "sigs$PWD/a.sig" ]
}

@test "--signatures holds entries in any order, and a tree notices a deleted file" {
  make_tree
  pqsign sign -k k.key --tree dist --signatures dist/all.jsonl
  same "$(head -n 1 dist/all.jsonl | jq -c '[keys_unsorted, .path]')" '[["path","alg","key_id","signature"],"app"]'
  pqsign verify -p k.pub --tree dist --signatures dist/all.jsonl
  tac dist/all.jsonl | utf16 >reversed && rm dist/all.jsonl
  pqsign verify -p k.pub --tree dist --signatures reversed
  rm dist/app
  pqsign verify -p k.pub -C dist ./lib/one.so --signatures reversed
  exits 3 pqsign verify -p k.pub --tree dist --signatures reversed
  printed "app: it has a signature, but is missing"
}

@test "a list has an error record for each failed item, and a run that signs nothing leaves the older one" {
  exits 2 pqsign sign -k k.key a gone --signatures out.jsonl
  same "$(jq -c '[.path, has("error")]' out.jsonl)" '["a",false]
["gone",true]'
  exits_harmlessly 2 pqsign sign -k k.key gone --signatures out.jsonl
}

@test "a tree skips its signatures and what is excluded, and refuses links that leave it" {
  make_tree
  ln -s lib/one.so dist/inside
  pqsign sign -k k.key --tree dist --exclude doc --exclude '*two*'
  pqsign sign -k k.key --tree dist --exclude doc --exclude '*two*' --report dist/report.json
  same "$(find dist -name '*.sig' | sort | xargs)" "dist/app.sig dist/inside.sig dist/lib/one.so.sig"
  ln -s ../a dist/outside && ln -s lib dist/directory && ln -s nothing dist/dangling && mkfifo dist/pipe
  exits 2 pqsign sign -k k.key --tree dist
  # shellcheck disable=SC2154 # bats sets stderr
  same "$(grep -c -e --exclude <<<"$stderr")" 4
  [ ! -e dist/outside.sig ]
}

@test "--resume keeps the signatures that verify, and makes the others" {
  echo gamma >c
  pqsign sign -k k.key a b
  cp a.sig before
  echo changed >b
  pqsign sign -k k.key --resume a b c
  cmp a.sig before
  pqsign verify -p k.pub a b c
}

@test "the report has its fields, in JSON and Markdown, after a failed run too" {
  pqsign sign -k k.key a b --report r.json
  jq -e '.version == 1 and .operation == "sign" and .alg == "ml-dsa-65" and .items == {total: 2, ok: 2, failed: 0}
    and .bytes == 11 and .seconds > 0 and .items_per_second > 0 and (.devices | map(keys)) == [["items", "model", "name"]]
    and .devices[0].items == 2 and (.stages | keys) == ["compute", "hash", "read", "startup", "write"]' r.json
  exits 3 pqsign verify -p k.pub a gone --report r.md
  grep -q '^| ml-dsa-65 | 2 | 1 | 1 |' r.md
  exits 2 pqsign sign -k gone.key a --report r.json
  jq -e '.items.total == 0' r.json
  exits_harmlessly 2 pqsign sign -k k.key a --report no/such/r.json
}

@test "a name cannot forge a line of output or steer the terminal" {
  name=$'evil\e[2J\nb: ok\xff'
  echo x >"$name"
  exits 3 pqsign verify -p k.pub "$name"
  same "${#lines[@]}" 1
  printed 'evil\x1b[2J\nb: ok\xff: '
  exits 3 pqsign verify -p k.pub --json "$name"
  jq -e '.status == "missing"' <<<"$output"
  exits 2 pqsign sign -k k.key "$name" --signatures -
  said "not UTF-8"
  never_shown $'\e'
}

@test "an option that cannot be honoured is a usage error" {
  while read -r -a words; do exits_harmlessly 2 pqsign "${words[@]}" </dev/null; done <<EOF
verify -p k.pub a --threshold 2
verify -p k.pub a --require version=1
verify -p k.pub a --require-key k.pub
verify -p k.pub a --ignore-missing
verify -p k.pub a b -s a.sig
verify -p k.pub --lines a
verify -p k.pub --jsonl a --keys-from-records
verify -p k.pub --bundle x --threshold 0
sign -k k.key a b -o out
sign -k k.key a --meta version=1
sign -k k.key a --exclude b
sign -k k.key a --external-mu
sign -k k.key a --context-from-records
sign -k k.key a --bundle x --shard 0/2
sign -k k.key a --shard 2/2
sign -k k.key a --threads -1
sign -k k.key a --jsonl b
sign -k k.key --jsonl a --resume
sign -k k.key --jsonl a --json
sign -k fd:0 --jsonl -
frobnicate
EOF
  pqsign sign -k k.key a
  pqsign verify -p k.pub a --streams 3 --no-self-check
}

@test "a device that is named but absent is an error" {
  for device in cuda:99 tpu cpu,auto; do exits_harmlessly 2 pqsign sign -k k.key a --device "$device"; done
  PQSIGN_DEVICE=cuda:99 exits_harmlessly 2 pqsign sign -k k.key a
  said "cuda:99"
  PQSIGN_DEVICE=cuda:99 pqsign sign -k k.key a --device cpu
}

@test "-q is silent, -v says more, and only a terminal gets colour and progress" {
  exits 0 pqsign sign -q -k k.key a
  same "$output$stderr" ""
  exits 0 pqsign sign -v -k k.key a
  said "$(key_id k.pub)"
  # The producer waits until progress is on the screen, or for $WAIT seconds.
  cat >slow <<'EOF'
(echo one; timeout "$WAIT" sh -c 'until grep -qs "a second" screen; do sleep 0.05; done'; echo two) |
  pqsign sign -k k.key --lines - -o out
pqsign sign -k gone a
EOF
  exits 2 env WAIT=120 TERM=xterm NO_COLOR= script -qfec "sh slow" screen
  printed "a second"
  printed $'\e[1;31merror'
  exits 2 env WAIT=120 TERM=xterm NO_COLOR=1 script -qfec "sh slow" screen
  never_shown $'\e'
  rm screen
  exits 2 env WAIT=0.5 sh slow
  never_shown $'\r'
}
