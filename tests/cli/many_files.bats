#!/usr/bin/env bats
# What only a large job meets: lanes of SHA-2, groups of signatures, and work that is done ahead or in pieces.
# shellcheck disable=SC2016 # the shell of a fault expands these
load helpers

# Makes so many files in the directory, each of which holds its number.
numbered_files() { mkdir -p "$1" && seq "$2" | split -l 1 -a 4 -d - "$1/"; }

listed_digests() { jq -r .payload "$1" | base64 -d | jq -r '.subject[] | "\(.digest[])  \(.name)"'; }

@test "every instruction set gives files of all lengths the digests that coreutils does" {
  mkdir tree
  head -c 900000 /dev/urandom >noise
  for size in {0..4} {54..66} {110..130} {238..258} 69631 69632 69633 139264 139375 900000; do
    tail -c "$size" noise >"tree/$size"
  done
  for digest in sha256 sha384 sha512; do
    for device in $(pqsign devices -q | grep -o '^cpu:[a-z0-9]*'); do
      pqsign sign -k k.key --tree tree --bundle $digest.json --digest $digest --device "$device" --threads 1
      same "$(listed_digests $digest.json)" "$(cd tree && printf '%s\n' * | LC_ALL=C sort | xargs "${digest}sum")"
    done
  done
  printf X | dd of=tree/120 conv=notrunc status=none
  printf Y | dd of=tree/120 conv=notrunc status=none seek=1
  exits 1 pqsign verify -p k.pub --tree tree --bundle sha512.json --threads 1 --json
  same "$(jq -r 'select(.status != "ok").path' <<<"$output")" 120
}

@test "a tree is listed in bytewise order, however many threads walk it" {
  mkdir -p tree/{a,a-b,a.b,a0,b,c,d,e}/{x,x-,y}
  touch tree/{a,a-b,a.b,a0,b,c,d,e}/{x/1,x-/1,x.1,x0,y/1} tree/a+ tree/a1
  for threads in 1 5; do
    exits 0 pqsign sign -k k.key --tree tree --signatures - --threads $threads
    same "$(jq -r .path <<<"$output")" "$(find tree -type f -printf '%P\n' | LC_ALL=C sort)"
  done
}

@test "no older signature is replaced until its successor is on the disk" {
  numbered_files tree 40
  for place in --threads=3 --signature-dir=sigs; do
    pqsign sign -k k.key --tree tree $place --exclude '*.sig'
    FAIL_CALL=sync:1 exits_harmlessly 2 faulty pqsign sign -k k.key --tree tree $place --exclude '*.sig' --json
    said "cannot write the signatures to the disk"
    never_shown '"ok"'
  done
}

@test "a rename that fails in a group fails its item alone, and the verdicts keep their order" {
  numbered_files tree 40
  pqsign sign -k k.key --tree tree
  cp tree/0006.sig older
  FAIL_CALL=rename:7 exits 2 faulty pqsign sign -k k.key --tree tree --json --threads 3 --batch-size 4
  same "$(verdicts)" "$(seq -f '%04.0f ok' 0 39 | sed 7s/ok/error/ | paste -sd,)"
  cmp older tree/0006.sig
  no_temporaries
  pqsign verify -p k.pub --tree tree
}

@test "a file that takes an older signature's place while its item is signed is not replaced" {
  for files in 1 12; do
    numbered_files "tree$files" $files
    pqsign sign -k k.key --tree "tree$files"
    WHEN_READ=tree$files/0000 THEN="echo notes >tree$files/0000.sig" exits 2 faulty pqsign sign -k k.key --tree "tree$files"
    same "$(cat "tree$files/0000.sig")" notes
    no_temporaries
  done
}

@test "a waiting signature that another run removes or rewrites is written again" {
  numbered_files tree 12
  for meddling in 'rm "$f"' 'echo torn >"$f"'; do
    pqsign sign -k k.key --tree tree --context older
    rm -f once
    spare_first="/bin/cmp -s first \"\$f\" || $meddling"
    pqsign sign -k k.key tree/0000 -o first --deterministic
    BEFORE_RENAME="[ -e once ] || { : >once; for f in tree/.pqsign-*; do $spare_first; done; }" \
      exits 0 faulty pqsign sign -k k.key --tree tree --deterministic
    pqsign verify -p k.pub --tree tree
    no_temporaries
  done
}

@test "a large bundle has the same bytes on any number of threads, and from a list in any order" {
  numbered_files tree/of/many 4200
  (cd tree && find . -type f | shuf >../shuffled)
  export SOURCE_DATE_EPOCH=1700000000
  pqsign sign -k k.key --deterministic --tree tree --bundle one.json --threads 1
  pqsign sign -k k.key --deterministic --tree tree --bundle four.json --threads 4
  pqsign sign -k k.key --deterministic -C tree --batch "$PWD/shuffled" --bundle shuffled.json --threads 4
  cmp one.json four.json
  cmp one.json shuffled.json

  echo ./of/./many/0007 >>shuffled
  exits 0 pqsign verify -p k.pub -C tree --batch "$PWD/shuffled" --bundle one.json --threads 4
  said "is listed again on line 4201"

  echo of/many/absent >>shuffled
  exits_harmlessly 2 pqsign sign -k k.key -C tree --batch "$PWD/shuffled" --bundle one.json --threads 4
}

@test "files that are read while a bundle is still being verified get every check" {
  numbered_files tree 4200
  pqsign keygen -q --alg falcon-512 -o salted
  pqsign sign -k k.key -k salted.key --tree tree --bundle out.json --threads 4
  check() { exits "$1" pqsign verify -p k.pub -p salted.pub --threshold 2 --tree tree --bundle out.json --threads 4 --json; }
  check 0

  echo 9 >tree/0001
  mv tree/0002 outside && ln -s ../outside tree/0002
  mv tree/0003 tree/0003x
  check 1
  same "$(jq -r 'select(.status != "ok") | "\(.path) \(.status)"' <<<"$output" | paste -sd,)" \
    "0001 invalid,0002 error,0003 missing,0003x extra"

  WHEN_READ=tree/0010 THEN='echo 99 >tree/0010' exits 1 faulty pqsign verify -p k.pub --tree tree --bundle out.json --threads 4 --json
  [ "$(jq -r 'select(.path == "0010").status' <<<"$output")" != ok ]
}

@test "lines that are verified in pieces keep their numbers and ids" {
  records 2400 | pqsign sign -k k.key --jsonl - -o signed
  long=$(head -c 300000 /dev/zero | tr '\0' x)
  {
    sed -e '700s/record 700/forged/' -e '800s/^/\n\n/' -e '1300s/^/[/' -e '1400q' signed
    echo "{\"id\":\"long\",\"message\":\"$long\"}" | pqsign sign -k k.key --jsonl -
    sed -e '1450s/record 1450/forged/' -e '1,1400d' signed
  } >edited
  for threads in 1 3; do
    exits 1 pqsign verify -p k.pub --jsonl edited --json --threads $threads --batch-size 500
    same "$(wc -l <<<"$output")" 2401
    same "$(jq -r 'select(.status != "ok") | "\(.line) \(.id) \(.status)"' <<<"$output" | paste -sd,)" \
      "700 700 invalid,1302 null error,1453 1450 invalid"
  done
}

@test "a token in a piece is tried under the other keys, if its kid names the wrong one" {
  pqsign keygen -q -o other
  pqsign pubkey -k k.key -k other.key --format jwk | jq '.keys |= [.[0] + {kid: .[1].kid}, .[1] + {kid: .[0].kid}]' >swapped.json
  records 1600 | pqsign sign -k k.key --format jws --lines - -o tokens
  exits 0 pqsign verify -p swapped.json --format jws --lines tokens --threads 1 --batch-size 500
  said "1600"
}

@test "a new signature is not said to be ok before it is on the disk" {
  numbered_files new 20
  FAIL_CALL=sync:1 exits 2 faulty pqsign sign -k k.key --tree new --json
  never_shown '"ok"'
  exits 0 pqsign sign -k k.key --tree new --resume
  said "older signature"

  touch new/.pqsign-0123456789abcdef.tmp
  exits 3 pqsign verify -p k.pub --tree new
  printed "the temporary file of a run that was killed"
}

@test "files are not read before a bundle that comes through a pipe" {
  numbered_files many 5000
  pqsign sign -k k.key --tree many --bundle many.json
  mkfifo pipe
  { sleep 0.3 && rm many/0000 && cat many.json; } >pipe 3>&- &
  exits 3 pqsign verify -p k.pub --tree many --bundle pipe --threads 8
  printed "0000: the file is missing"
}

@test "a signed release that is swapped in while signatures wait keeps its own" {
  numbered_files live 12
  mkdir next && seq 101 112 | split -l 1 -a 4 -d - next/
  for release in live next; do pqsign sign -k k.key --tree $release; done
  sleep 3 # so that their signatures are not of this moment
  BEFORE_RENAME='[ -e old ] || { /bin/mv live old && /bin/mv next live; }' \
    exits 2 faulty pqsign sign -k k.key --tree live --json --threads 1
  never_shown '"ok"'
  pqsign verify -p k.pub --tree live
}

@test "every file that changes after it was read is named" {
  numbered_files tree 12
  BEFORE_RENAME='echo >>tree/0003; echo >>tree/0007' exits 2 faulty pqsign sign -k k.key --tree tree --threads 1
  said "0003 changed"
  said "0007 changed"
}

@test "a signature whose file is gone is said to be one" {
  numbered_files tree 2
  pqsign sign -k k.key --tree tree
  rm tree/0001
  exits 3 pqsign verify -p k.pub --tree tree
  said "the file that it signs is gone"
  exits 3 pqsign verify -p k.pub tree/0000.sig
  said "give the file that it signs"
}
