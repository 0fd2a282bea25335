#!/usr/bin/env bats
# A key is not given away, and not turned to another purpose.
load helpers

as_record() { base64 -w0 | jq -Rc '{message_base64: .}'; }

@test "a job's own key, or its passphrase, is not one of its items" {
  make_tree
  ln k.key dist/copy
  for input in "k.key" "--tree dist" "--tree dist --bundle out.json" "--lines k.key" "--jsonl k.key" "--batch k.key"; do
    read -ra words <<<"$input"
    exits_harmlessly 2 pqsign sign -k k.key "${words[@]}"
    [[ $input == --batch* ]] || said "must stay secret"
  done
  exits_harmlessly 2 pqsign sign -k k.key - -o out <dist/copy
  pqsign sign -k k.key --tree dist --bundle out.json --exclude copy
  echo word >pass
  pqsign keygen -o locked --passphrase file:pass
  exits_harmlessly 2 pqsign sign -k locked.key --passphrase file:pass a pass --bundle other.json
}

@test "no other private key is repeated in an output or a message" {
  pqsign keygen -o other
  echo '{"kty":"OKP","crv":"Ed25519","d":"nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A"}' >other.jwk
  for input in "--batch other.key" "--format jws --lines other.key" "--format jws --lines other.jwk" \
    "a --bundle out.json --predicate-type urn:x:p --predicate other.jwk"; do
    read -ra words <<<"$input"
    exits_harmlessly 2 pqsign sign -k k.key "${words[@]}"
    said "holds a private key"
    same "$output" ""
  done
  for file in k.key other.jwk; do
    exits 2 pqsign sign -k k.key --format jws --lines <(cat $file)
    same "$output" ""
    for text in "$(cat $file)" "$(base64 -w0 k.key)"; do
      exits_harmlessly 2 pqsign sign -k k.key a --bundle out.json --meta "note=$text"
      exits 2 pqsign sign -k k.key -- "$text"
      never_shown "${text:40:20}"
    done
  done
  exits 2 pqsign sign -k k.key --jsonl - < <(jq -c '.message = "x"' other.jwk)
  same "$output" ""
}

@test "a stream gets no bare signature on what an envelope signs" {
  openssl req -x509 -newkey ed25519 -nodes -keyout /dev/null -subj /CN=x -outform DER -out certificate 2>/dev/null
  openssl req -new -newkey ed25519 -nodes -keyout /dev/null -subj /CN=x -outform DER -out request 2>/dev/null
  {
    printf 'DSSEv1 1 t 1 p' | as_record
    printf 'SSHSIG\0\0\0\4file' | as_record
    echo '{}' | pqsign sign -q -k k.key --format jws --lines - | cut -d. -f1,2 | tr -d '\n' | as_record
    sha256sum a | as_record
    sha384sum <a | cut -c-96 | as_record
    sha512sum --tag a b | utf16 | as_record
    { echo '# a release' && sha256sum a; } | as_record
    for file in certificate request; do
      openssl asn1parse -inform DER -in $file -strparse $((2 + $(od -An -tu1 -j1 -N1 $file) % 128)) -noout -out - | as_record
    done
    unhex <<<"312b302906092a864886f70d010904311c041a$(printf %052d 0)" | as_record
  } >texts
  exits 2 pqsign sign -k k.key --jsonl texts
  same "$(jq -r '.error[:31]' <<<"$output" | uniq -c)" "     10 a signature on it would also be"
  said --any-message
  pqsign sign -k k.key --jsonl texts --any-message -o any
  pqsign sign -k k.key --jsonl texts --context records -o apart
  sha256sum a >log
  exits 2 pqsign sign -k k.key --lines log
  pqsign sign -k k.key --lines log --seal seal
}

@test "ordinary lines that resemble those are signed" {
  {
    echo "stored sha256=$(sha256sum <a | cut -c-64) by app"
    echo "example.com"
    sha256sum <a | cut -c-64
    echo "Done. DSSEv1 is a format"
    echo "0123456789 0123456789 0123456789 0123456789 0123456789 0123456789 0123456789"
    echo '{}' | pqsign sign -q -k k.key --format jws --lines -
  } >log
  pqsign sign -k k.key --lines log -o list
  sha256sum <a | cut -c-64 | tr -d '\n' >a.sha256
  jq -r 'select(.line == 3).signature' list >a.sha256.sig
  exits 2 pqsign verify -p k.pub --sums a.sha256
  said "no line end"
}
