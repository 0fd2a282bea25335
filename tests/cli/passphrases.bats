#!/usr/bin/env bats
load helpers

# OpenSSL encrypts a key under the passphrase that it takes from a source, and pqsign must open it from the same.
opens() {
  [ -e ed.key ] || pqsign keygen --alg ed25519 -o ed
  openssl pkcs8 -topk8 -in ed.key -passout "$1" -out locked.key
  same "$(pqsign pubkey -k locked.key --passphrase "$1")" "$(cat ed.pub)"
}

@test "a key opens with the value that OpenSSL takes from a variable" {
  for value in "" $'first\nsecond' $'ended\n' $'\nbegun' $'windows\r'; do PASS=$value opens env:PASS; done
}

@test "a key opens with the value that OpenSSL takes from a file" {
  for content in '\n' 'first\nsecond\n' 'windows\r\n' '\xef\xbb\xbfmarked\n' 'cut\0here\n' "$(printf %02000d 0)"; do
    printf %b "$content" >pass
    opens file:pass
  done
}

@test "keygen takes the first line, and refuses an empty one" {
  PASS=$'first\r\nsecond' pqsign keygen --alg ed25519 -o new --passphrase env:PASS
  openssl pkey -in new.key -passin pass:first -pubout | cmp - new.pub
  for value in "" $'\nsecond'; do
    PASS=$value exits_harmlessly 2 pqsign keygen -o bare --passphrase env:PASS
    said empty
  done
}

@test "a cipher that libcrypto lacks is not called a wrong passphrase" {
  head -c 64 /dev/zero | as_encrypted_key 9 | hex | sed s/60864801650304012a/60864801650304017f/ | unhex >unknown.der
  pqsign keygen --alg ed25519 -o ed
  openssl pkcs8 -topk8 -provider legacy -provider default -v1 PBE-SHA1-RC4-128 -in ed.key -passout pass:x -out legacy.key
  for key in unknown.der legacy.key; do
    PASS=x exits 2 pqsign pubkey -k $key --passphrase env:PASS
    never_shown "wrong passphrase"
    said libcrypto
  done
}

# Whether so many lines of the screen hold the question.
asked() { (($(grep -c "$2" ../screen) >= $1)); }

@test "keygen --passphrase prompt asks twice, and makes no key if the answers differ" {
  answer() {
    : >../screen
    (await asked 1 ': ' && echo "$1" && await asked 2 ': ' && echo "$2") |
      script -qfec "pqsign keygen --alg ed25519 -o new --passphrase prompt" /dev/null >../screen
  }
  exits_harmlessly 2 answer sesame sesamy
  exits 0 answer sesame sesame
  exits 1 grep -q sesame ../screen
  openssl pkey -in new.key -passin pass:sesame -pubout | cmp - new.pub
  exits_harmlessly 2 setsid -w pqsign keygen -o unasked --passphrase prompt
  said "no terminal"
}

@test "signals act at a prompt as elsewhere, and neither the screen nor the shell gets what was typed" {
  PASS=sesame pqsign keygen -o locked --passphrase env:PASS
  python3 "$BATS_TEST_DIRNAME/prompt_signals.py"
  pqsign verify -p locked.pub a
}

@test "the commands of a pipeline ask in turn" {
  for key in one two; do PASS=sesame pqsign keygen -o $key --passphrase env:PASS; done
  answer_each() {
    for turn in 1 2; do await asked $turn "Passphrase for" && echo sesame; done
    await grep -q echo ../screen
  }
  : >../screen
  answer_each | script -qfec "pqsign sign -k one.key a | pqsign sign -k two.key b; stty -a" /dev/null >../screen
  pqsign verify -p one.pub a
  pqsign verify -p two.pub b
  exits 1 grep -q sesame ../screen
  grep -q " echo " ../screen
}

@test "a further key is asked for only if no earlier answer opens it" {
  for key in one three; do PASS=sesame pqsign keygen -o $key --passphrase env:PASS; done
  PASS=barley pqsign keygen -o two --passphrase env:PASS
  : >../screen
  (await asked 1 "for one.key" && echo sesame && await asked 1 "for two.key" && echo barley) |
    script -qfec "pqsign sign -k one.key -k two.key -k three.key --bundle bundle a" /dev/null >../screen
  pqsign verify -p one.pub -p two.pub -p three.pub --threshold 3 --bundle bundle
  same "$(grep -c "Passphrase for" ../screen)" 2

  cat one.key two.key three.key >all
  : >../screen
  (await asked 1 "for all" && echo sesame && await asked 2 "for all" && echo barley) |
    script -qfec "pqsign pubkey -k all >public" /dev/null >../screen
  cat one.pub two.pub three.pub | cmp - public
}

@test "a passphrase is not read from a terminal that would show it" {
  PASS=sesame pqsign keygen -o locked --passphrase env:PASS
  for source in fd:0 file:/dev/tty; do
    exits 2 script -qec "pqsign sign -k locked.key --passphrase $source a" /dev/null </dev/null
    printed "$source is a terminal"
  done
}

@test "keygen --from encrypts an OpenSSH key, and blames no key for a bad new passphrase" {
  echo sesame >older && echo barley >newer && : >empty
  cp "$REPO/tests/fixtures/git/locked" .
  pqsign keygen --from locked --from-passphrase file:older -o new --passphrase file:newer
  pqsign pubkey -k locked --passphrase file:older | cmp - new.pub
  pqsign pubkey -k new.key --passphrase file:newer | cmp - new.pub
  exits_harmlessly 2 pqsign keygen --from k.key -o other --passphrase file:empty
  said "error: the new passphrase is empty"
  exits_harmlessly 2 pqsign keygen --from new.key --from-passphrase file:empty -o other --no-passphrase
  said "new.key: the passphrase is empty"
  exits_harmlessly 2 setsid -w pqsign keygen --from new.key -o other --passphrase file:older
  said "give --from-passphrase"
}

@test "no key is protected by a scrap of a file, or by the passphrase that was to be replaced" {
  printf '\x9c\r\xe1\x07\x88 and more random bytes' >random
  for file in random k.key; do
    exits_harmlessly 2 pqsign keygen -o new --passphrase file:$file
    said "only its first line"
  done
  printf 'sesame\nbarley\n' >both
  pqsign keygen -o old --passphrase file:both
  exits_harmlessly 2 pqsign keygen --from old.key --from-passphrase file:both -o new --passphrase file:./both
  said "come from one file"
}

@test "keygen --from copies keys under a new passphrase, and never drops it unasked" {
  export OLD=sesame NEW=barley
  pqsign keygen -o kem --alg ml-kem-512
  cat k.key kem.key >both
  pqsign keygen --from both -o old --passphrase env:OLD
  cat k.pub kem.pub | cmp - old.pub

  exits_harmlessly 2 pqsign keygen --from old.key --from-passphrase env:NEW -o new --passphrase env:NEW
  exits_harmlessly 2 setsid -w pqsign keygen --from old.key --from-passphrase env:OLD -o new # there is no terminal to ask
  exits_harmlessly 2 pqsign keygen --from k.key -o k --passphrase env:NEW --force
  exits_harmlessly 2 pqsign keygen --from k.pub -o new --passphrase env:NEW
  pqsign keygen --from old.key --from-passphrase env:OLD -o new --passphrase env:NEW
  same "$(stat -c %a new.key) $(grep -c 'BEGIN ENCRYPTED' new.key)" "600 2"
  pqsign keygen --from new.key --from-passphrase env:NEW -o plain --no-passphrase
  cmp both plain.key
}
