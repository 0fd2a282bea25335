#!/usr/bin/env bats
# An output replaces only nothing, an empty file, or an older output of its own kind.
load helpers

# Calls the function with each command that writes a file, which is always named out.
each_writer() {
  local words
  records 2 >in
  pqsign sign -k k.key b
  pqsign keygen --alg ml-kem-512 -o peer
  pqsign kem encaps -p peer.pub >sent
  while read -ra words; do
    "$1" pqsign "${words[@]}" </dev/null
    rm -f out
  done <<END
sign -k k.key a -o out
sign -k k.key a --signatures out
sign -k k.key a --bundle out
sign -k k.key --jsonl in -o out
sign -k k.key --lines in -o out
sign -k k.key a --report out
verify -p k.pub b --report out
kem encaps -p peer.pub -o out
kem encaps -p peer.pub --report out
kem decaps -k peer.key --jsonl sent -o out
bench --device cpu --alg ml-dsa-44 --op verify --threads 1 --streams 1 --seconds 0.001 --svg out
END
}

# shellcheck disable=SC2317 # each_writer calls it
@test "an empty file and an older output are replaced, and any other file only with --force" {
  check() {
    echo "a page of notes" >out
    exits_harmlessly 2 "$@"
    said --force
    "$@" --force >/dev/null
    exits 1 grep -q notes out
    "$@" >/dev/null
    : >out
    "$@" >/dev/null
    [ -s out ]
  }
  each_writer check
}

# shellcheck disable=SC2317 # each_writer calls it
@test "no command replaces a private key, even with --force" {
  pqsign keygen -o other
  check() {
    cp other.key out
    exits_harmlessly 2 "$@" --force
    said "private key"
  }
  each_writer check
}

@test "a private key is known in any form and at any place" {
  pqsign keygen -o other
  der_of other.key >der
  base64 other.key >wrapped
  utf16 <other.key >wide
  cat k.pub other.key >second
  openssl genpkey -algorithm EC -pkeyopt group:P-256 -out foreign
  openssl pkcs8 -topk8 -in foreign -passout pass:x -outform DER -out locked
  ln -s other.key link
  for key in der wrapped wide second foreign locked link; do exits_harmlessly 2 pqsign sign -k k.key a -o $key --force; done
  cp other.key a.sig
  exits_harmlessly 2 pqsign sign -k k.key a --force
  exits_harmlessly 2 pqsign sign -k k.key a --resume
}

@test "an output of one kind does not replace one of another" {
  records 2 >in
  outputs=("a -o" "a --signatures" "a --bundle" "--jsonl in -o" "b --report")
  for older in "${outputs[@]}"; do
    rm -f out
    read -ra words <<<"$older"
    pqsign sign -k k.key "${words[@]}" out
    for newer in "${outputs[@]}"; do
      read -ra words <<<"$newer"
      [ "$newer" = "$older" ] || exits_harmlessly 2 pqsign sign -k k.key "${words[@]}" out
    done
  done
  exits_harmlessly 2 pqsign sign -k k.key a --signatures in
}

@test "an option that is followed by a glob does not destroy the first match" {
  make_tree
  for option in --signatures --bundle --report -o; do exits_harmlessly 2 pqsign sign -k k.key $option dist/lib/*; done
}

@test "a report does not replace a file of the release, even where the job fails early" {
  make_tree
  exits_harmlessly 2 pqsign sign -k k.key --tree dist --bundle out.json --report dist/app
  exits_harmlessly 2 pqsign sign -k k.key --batch no-such-list --report dist/app
  exits_harmlessly 2 pqsign sign -k no-such.key --tree dist --report dist/app
  exits_harmlessly 2 pqsign verify -p k.pub --bundle no-such.json --report dist/app
  exits_harmlessly 2 pqsign sign -k no-such.key a --report k.key --force
  pqsign sign -k k.key --tree dist --bundle out.json
  exits_harmlessly 2 pqsign verify -p k.pub -C dist --bundle out.json --report dist/app --force
}

@test "an output does not take the place of a listed file that is missing" {
  printf '%s\n' a gone >list
  exits_harmlessly 2 pqsign sign -k k.key --batch list --report gone
  pqsign sign -k k.key a b --bundle out.json
  rm b
  exits_harmlessly 2 pqsign verify -p k.pub --bundle out.json --ignore-missing --report b
}

@test "a report does not replace a listed file, though the bundle fails before any is read" {
  echo a >list
  exits_harmlessly 2 pqsign verify -p k.pub --bundle no-such.json --batch list --report a --force
}

@test "a report does not replace an empty item, though the job is refused for another output" {
  : >empty
  echo empty >list
  for items in --batch=list empty; do
    exits_harmlessly 2 pqsign sign -k k.key $items --bundle k.key --report empty
  done
}

@test "with no file to sign, an older output is left as it was" {
  mkdir empty
  for option in --bundle --signatures; do
    pqsign sign -k k.key a $option out --force
    exits_harmlessly 3 pqsign sign -k k.key --tree empty $option out
  done
}

@test "a path through a folder that does not exist reaches no file" {
  echo a >list
  for option in --signatures --bundle --report; do
    exits_harmlessly 2 pqsign sign -k k.key --batch list $option nowhere/../a
    exits_harmlessly 2 pqsign sign -k k.key --batch list $option nowhere/../a --force
  done
}

@test "length alone makes no signature, except in an item's own signature file" {
  seq -f "Step %g." 2000 | head -c 3309 >steps
  exits_harmlessly 2 pqsign sign -k k.key a -o steps
  mv steps a.sig
  pqsign sign -k k.key a --resume
  pqsign verify -p k.pub a
}

@test "an output whose name ends in .sig does not stop signatures from being replaced" {
  for _ in 1 2; do pqsign sign -k k.key a b --report report.sig; done
}

@test "FILE.partial is an output like the others" {
  echo "half a download" >out.partial
  mkfifo feed
  pqsign sign -k k.key --lines feed -o out 3>&- &
  exec 7<>feed
  echo line >&7
  began_or_ended() { temporary_has_lines 1 || ! kill -0 $!; }
  await began_or_ended
  kill $! || true
  wait $! && status=0 || status=$?
  ((status != 0))
  same "$(cat out.partial)" "half a download"

  cp k.key out.partial
  seq 40 >log
  FAIL_CALL=write:2 exits_harmlessly 2 faulty pqsign sign -k k.key --lines log -o out --batch-size 8 --threads 1 --force
}

@test "a forced report replaces no file of a list that was not accepted" {
  pqsign keygen -q -o other
  pqsign sign -k k.key a --bundle r.json
  sha256sum a >SUMS && pqsign sign -k k.key SUMS
  for job in "verify -p other.pub --bundle r.json" "verify -p other.pub --sums SUMS" "sign -k other.key --add --bundle r.json"; do
    # shellcheck disable=SC2086 # several words
    exits_harmlessly 1 pqsign $job --report a --force
    never_shown "with --force"
  done
}
