#!/usr/bin/env bats
# Status 0 means that everything the user named was checked, as they named it.
load helpers

@test "an operand is a file name, byte for byte" {
  pqsign sign -k k.key a b
  for name in '[a]' '[a,b]' '[]' ++ %% '{}' '"a"' ' a' a,b sign verify; do
    echo unsigned >"$name"
    exits 3 pqsign verify -p k.pub a "$name" b --json
    same "$(verdicts)" "a ok,$name missing,b ok"
    pqsign sign -k k.key "$name"
    pqsign verify -p k.pub -s "$name.sig" - <<<unsigned
  done
  exits 3 pqsign verify -p k.pub --json -- a --force -- -p
  same "$(verdicts)" "a ok,--force missing,-- missing,-p missing"
  run pqsign verify -p k.pub a ""
  ((status > 1))
}

@test "an option's value is taken as typed" {
  pqsign keygen -o other
  pqsign sign -k k.key a b --bundle out.json --meta '[x=1,y=2]'
  cp other.pub '[k.pub]'
  exits 1 pqsign verify -p '[k.pub]' --bundle out.json
  exits 1 pqsign verify -p k.pub --bundle out.json --require x=1
  pqsign verify -p k.pub --bundle out.json --require '[x=1,y=2]'
  exits 2 pqsign verify -p k.pub --bundle out.json --require '[]'
  exits 2 pqsign verify -p k.pub --bundle out.json --require-key '[]'
}

@test "an option whose value was left out does not swallow the next one" {
  make_tree
  pqsign keygen -o second
  pqsign sign -k k.key --tree dist --bundle out.json
  verify=(pqsign verify -p k.pub -p second.pub --tree dist --bundle out.json)
  for option in --exclude --report --context; do
    for next in --threshold=2 --require-key=second.pub --json -q; do
      exits_harmlessly 2 "${verify[@]}" "$option" "$next"
      said "$option"
    done
  done
  exits_harmlessly 2 pqsign sign -k k.key a -o --force
  exits_harmlessly 2 pqsign keygen -o --passphrase=env:PASS
  touch dist/--threshold
  "${verify[@]}" --exclude=--threshold
}

@test "an unquoted glob after --exclude is a usage error" {
  make_tree
  cd dist
  pqsign sign -k ../k.key --tree . --bundle ../out.json
  echo changed >app
  exits 2 pqsign verify -p ../k.pub --bundle ../out.json --tree . --exclude lib/*.so
  said --exclude
  exits 1 pqsign verify -p ../k.pub --bundle ../out.json --tree . --exclude 'lib/*.so'
}

@test "an operand beside --tree is not passed over" {
  make_tree
  pqsign sign -k k.key --tree dist --bundle out.json
  exits_harmlessly 2 pqsign sign -k k.key --tree dist a
  exits 2 pqsign verify -p k.pub --tree dist a
  exits 3 pqsign verify -p k.pub --tree dist --bundle out.json stray
  echo changed >dist/lib/one.so
  exits 1 pqsign verify -p k.pub --tree dist --bundle out.json app
}

@test "a name that -C makes ambiguous is a usage error" {
  make_tree
  records 2 >in
  pqsign sign -k k.key --tree dist --bundle out.json
  pqsign sign -k k.key --lines in -o list
  pqsign sign -k k.key --jsonl in -o signed
  mkdir elsewhere download
  cp -r dist in signed download
  for input in "--tree dist --bundle out.json" "--lines in --signatures list" "--jsonl signed"; do
    read -ra words <<<"$input"
    exits 2 pqsign verify -p k.pub -C download "${words[@]}"
    said "download/${words[1]}"
    pqsign verify -p k.pub -C . "${words[@]}"
    pqsign verify -p k.pub -C elsewhere "${words[@]}"
  done
}

@test "what is excused is counted as not checked, and named if the user named it" {
  pqsign sign -k k.key a b --bundle out.json
  echo unsigned >newcomer
  exits 3 pqsign verify -p k.pub --bundle out.json --allow-extra a newcomer
  exits 3 pqsign verify -p k.pub --bundle out.json --allow-extra --batch - <<<$'a\nnewcomer'
  exits 3 pqsign verify -p k.pub --bundle out.json --allow-extra --ignore-missing a absent
  exits 3 pqsign verify -p k.pub --bundle out.json --allow-extra --tree . newcomer
  mv b elsewhere
  exits 0 pqsign verify -p k.pub --bundle out.json --ignore-missing a b
  said "not checked: b"
  mkdir part && cp a newcomer part
  exits 0 pqsign verify -p k.pub --bundle out.json --tree part --allow-extra --ignore-missing
  said "not checked"
  exits 0 pqsign verify -p k.pub --bundle out.json --tree part --allow-extra --ignore-missing --json
  same "$(jq -r 'select(.status == "ok") | .path' <<<"$output")" a
}

@test "a file below --signature-dir that is no item's signature is an item" {
  make_tree
  for _ in 1 2; do pqsign sign -k k.key --tree dist --signature-dir dist/sigs; done
  exits 0 pqsign verify -p k.pub --tree dist --signature-dir dist/sigs
  said "verified 4 files"
  touch dist/sigs/{setup.sh,orphan.sig}
  exits 3 pqsign verify -p k.pub --tree dist --signature-dir dist/sigs
  printed sigs/setup.sh
  printed sigs/orphan.sig
}

@test "a glob that takes in signatures does not sign them, where they lie beside their files" {
  mkdir dist && mv a b dist
  echo orphan >dist/c.sig
  for _ in 1 2 3; do pqsign sign -k k.key dist/*; done
  same "$(cd dist && echo *)" "a a.sig b b.sig c.sig c.sig.sig"
  exits 0 pqsign verify -p k.pub dist/* --json
  same "$(verdicts)" "dist/a ok,dist/b ok,dist/c.sig ok"
  exits 0 pqsign sign -k k.key dist/a* --signatures list --json
  same "$(verdicts)" "dist/a ok,dist/a.sig ok"
  pqsign sign -k k.key dist/a --bundle out.json
  exits 3 pqsign verify -p k.pub --bundle out.json dist/a*
}

@test "a file is the same file however its path is spelled" {
  make_tree
  ln -s dist link
  cd link
  for path in "$PWD/app" "$(pwd -P)/app" ../link/app lib/../app .//app; do
    pqsign sign -k ../k.key --bundle ../out.json "$path"
    pqsign verify -p ../k.pub --bundle ../out.json app
    pqsign sign -k ../k.key --signatures ../list app
    pqsign verify -p ../k.pub --signatures ../list "$path"
  done
  exits 0 pqsign sign -k ../k.key --json app "$PWD/app" ../dist/app
  same "$(jq -r .status <<<"$output")" ok
}

@test "verifying records says that only their messages are signed" {
  records 1 | pqsign sign -k k.key --jsonl - | jq -c '.id = "changed"' >signed
  exits 0 pqsign verify -p k.pub --jsonl signed
  said "not signed"
}

@test "a signature that was mirrored under a path through a link to the root is still found" {
  ln -s . link
  mkdir -p "sigs$PWD/link"
  pqsign sign -k k.key a -o "sigs$PWD/link/a.sig"
  pqsign verify -p k.pub --signature-dir sigs "$PWD/link/a"
}

@test "a word that begins with a dash is an option or a usage error" {
  for name in 1 '!a' x; do echo good >"$name" && pqsign sign -k k.key "$name"; done
  for word in -q1 -1 '-!a' -qx --x --js --quiet=1 ---; do
    echo forged >"./$word"
    exits 2 pqsign verify -p k.pub "$word"
    exits 3 pqsign verify -p k.pub -- "$word"
  done
  exits_harmlessly 2 pqsign sign -k k.key a --context -1
  pqsign sign -k k.key a --context=-1
  pqsign verify -qpk.pub --context=-1 a
}

@test "a misspelt option or command gets a suggestion, and nothing is read first" {
  mkfifo never
  exits 2 pqsign verify -p never --treshold 2 a
  said "did you mean --threshold?"
  exits 2 pqsign verfy -p never a
  said "did you mean verify?"
  exits 2 pqsign verify -p never --threshold 2 a
  said "threshold of 2"
  exits 2 pqsign sign -k never --format cms --lines never
  exits 2 pqsign sign -k never a -o one -o other
  exits 2 pqsign inspect k.pub --threads 2
}

@test "a secret that begins with a dash, and is given by mistake, is not repeated" {
  for option in --pin --passphrase; do
    exits 2 pqsign sign -k k.key a $option -hunter2
    never_shown hunter2
    exits 2 pqsign pubkey -k k.key $option correct hunter2
    never_shown hunter2
  done
  exits 2 pqsign sign -k k.key a -Phunter2
  never_shown hunter2
  exits 2 pqsign sign -k k.key a -force=hunter2
  said "did you mean --force?"
  never_shown hunter2
}

@test "a past expiry, a long context and a bad pair are refused before any key is read" {
  mkfifo never
  for words in "--expires 2020-01-01" "--context $(printf %0256d 0)" "--meta x"; do
    # shellcheck disable=SC2086 # several words
    exits 2 pqsign sign -k never a --bundle r.json $words
  done
  said "--meta: "
}
