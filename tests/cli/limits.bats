#!/usr/bin/env bats
load helpers

# Under a cap on memory, in MiB, and on CPU time.
capped() {
  [ -n "${PQSIGN_SANITIZED:-}" ] || ulimit -d $(($1 * 1024)) -t 20
  "${@:2}" --threads 1
}

repeated() { head -c "$1" /dev/zero | tr '\0' "$2"; }

@test "a line may be 64 MiB, and a longer one fails alone" {
  (echo first && repeated 64M x && echo && repeated 300M x && printf '\nlast\n') |
    (capped 600 pqsign sign -k k.key --lines - >out 2>log) || same $? 2
  same "$(jq -c '[.line, has("signature")]' out | xargs)" "[1,true] [2,true] [3,false] [4,true]"
  grep -q "line 3: the line is longer than the limit of 64 MiB" log
}

@test "a record may nest 256 deep" {
  for depth in 255 256 1000000; do echo "{\"message\":\"x\",\"id\":$(repeated $depth '[')$(repeated $depth ']')}"; done >in
  exits 2 capped 200 pqsign sign -k k.key --jsonl in -o out
  same "$(grep -c "nests deeper than the limit" out)" 2
  pqsign verify -p k.pub --jsonl <(head -n 1 out)
}

@test "a record with very many fields takes no more than its share of time" {
  (printf '{"message":"x"' && seq 500000 | sed 's/.*/,"f&":0/' | tr -d '\n' && echo '}') >in
  exits 0 capped 400 pqsign sign -k k.key --jsonl in -o out
}

@test "a key file, manifest, bundle or signature past its limit is refused unread" {
  truncate -s 100G huge
  exits 2 capped 50 pqsign sign -k huge a
  said "larger than the limit of 256 MiB"
  for option in --batch --bundle --sums; do
    exits 2 capped 50 pqsign verify -p k.pub $option huge
    said "larger than the limit of 1024 MiB"
  done
  : >empty
  exits 2 pqsign verify -p k.pub --bundle empty
  exits 1 capped 50 pqsign verify -p k.pub a -s huge
  exits 2 capped 1000 pqsign sign -k /dev/zero a
  said "larger than the limit of 256 MiB"
}

@test "a bundle may hold 256 signatures" {
  pqsign sign -k k.key a --bundle out.json
  for pair in 256:0 257:2; do
    jq ".signatures = [range(${pair%:*}) as \$i | .signatures[0]]" out.json >many.json
    exits "${pair#*:}" capped 100 pqsign verify -p k.pub --bundle many.json
  done
}

@test "a key whose passphrase would take hours to try is refused" {
  cat >slow.cnf <<EOF
asn1 = SEQUENCE:key
[key]
scheme = SEQUENCE:scheme
data = FORMAT:HEX,OCTETSTRING:$(repeated 128 0)
[scheme]
id = OID:PBES2
parameters = SEQUENCE:parameters
[parameters]
derivation = SEQUENCE:derivation
cipher = SEQUENCE:cipher
[derivation]
id = OID:PBKDF2
parameters = SEQUENCE:rounds
[rounds]
salt = OCTETSTRING:saltsalt
rounds = INTEGER:2000000000
[cipher]
id = OID:aes-256-cbc
iv = FORMAT:HEX,OCTETSTRING:$(repeated 32 0)
EOF
  openssl asn1parse -genconf slow.cnf -noout -out slow.der
  PASS=x exits 2 capped 50 pqsign sign -k slow.der --passphrase env:PASS a
  said "more than the limit of 10000000 rounds"
}
