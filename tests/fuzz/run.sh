#!/usr/bin/env bash
# Fuzzes every parser at once, starting from the fixtures. An input that fails is left in the working directory.
# Usage: tests/fuzz/run.sh FUZZER SECONDS   with the fuzzer of the asan preset
set -euo pipefail
fixtures=$(dirname "$0")/../fixtures/1
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

mkdir "$work/seeds"
cp "$fixtures"/{*.key,*.pub,*.sig,*.json,*.jsonl,SHA256SUMS} "$fixtures"/../ml-kem/{512.*,sent.jsonl} "$work/seeds"
cp "$fixtures/../seal/proof.json" "$work/seeds"
head -n 1 "$fixtures/../seal/app.seal" >"$work/seeds/checkpoint"
tail -qn 1 "$fixtures"/../seal-dir/seals/* | split -l 1 - "$work/seeds/generation-"
for file in "$work"/seeds/generation-*; do sed 's/.*"payload":"\([^"]*\)".*/\1/' "$file" | base64 -d >"$file.payload"; done
cp "$fixtures/../seal-dir/app.log.2.gz" "$work/seeds"
for file in 512.key 512.pub 512.sig; do cp "$fixtures/../falcon/$file" "$work/seeds/falcon-$file"; done
grep -v ^- "$fixtures/../falcon/512.key" | base64 -d >"$work/seeds/falcon.der"
printf '\x30\x51\2\1\1\x30\5\6\3\x2b\x65\x70\4\x22\4\x20%032d\x81\x21\0%032d' 0 0 >"$work/seeds/attached.der"
sed 's/.*"payload":"\([^"]*\)".*/\1/' "$fixtures/bundle.json" | base64 -d >"$work/seeds/statement"
printf '{"id":[1.5e3,{"a":null}],"message":"\\u00e9","context_base64":"eA==","path":"a","line":1,"x":true}' >"$work/seeds/record"
printf '\\SHA256 (a\\nb) = %064d\r\n' 0 >"$work/seeds/tagged"
cat "$fixtures"/../expiry/{revoked,signer.pub} >"$work/seeds/revoked"
sed 's/.*"payload":"\([^"]*\)".*/\1/' "$fixtures/../expiry/bundle.json" | base64 -d >"$work/seeds/expiring"
printf '{"public_key_base64":"AAAA","accepts":["mu"],"max_in_flight":2,"max_message_bytes":9}' >"$work/seeds/introduction"
printf '{"id":1,"signature":"AAAA","error":null}' >"$work/seeds/answer"
for file in "$fixtures"/../envelopes/*; do cp "$file" "$work/seeds/envelopes-${file##*/}"; done
for file in 65.crt message.sig openssh; do grep -v ^- "$fixtures/../envelopes/$file" | base64 -d >"$work/seeds/bare-$file"; done
printf '{"alg":"ML-DSA-44","kid":"x","typ":"JWT"}' >"$work/seeds/header"

for file in "$fixtures"/../trust/*; do cp "$file" "$work/seeds/trust-${file##*/}"; done
cp "$fixtures"/../git/{allowed_signers,revoked.krl} "$work/seeds"
grep -v ^- "$fixtures/../git/locked" | base64 -d >"$work/seeds/bare-locked"
for file in "$fixtures"/../openpgp/*; do cp "$file" "$work/seeds/openpgp-${file##*/}"; done
for file in 65.pub 65.key locked.key; do grep -v ^- "$fixtures/../openpgp/$file" | base64 -d >"$work/seeds/packets-$file"; done
for file in "$fixtures"/../certificates/*; do cp "$file" "$work/seeds/certificates-${file##*/}"; done
for file in device.csr ecdsa.csr ca.crl; do grep -v ^- "$fixtures/../certificates/$file" | base64 -d >"$work/seeds/bare-$file"; done
printf %s '{"subject":"CN=a\\,b,C=DE","names":["dns:a.example.com","ip:::1","email:a@b.c","uri:a://b/c"]}' >"$work/seeds/application"
declare -A pids
for target in keys revocations helper manifest record bundle seal gzip signature cms ssh jws attestation lines ciphertext \
  trust stamp members request authority objects allowed-signers openpgp openpgp-keys rpm; do
  mkdir "$work/$target"
  FUZZ_TARGET=$target "$1" -max_total_time="$2" -max_len=20000 -timeout=60 "$work/$target" "$work/seeds" 2>"$work/$target.log" &
  pids[$target]=$!
done
status=0
for target in "${!pids[@]}"; do
  wait "${pids[$target]}" || { status=1 && tail -n 25 "$work/$target.log"; }
  echo "$target: $(tail -n 1 "$work/$target.log")"
done
exit $status
