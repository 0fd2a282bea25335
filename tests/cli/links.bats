#!/usr/bin/env bats
# Links among the items, with --follow-links, and links in the place of an output.
load helpers

# As a model cache keeps its files: the names are in snapshot, and the contents elsewhere.
cache() {
  mkdir -p store/tokens snapshot
  echo weights >store/9c
  echo words >store/tokens/vocabulary
  ln -s ../store/9c snapshot/model
  ln -s ../store/tokens snapshot/tokenizer
}

@test "a link that leaves the tree is followed on request, and stored under its own name" {
  cache
  for envelope in --bundle=out.json --signatures=list --signature-dir=sigs; do
    echo weights >store/9c
    exits 2 pqsign sign -k k.key --tree snapshot $envelope
    said --follow-links
    pqsign sign -k k.key --tree snapshot $envelope --follow-links
    exits 2 pqsign verify -p k.pub --tree snapshot $envelope
    exits 0 pqsign verify -p k.pub --tree snapshot $envelope --follow-links --json
    same "$(verdicts)" "model ok,tokenizer/vocabulary ok"
    echo poisoned >store/9c
    exits 1 pqsign verify -p k.pub --tree snapshot $envelope --follow-links
  done
}

@test "a copy without links verifies, and a file added behind a link is extra" {
  cache
  pqsign sign -k k.key --tree snapshot --follow-links --bundle out.json
  cp -rL snapshot copy
  pqsign verify -p k.pub --tree copy --bundle out.json
  touch store/tokens/added
  exits 3 pqsign verify -p k.pub --tree snapshot --follow-links --bundle out.json
  printed tokenizer/added
}

@test "a loop, or a link to nothing, is an error" {
  cache
  for target in ../../snapshot . odd nothing; do
    ln -sfn $target store/tokens/odd
    exits_harmlessly 2 pqsign sign -k k.key --tree snapshot --follow-links --bundle out.json
    said tokenizer/odd
  done
}

@test "a signature file replaces a link in its place, and leaves what the link led to" {
  mkdir sigs
  echo precious >elsewhere
  replaces_link() {
    local signature=$1 options=("${@:2}")
    ln -s "$PWD/elsewhere" "$signature"
    exits_harmlessly 2 pqsign sign -k k.key a "${options[@]}"
    pqsign sign -k k.key a "${options[@]}" --force
    [ ! -L "$signature" ]
    same "$(cat elsewhere)" precious
    pqsign verify -p k.pub a -s "$signature"
  }
  replaces_link a.sig
  replaces_link sigs/a.sig --signature-dir sigs
}

@test "an output that the user names is written through a link" {
  ln -s elsewhere named
  pqsign sign -k k.key a -o named
  [ -L named ]
  pqsign verify -p k.pub a -s elsewhere
}
