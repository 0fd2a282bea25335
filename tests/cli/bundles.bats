#!/usr/bin/env bats
load helpers

payload() { jq -r .payload "$1" | base64 -d; }

bundle_tree() {
  make_tree
  pqsign sign -k k.key --tree dist --bundle out.json "$@"
}

# Writes forged.json: out.json's statement changed by a jq filter, validly signed by k under a payload type.
forge() {
  local type=${2:-application/vnd.in-toto+json}
  payload out.json | jq -cj "$1" >statement
  (printf 'DSSEv1 %d %s %d ' "${#type}" "$type" "$(wc -c <statement)" && cat statement) >signed
  jq -n --arg type "$type" --arg payload "$(base64 -w0 statement)" --arg sig "$(pqsign sign -k k.key --base64 - <signed)" \
    '{payloadType: $type, payload: $payload, signatures: [{sig: $sig}]}' >forged.json
}

@test "a bundle is a DSSE envelope around an in-toto statement, and can be reproduced" {
  export SOURCE_DATE_EPOCH=1700000000
  bundle_tree --meta version=1.4 --meta 'note=a="b"' --deterministic
  jq -e --arg id "$(key_id k.pub)" '.payloadType == "application/vnd.in-toto+json" and .signatures[0].keyid == $id' out.json
  payload out.json | jq -e '._type == "https://in-toto.io/Statement/v1" and .predicateType == "urn:pqsign:release:v1"
    and .predicate == {meta: {version: "1.4", note: "a=\"b\""}, created: "2023-11-14T22:13:20Z"}
    and (.subject | map(.name)) == ["app", "doc/read me [é].txt", "lib/one.so", "lib/two.so"]'
  payload out.json | jq -r '.subject[] | "\(.digest.sha512)  dist/\(.name)"' | sha512sum -c
  (cd dist && find . -type f | sort -r) >list
  pqsign sign -k k.key -C dist --batch list --bundle again.json --meta 'note=a="b"' --meta version=1.4 --deterministic
  cmp out.json again.json
  SOURCE_DATE_EPOCH=soon exits_harmlessly 2 pqsign sign -k k.key --tree dist --bundle out.json
}

@test "the digest follows the strongest key, unless it is chosen" {
  pqsign keygen --alg ml-dsa-44 -o small
  digest() { pqsign sign "$@" a --bundle - | payload /dev/stdin | jq -r '.subject[0].digest | keys[]'; }
  same "$(digest -k small.key)" sha256
  same "$(digest -k small.key -k k.key)" sha512
  same "$(digest -k small.key --digest sha384)" sha384
}

@test "parallelhash256 is one digest on one core and on several, and shows a change anywhere" {
  mkdir dist
  cp a dist
  touch dist/empty
  seq 7000000 >dist/large # 52 MiB, which three threads share
  cp dist/large dist/twin
  for threads in 1 3; do
    SOURCE_DATE_EPOCH=0 pqsign sign -k k.key --deterministic --tree dist --digest parallelhash256 \
      --threads $threads --bundle $threads.json
  done
  cmp 1.json 3.json
  same "$(payload 3.json | jq -r '.subject[1].digest.parallelhash256[:32]')" 06610c3d3f929c0eafdf8501103c8806
  exits 0 pqsign verify -p k.pub --tree dist --threads 3 --bundle 1.json
  for offset in 0 4194304 $(($(wc -c <dist/large) - 1)); do
    flip_byte dist/large "$offset"
    exits 1 pqsign verify -p k.pub --tree dist --threads 3 --bundle 1.json
    same "$output" "large: the file has changed: its parallelhash256 digest does not match"
    flip_byte dist/large "$offset"
  done
}

@test "-v suggests parallelhash256 where one file is most of the job" {
  truncate -s 32M large twin
  exits 0 pqsign sign -v -k k.key --threads 2 a large --bundle out.json
  said "large is most of this job; the digest parallelhash256 would"
  for others in "twin --threads 2" "--digest parallelhash256 --threads 2" "--threads 1"; do
    # shellcheck disable=SC2086 # the words are options
    exits 0 pqsign sign -v -k k.key a large $others --bundle out.json
    never_shown "most of this job"
  done
}

@test "in 20,000 real files, one run names what was changed, swapped, removed and added" {
  mkdir dist
  while [ "$(find dist -type f | wc -l)" -lt 20000 ]; do cp -r /usr/include "$(mktemp -d -p dist)"; done
  find dist -type l -delete
  pqsign sign -k k.key --tree dist --bundle out.json
  pqsign verify -p k.pub --tree dist --bundle out.json
  copy=$(cd dist && echo ./*/include | cut -d' ' -f1 | cut -c3-)

  touch dist/added.sig && rm "dist/$copy/errno.h"
  exits 3 pqsign verify -p k.pub --tree dist --bundle out.json
  flip_byte "dist/$copy/math.h" 100
  (cd "dist/$copy" && mv stdio.h held && mv stdlib.h stdio.h && mv held stdlib.h)
  exits 1 pqsign verify -p k.pub --tree dist --bundle out.json
  same "$(cut -d: -f1 <<<"$output" | xargs)" "$copy/errno.h $copy/math.h $copy/stdio.h $copy/stdlib.h added.sig"
  exits 1 pqsign verify -p k.pub --tree dist --bundle out.json --json
  same "$(jq -r 'select(.status != "ok") | .status' <<<"$output" | xargs)" "missing invalid invalid invalid extra"
}

@test "an added file is found whatever it is called, and --exclude hides only extra files" {
  bundle_tree
  touch dist/app.sig dist/.pqsign-0000000000000000.tmp dist/out.json.partial
  exits 3 pqsign verify -p k.pub --tree dist --bundle out.json
  same "${#lines[@]}" 3
  pqsign verify -p k.pub --tree dist --bundle out.json --allow-extra
  pqsign verify -p k.pub --tree dist --bundle out.json --exclude '*'
  echo changed >dist/app
  exits 1 pqsign verify -p k.pub --tree dist --bundle out.json --exclude '*'
}

@test "given files are checked alone, and at least one file must match" {
  bundle_tree
  rm -r dist/lib && touch dist/new
  pqsign verify -p k.pub -C dist --bundle out.json ./app
  exits 3 pqsign verify -p k.pub -C dist --bundle out.json app new
  exits 3 pqsign verify -p k.pub -C dist --bundle out.json new --allow-extra
  exits 3 pqsign verify -p k.pub -C dist --bundle out.json
  pqsign verify -p k.pub -C dist --bundle out.json --ignore-missing
  exits 3 pqsign verify -p k.pub --bundle out.json --ignore-missing
}

@test "a bundle may lie in its own tree" {
  make_tree
  for _ in 1 2; do pqsign sign -k k.key --tree dist --bundle dist/out.json; done
  pqsign verify -p k.pub --tree dist --bundle dist/out.json
}

@test "--require must match what was signed" {
  bundle_tree --meta version=1.4
  pqsign verify -p k.pub --tree dist --bundle out.json --require version=1.4
  for wanted in version=1.5 channel=stable; do
    exits 1 pqsign verify -p k.pub --tree dist --bundle out.json --require version=1.4 --require "$wanted"
    printed "$wanted is required"
  done
}

@test "one key, signing twice or trusted twice, does not meet a threshold of 2" {
  bundle_tree -k k.key
  pqsign keygen -o second
  cp k.pub copy.pub
  jq --arg id "$(key_id second.pub)" '.signatures += [.signatures[0] | .keyid = $id]' out.json >twice.json
  exits 1 pqsign verify -p . --tree dist --bundle twice.json --threshold 2
  printed "1 trusted key signed it"
  exits 1 pqsign verify -p . --tree dist --bundle twice.json --require-key second.pub
  pqsign sign -k second.key --tree dist --bundle out.json --add -p k.pub
  pqsign verify -p . --tree dist --bundle out.json --threshold 2 --require-key second.pub
}

@test "a keyid that is wrong or absent changes no verdict" {
  for alg in ml-dsa-44 ml-dsa-65 falcon-512 falcon-1024 ed25519; do
    pqsign keygen --alg $alg -o $alg --count 2
    pqsign keygen --alg $alg -o idle-$alg
  done
  pqsign sign a --bundle out.json -k k.key -k ml-dsa-44.key -k ml-dsa-65.key -k falcon-512.key -k falcon-1024.key -k ed25519.key
  # shellcheck disable=SC2016 # these are jq's variables
  for change in . 'del(.signatures[].keyid)' '.signatures |= [. as $all | keys[] | $all[.] + {keyid: $all[. - 1].keyid}]'; do
    jq "$change" out.json >changed.json
    exits 0 pqsign verify -p . --bundle changed.json
    said "11 trusted keys signed"
    jq '.payload |= (@base64d + " " | @base64)' changed.json >forged.json
    exits 1 pqsign verify -p . --bundle forged.json
    printed "no trusted key"
  done
}

@test "--add checks the files first, and another key's bundle is replaced only with --force" {
  bundle_tree
  pqsign keygen -o second
  exits_harmlessly 2 pqsign sign -k second.key --tree dist --bundle out.json
  exits_harmlessly 2 pqsign sign -k second.key --tree dist --bundle a
  echo changed >dist/app
  exits_harmlessly 1 pqsign sign -k second.key --tree dist --bundle out.json --add -p k.pub
  pqsign sign -k second.key --tree dist --bundle out.json --force
  exits 1 pqsign verify -p k.pub --tree dist --bundle out.json
}

@test "a bundle stripped of its post-quantum signature fails" {
  pqsign keygen --alg ed25519 -o ed
  bundle_tree -k ed.key
  pqsign verify -p k.pub -p ed.pub --tree dist --bundle out.json --threshold 2
  jq 'del(.signatures[0])' out.json >stripped.json
  exits 1 pqsign verify -p k.pub -p ed.pub --tree dist --bundle stripped.json
  printed "no trusted post-quantum key"
  pqsign verify -p ed.pub --tree dist --bundle stripped.json
}

@test "one unreadable file leaves the older bundle as it was" {
  bundle_tree
  cp out.json before
  chmod 0 dist/app
  exits 2 unprivileged pqsign sign -k k.key --tree dist --bundle out.json
  cmp out.json before
  same "$(find . -name '.pqsign*')" ""
}

@test "the payload is not looked at until a signature holds" {
  bundle_tree
  jq '.payload = "bm90IGpzb24="' out.json >changed.json
  exits 1 pqsign verify -p k.pub --tree dist --bundle changed.json
  same "$output" "changed.json: no trusted key has a valid signature on it"
}

@test "a bundle reads the same however it was saved" {
  bundle_tree
  jq '.payload |= (gsub("\\+"; "-") | gsub("/"; "_") | rtrimstr("=") | rtrimstr("="))' out.json | utf16 >saved.json
  pqsign verify -p k.pub --tree dist --bundle saved.json
  sed 's/^{/{"payload":"",/' out.json >repeated.json
  exits 2 pqsign verify -p k.pub --tree dist --bundle repeated.json
}

@test "another type is refused, even when it is validly signed" {
  bundle_tree
  forge .
  pqsign verify -p k.pub --tree dist --bundle forged.json
  forge . application/json
  exits 2 pqsign verify -p k.pub --tree dist --bundle forged.json
  said "payload type"
  forge '.predicateType = "https://slsa.dev/provenance/v1"'
  exits 2 pqsign verify -p k.pub --tree dist --bundle forged.json
  said "predicate type"
}

@test "no name in a bundle or a signed list leads outside the root" {
  bundle_tree
  digest=$(sha512sum <a | cut -c1-128)
  ln -s .. dist/up && ln -s ../a dist/link
  for name in ../a "$PWD/a" lib/../../a up/a link; do
    forge ".subject[0] = {name: \"$name\", digest: {sha512: \"$digest\"}}"
    exits 2 pqsign verify -p k.pub -C dist --bundle forged.json --json
    never_shown "\"$name\",\"status\":\"ok\""
    (cd dist && sha512sum lib/one.so && echo "$digest  $name") >SUMS
    pqsign sign -k k.key SUMS
    exits 2 pqsign verify -p k.pub -C dist --sums SUMS
  done
  exits_harmlessly 2 pqsign sign -k k.key -C dist ../a --bundle new.json
  exits_harmlessly 2 pqsign sign -k k.key -C dist link --bundle new.json
}

@test "--sums checks the list's signature, then the files" {
  sha256sum a b | utf16 >SUMS
  exits 3 pqsign verify -p k.pub --sums SUMS
  pqsign sign -k k.key SUMS
  pqsign verify -p k.pub --sums SUMS
  pqsign verify -p k.pub --sums <(cat SUMS) -s SUMS.sig # a pipe can be read only once
  echo changed >b
  pqsign verify -p k.pub --sums SUMS a
  exits 3 pqsign verify -p k.pub --sums SUMS k.pub
  exits 1 pqsign verify -p k.pub --sums SUMS
  printed "b: the file has changed"
  sha256sum a b >SUMS
  exits 1 pqsign verify -p k.pub --sums SUMS
  same "$output" "SUMS: the signature does not match"
}

@test "a signed list with a bad line or a broken digest does not pass" {
  (sha256sum a && echo "oops  b") >SUMS
  pqsign sign -k k.key SUMS
  exits 2 pqsign verify -p k.pub --sums SUMS
  printed "(line 2)"
  md5sum a >SUMS
  pqsign sign -k k.key SUMS
  exits 2 pqsign verify -p k.pub --sums SUMS
  said MD5
}

@test "a download under another name or in another place leads to its listed name" {
  mkdir -p dist/bin downloads
  echo app >"dist/bin/my app.tgz"
  pqsign sign -k k.key --tree dist --bundle b.json
  for name in "my app.tgz" my.app.tgz "my app (1).tgz"; do
    cp "dist/bin/my app.tgz" "downloads/$name"
    exits 3 pqsign verify -p k.pub --bundle b.json "downloads/$name"
    printed "which lists 'bin/my app.tgz'"
    said "-C"
  done
  exits 3 pqsign verify -p k.pub --bundle b.json a
  same "$output" "a: the file is extra: it is not listed in b.json"
}
