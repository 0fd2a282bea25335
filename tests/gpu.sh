#!/usr/bin/env bash
# The checks that need a GPU. It builds nothing, and needs neither bats nor jq.
# Usage: tests/gpu.sh [DIRECTORY]   where pqsign and engine_tests are; build/ by default
# The status is 0 if every check ran and passed, and 3 if those that ran passed but some could not run here.
set -euo pipefail
repo=$(cd "$(dirname "$0")/.." && pwd)
PATH=$(cd "${1:-$repo/build}" && pwd):$PATH
export PQSIGN_VECTORS=${PQSIGN_VECTORS:-$repo/../shared/vectors} PQSIGN_REQUIRE_VECTORS=1 PQSIGN_REQUIRE_GPU=1
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

step() { printf '\n== %s\n' "$1"; }

# Runs engine_tests with this filter, under any command that follows it. A filter that selects nothing is a failure.
engine_tests_of() {
  "${@:2}" engine_tests --gtest_brief=1 --gtest_filter="$1" >engine.log || { tail -n 50 engine.log && return 1; }
  grep -E '^\[  PASSED  \] [1-9]' engine.log || { echo "no test ran for $1" >&2 && return 1; }
}

step "The vectors, and the portable form's bytes on 100,000 signatures of each ML-DSA set and 12,500 of each Falcon set"
PQSIGN_TEST_CASES=100000 engine_tests_of '*/cuda_*:*/avx512_*:Keccak.*:CudaStream.*'
grep -o 'this machine lacks .*' engine.log | sort -u >skipped || true
pqsign selftest

step compute-sanitizer
if compute-sanitizer --error-exitcode 1 pqsign devices >probe 2>&1; then
  for tool in memcheck racecheck synccheck; do
    engine_tests_of '*Vectors.Key*/cuda_*:*Vectors.Signing/cuda_*:*Vectors.Verif*/cuda_*:*Edges*/cuda_*:MlDsa/Agreement.ManyKeys*/cuda_*:CudaStream.Overtaking*:*KemVectors.*capsulation/cuda_*:*FalconVerifying*/cuda_*:*SlhDsaSmallTrees*/cuda_*' \
      compute-sanitizer --tool $tool --error-exitcode 1
    compute-sanitizer --tool $tool --error-exitcode 1 pqsign keygen -q --device cuda --alg falcon-512 --count 3 -o $tool | tail -n 1
  done
else
  echo "compute-sanitizer, which does not run here: $(head -n 2 probe | tr '\n' ' ')" | tee -a skipped
fi

step "A manifest of real files"
pqsign keygen -o key
cp -rL /usr/include tree
find tree -type f >manifest
pqsign sign -k key.key --device cuda --batch manifest --report /dev/stdout | tr -d ' \n'
echo
for device in cuda cpu; do pqsign verify -p key.pub --device $device --batch manifest; done
echo >>tree/stdio.h
for device in cuda cpu; do
  status=0
  named=$(pqsign verify -p key.pub --device $device --batch manifest) || status=$?
  [[ $status == 1 && $named == "tree/stdio.h: the signature does not match" ]]
done

step "Two million records"
seq 2000000 | sed 's/.*/{"id":&,"message":"record &"}/' >records
pqsign sign -k key.key --device cuda --jsonl records -o signed --report /dev/stdout | tr -d ' \n'
echo
[[ $(wc -l <signed) == 2000000 ]]
for device in cuda cpu cuda,cpu; do pqsign verify -p key.pub --device $device --jsonl signed; done

step "Tokens, and a composite key"
head -n 200000 records >payloads
pqsign sign -k key.key --device cuda --format jws --lines payloads -o tokens
for device in cuda cpu; do pqsign verify -p key.pub --device $device --format jws --lines tokens; done
pqsign keygen --device cuda --alg ml-dsa-65-ed25519 -o composite
for device in cuda cpu; do
  pqsign sign -k composite.key --device $device --deterministic --lines payloads -o composite-$device
done
cmp composite-cuda composite-cpu
pqsign verify -p composite.pub --device cuda --lines payloads --signatures composite-cpu

step "Many keys of mixed sets"
for set in 44 87; do pqsign keygen --device cuda --alg ml-dsa-$set --count 5000 -o many$set; done
pqsign pubkey -k many87.key | cmp - many87.pub
cat many44.pub many87.pub >many.pub
pqsign inspect many.pub | sed -n 's/key_id: \(.*\)/{"key_id":"\1","message":"x"}/p' | shuf >records
pqsign sign -k many44.key -k many87.key --device cuda --jsonl records -o signed
for device in cuda cpu; do pqsign verify -p many.pub --device $device --jsonl signed; done

step "Falcon: files, records, and many keys of both sets"
for set in 512 1024; do pqsign keygen --device cuda --alg falcon-$set --count 5000 -o falcon$set; done
cat falcon*.pub >many.pub
pqsign pubkey -k falcon1024.key -k falcon512.key | cmp - many.pub
pqsign inspect many.pub | sed -n 's/key_id: \(.*\)/{"key_id":"\1","message":"x"}/p' | shuf >records
pqsign sign -k falcon512.key -k falcon1024.key --device cuda --jsonl records -o signed
for device in cuda cpu; do pqsign verify -p many.pub --device $device --jsonl signed; done
pqsign keygen --alg falcon-512 -o one
seq 1000000 >log
pqsign sign -k one.key --device cuda --batch manifest
pqsign sign -k one.key --device cuda --lines log -o log.sigs
for device in cuda cpu; do
  pqsign verify -p one.pub --device $device --batch manifest
  pqsign verify -p one.pub --device $device --lines log --signatures log.sigs
done

step "Records without a key_id, and a bundle, under many keys"
printf '{"message":"%s"}\n' short "$(seq -s ' ' 1000)" >records
pqsign keygen --alg ml-dsa-44 -o other
for name in other one; do pqsign sign -k $name.key --jsonl records; done | sed 's/"key_id":"[^"]*",//' >signed
pqsign verify -p many44.pub -p falcon512.pub -p other.pub -p one.pub --device cuda --jsonl signed
[[ $(pqsign verify -p many44.pub -p falcon512.pub --device cuda --jsonl signed | grep -c "does not match") == 4 ]]
pqsign sign -k other.key -k one.key --device cuda records --bundle bundle
sed -i 's/"keyid":"[^"]*",//g' bundle
pqsign verify -p many44.pub -p falcon512.pub -p other.pub -p one.pub --device cuda --bundle bundle --threshold 2

step "SLH-DSA: the CPU's bytes, over many batches"
seq 300 >lines
for set in sha2-128s sha2-256f shake-192f; do
  pqsign keygen --device cuda --alg slh-dsa-$set -o $set
  for device in cuda cpu; do pqsign sign -k $set.key --device $device --deterministic --lines lines -o $set.$device; done
  cmp $set.cuda $set.cpu
  pqsign verify -p $set.pub --device cuda --lines lines --signatures $set.cpu
done

step "ML-KEM, with many keys of mixed sets"
for set in 512 768 1024; do pqsign keygen --device cuda --alg ml-kem-$set --count 3000 -o kem$set; done
cat kem*.key >keys
cat kem*.pub | cmp - <(pqsign pubkey -k keys)
secrets() { sed 's/.*"secret"//' "$1"; }
for devices in cuda:cpu cpu:cuda; do
  pqsign kem encaps -p <(cat kem*.pub) --count 10 --device "${devices%:*}" -o sent
  pqsign kem decaps -k keys --jsonl sent --device "${devices#*:}" -o received
  [[ $(wc -l <received) == 90000 ]]
  cmp <(secrets sent) <(secrets received)
done

if [[ -s skipped ]]; then
  step "Incomplete: the checks that ran passed, but these were skipped"
  cat skipped
  exit 3
fi
step "All GPU checks passed"
