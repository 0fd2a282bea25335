#!/usr/bin/env bash
# Times whole commands by the wall clock, beside the tools that they compete with. Nothing here passes or fails.
# Usage: tests/bench/commands.sh DIRECTORY PART...   with pqsign in DIRECTORY; each PART is a function below
set -euo pipefail
PATH=$(cd "$1" && pwd):$PATH
: "${OPENSSL:=openssl}" "${PYTHON:=python3}"
tests=$(cd "$(dirname "$0")/.." && pwd)
PATH=$tests/support/key_helpers:$PATH
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
pqsign keygen -q -o key

# Prints the best of RUNS wall-clock times of the command.
timed() {
  local label=$1 runs=$2 best='' start took
  shift 2
  for ((; runs > 0; runs--)); do
    start=${EPOCHREALTIME/./}
    "$@" >/dev/null
    took=$((${EPOCHREALTIME/./} - start))
    if [[ -z $best ]] || ((took < best)); then best=$took; fi
  done
  printf '%-58s %4d.%04d s\n' "$label" $((best / 1000000)) $((best % 1000000 / 100))
}

make_records() { seq "$1" | sed 's/.*/{"id":&,"message":"record &"}/' >records; }

# Files of 100 bytes, a thousand to a directory, listed in manifest.
make_files() {
  rm -rf small
  seq 0 $(($1 / 1000 - 1)) | xargs -P "$(nproc)" -I{} \
    sh -c 'mkdir -p small/{} && head -c 100000 /dev/urandom | split -b 100 -a 3 -d - small/{}/'
  find small -type f >manifest
  sync
}

large_files() {
  mkdir large
  head -c 1G /dev/urandom | split -b 16M - large/
  sync
  timed "64 files of 16 MiB: openssl dgst -shake256" 2 "$OPENSSL" dgst -shake256 -xoflen 64 large/??
  for device in $(pqsign devices -q | grep -o '^cpu:avx[0-9]*'); do
    timed "  sign, one thread, $device" 2 pqsign sign -q -k key.key --threads 1 --device "$device" large/??
  done
}

one_large_file() {
  head -c 64M /dev/urandom >part
  for _ in {1..128}; do cat part; done >large
  sync large
  for digest in parallelhash256 sha512; do
    timed "one file of 8 GiB: sign --bundle, $digest" 1 pqsign sign -q -k key.key large --bundle - --digest $digest
  done
  rm large
}

# The items are alike, so the helper signs once and then answers from memory. pqsign verifies every answer all the same.
key_helper() {
  mkdir alike
  head -c 1000000 /dev/zero | split -b 100 -a 4 -d - alike/
  awk 'BEGIN { while (n++ < 200000) print "line" }' >lines
  timed "10,000 files, a helper of 20 ms and 64 at once" 3 pqsign sign -q -k test:key,delay=0.02,max_in_flight=64 --tree alike
  timed "200,000 lines, a helper that answers at once" 3 pqsign sign -q -k test:key,max_in_flight=256 --lines lines
}

openssl_loop() {
  while read -r file; do "$OPENSSL" pkeyutl -sign -inkey key.key -in "$file" -out "$file.ossl"; done <manifest
}

small_files() {
  make_files 10000
  local one=small/0/000
  timed "one file: openssl pkeyutl -sign" 50 "$OPENSSL" pkeyutl -sign -inkey key.key -in $one -out $one.sig
  timed "  sign" 50 pqsign sign -q -k key.key $one
  timed "one file: openssl pkeyutl -verify" 50 "$OPENSSL" pkeyutl -verify -pubin -inkey key.pub -in $one -sigfile $one.sig
  timed "  verify" 50 pqsign verify -q -p key.pub $one
  timed "10,000 files: sign, one thread" 1 pqsign sign -q -k key.key --threads 1 --batch manifest
  timed "  a loop of openssl pkeyutl" 1 openssl_loop
}

bundle() {
  mkdir tree
  while (($(find tree -type f | wc -l) < 20000)); do cp -r /usr/include "$(mktemp -d -p tree)"; done
  find tree -type l -delete
  find tree -type f -exec sha512sum {} + >sums
  pqsign sign -q -k key.key --tree tree --bundle bundle.json
  timed "$(wc -l <sums) files: sha512sum -c" 3 sha512sum -c --quiet sums
  for cores in 0 0,1; do
    timed "  verify --bundle on cores $cores" 3 taskset -c $cores pqsign verify -q -p key.pub --tree tree --bundle bundle.json
  done
}

# Runs the command, and tells its peak memory.
measured() {
  "$@" &
  local peak='' line
  while line=$(grep VmHWM "/proc/$!/status" 2>/dev/null); do
    peak=$line
    sleep 0.01
  done
  wait $!
  printf '%5d MiB at most: ' $((${peak//[^0-9]/} / 1024)) >&2
}

# The wait for the answer to one record. Bash reads a pipe a byte at a time, so Python asks.
co_process() {
  python3 - <<'END'
import statistics, subprocess, time

with subprocess.Popen("pqsign sign -q -k key.key --jsonl -".split(), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as signer:
    waits = []
    for _ in range(2000):
        start = time.perf_counter()
        signer.stdin.write(b'{"message":"x"}\n')
        signer.stdin.flush()
        signer.stdout.readline()
        waits.append(1000 * (time.perf_counter() - start))
print(f"a co-process waits {statistics.median(waits):.2f} ms, and once in 100 {sorted(waits)[-20]:.2f} ms")
END
}

seal_afresh() { rm -f seal && pqsign sign -q -k key.key --seal seal --lines "$@" 2>/dev/null; }

# Logs of 100-byte lines. It needs 11 GB in $TMPDIR, and pymerkle in $PYTHON.
seals() {
  seq -f %099.0f 100000 >short
  for _ in {1..100}; do cat short; done >medium
  for _ in {1..10}; do cat medium; done >long
  sync long medium
  "$PYTHON" "$tests/bench/merkle_peer.py" short
  seal_afresh short --digest sha256
  pqsign inspect seal | grep root
  for device in $(pqsign devices -q | grep -o '^cpu:avx[0-9]*'); do
    timed "10 M lines, sha256: seal, one thread, $device" 1 seal_afresh medium --digest sha256 --threads 1 --device "$device"
  done
  for digest in sha256 sha512; do
    timed "100 M lines, $digest: seal" 1 seal_afresh long --digest $digest
    timed "  verify" 1 measured pqsign verify -q -p key.pub --lines long --seal seal
  done
  rm seal
  timed "  seal" 1 measured pqsign sign -q -k key.key --lines long --seal seal
  rm seal medium long
}

# The longest wait for a checkpoint, of a line that comes just after the one before.
live_log() {
  local worst=0 start took
  touch live live.seal
  pqsign sign -q -k key.key --lines live --seal live.seal --follow --every 0.1 &
  for count in {1..20}; do
    start=${EPOCHREALTIME/./}
    echo line >>live
    until (($(wc -l <live.seal) == count)); do sleep 0.001; done
    took=$((${EPOCHREALTIME/./} - start))
    if ((took > worst)); then worst=$took; fi
  done
  kill $!
  wait $! || true # it dies of the signal
  echo "with --every 0.1, a line waits at most $((worst / 1000)) ms"
}

# Each form of input, at a usual size and at ten times that.
scaling() {
  for count in 10000 100000; do
    make_files $count
    make_records $((count * 10))
    xargs sha256sum <manifest >sums
    sed 's/.*/{"path":"&"}/' manifest >paths.jsonl
    truncate -s $((count * 10000)) large
    for input in "--batch manifest" "--batch sums" "--batch paths.jsonl" "--tree small" "--jsonl records" "--lines records" large; do
      # shellcheck disable=SC2086 # an option and its value
      timed "x$((count / 10000)): sign $input" 1 measured pqsign sign -q -k key.key --device cpu $input --signatures /dev/null
    done
  done
}

auto() {
  for count in 1 100 10000 30000 100000 200000 300000 1000000 10000000; do
    make_records $count
    for device in auto cpu cuda; do
      [[ $device != cpu || $count -le 300000 ]] || continue # it is far behind by then
      timed "$count records: $device" $((count < 10000000 ? 3 : 2)) pqsign sign -q -k key.key --device $device --jsonl records
    done
  done
}

slhdsa() {
  pqsign keygen -q --alg slh-dsa-sha2-128s -o slh
  make_files 1000
  timed "SLH-DSA-SHA2-128s: one file" 3 pqsign sign -q -k slh.key small/0/000
  timed "  on one thread" 3 pqsign sign -q -k slh.key --threads 1 small/0/000
  for device in auto cuda cpu; do
    timed "  1,000 files: $device" 2 pqsign sign -q -k slh.key --device $device --batch manifest
  done
}

cms_loop() {
  while read -r file; do
    "$OPENSSL" cms -sign -binary -md sha512 -signer key.crt -inkey key.key -outform DER -in "$file" -out "$file.ossl"
  done < <(head -n 1000 manifest)
}

cms() {
  make_files 10000
  "$OPENSSL" req -x509 -key key.key -subj /CN=bench -out key.crt
  timed "10,000 files, one thread: sign" 3 pqsign sign -q -k key.key --threads 1 --batch manifest
  timed "  as CMS" 3 pqsign sign -q -k key.key --threads 1 --batch manifest --format cms --cert key.crt
  timed "  verify" 3 pqsign verify -q -p key.pub --threads 1 --batch manifest
  timed "  as CMS" 3 pqsign verify -q -p key.pub --threads 1 --batch manifest --format cms
  timed "1,000 files: a loop of openssl cms -sign" 1 cms_loop
}

jwcrypto() { head -n 5000 "$3" | "$PYTHON" "$tests/cli/jws_peer.py" "$1" "$2"; }

jws() {
  make_records 50000
  local one=(-q --threads 1 --device cpu)
  "$PYTHON" "$tests/cli/jws_peer.py" keygen ML-DSA-65 jwk
  pqsign sign -q -k jwk.key --jsonl records -o signed
  pqsign sign -q -k jwk.key --format jws --lines records -o tokens
  timed "50,000 records, one thread: sign" 3 pqsign sign "${one[@]}" -k jwk.key --jsonl records
  timed "  as JWS" 3 pqsign sign "${one[@]}" -k jwk.key --format jws --lines records
  timed "  verify" 3 pqsign verify "${one[@]}" -p jwk.pub --jsonl signed
  timed "  as JWS" 3 pqsign verify "${one[@]}" -p jwk.pub --format jws --lines tokens
  timed "5,000 tokens: jwcrypto signs" 1 jwcrypto sign jwk.key records
  timed "  and verifies" 1 jwcrypto verify jwk.pub tokens
}

jws_on_gpu() {
  make_records 20000000
  timed "20 million tokens: sign to /dev/null" 2 pqsign sign -q -k key.key --device cuda --format jws --lines records
}

for part in "${@:2}"; do "$part"; done
