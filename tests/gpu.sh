#!/usr/bin/env bash
# The checks that need a GPU. It builds nothing, and needs neither bats nor jq.
# Usage: tests/gpu.sh [DIRECTORY]   where pqsign, engine_tests and python/ are; build/ by default
# The status is 0 if every check ran and passed, and 3 if those that ran passed but some could not run here.
set -euo pipefail
repo=$(cd "$(dirname "$0")/.." && pwd)
build=$(cd "${1:-$repo/build}" && pwd)
PATH=$build:$PATH
export PQSIGN_VECTORS=${PQSIGN_VECTORS:-$repo/../shared/vectors} PQSIGN_REQUIRE_VECTORS=1 PQSIGN_REQUIRE_GPU=1
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

# Runs engine_tests with this filter, under any command that follows it. A filter that selects nothing is a failure.
engine_tests_of() {
  "${@:2}" engine_tests --gtest_brief=1 --gtest_filter="$1" >engine.log || { tail -n 50 engine.log && return 1; }
  grep -E '^\[  PASSED  \] [1-9]' engine.log || { echo "no test ran for $1" >&2 && return 1; }
}

# The portable form's bytes are compared on 100,000 signatures of each ML-DSA set, and 12,500 of each Falcon set.
check_engine() {
  PQSIGN_TEST_CASES=100000 engine_tests_of "$1"
  grep -o 'this machine lacks .*' engine.log | sort -u >skipped || true
}

check_under_sanitizer() {
  local tests=(
    '*Vectors.Key*/cuda_*' '*Vectors.Signing/cuda_*' '*Vectors.Verif*/cuda_*' '*Edges*/cuda_*' 'CudaStream.Overtaking*'
    'MlDsa/Agreement.ManyKeys*/cuda_*' '*KemVectors.*capsulation/cuda_*' '*FalconVerifying*/cuda_*'
    '*SlhDsaSmallTrees*/cuda_*'
  )
  local sanitized=(compute-sanitizer --tool "$1" --error-exitcode 1) IFS=:
  if ! "${sanitized[@]}" pqsign devices >probe 2>&1; then
    echo "compute-sanitizer's $1, which does not run here: $(head -n 2 probe | tr '\n' ' ')" >skipped
    return
  fi
  engine_tests_of "${tests[*]}" "${sanitized[@]}"
  "${sanitized[@]}" pqsign keygen -q --device cuda --alg falcon-512 --count 3 -o key
}

# Signs the system's headers with key.key and any further options, and then changes one of them.
sign_real_files() {
  local device status named
  cp -rL /usr/include tree
  find tree -type f >manifest
  pqsign sign -k key.key --device cuda --batch manifest "$@"
  for device in cuda cpu; do pqsign verify -p key.pub --device $device --batch manifest "$@"; done
  echo >>tree/stdio.h
  for device in cuda cpu; do
    status=0
    named=$(pqsign verify -p key.pub --device $device --batch manifest "$@") || status=$?
    [[ $status == 1 && $named == "tree/stdio.h: the signature does not match" ]]
  done
}

check_real_files() {
  pqsign keygen --alg "$1" -o key
  sign_real_files
}

check_openpgp() {
  pqsign keygen --format openpgp --user-id Tester --alg "$1" -o key
  sign_real_files --format openpgp
  mkdir packages
  for number in {1..2000}; do cp "$repo/tests/fixtures/openpgp/package.rpm" "packages/$number.rpm"; done
  pqsign sign -k key.key --device cuda --format rpm --tree packages --in-place
  for device in cuda cpu; do pqsign verify -p key.pub --device $device --format rpm --tree packages; done
}

check_records() {
  pqsign keygen --alg "$1" -o key
  seq "$2" | sed 's/.*/{"id":&,"message":"record &"}/' >records
  pqsign sign -k key.key --device cuda --jsonl records -o signed
  [[ $(wc -l <signed) == "$2" ]]
  for device in cuda cpu cuda,cpu; do pqsign verify -p key.pub --device $device --jsonl signed; done
}

check_tokens() {
  pqsign keygen -o key
  seq 200000 >payloads
  pqsign sign -k key.key --device cuda --format jws --lines payloads -o tokens
  for device in cuda cpu; do pqsign verify -p key.pub --device $device --format jws --lines tokens; done
}

# The key of the first of 20,000 requests is changed, so that its signature no longer matches.
check_certificates() {
  local status
  pqsign keygen -o ca
  pqsign keygen --device cuda --alg ml-dsa-44 --count 20000 -o devices
  pqsign cert create -k ca.key --subject CN=Root --ca --expires 52w -o ca.crt
  pqsign cert request -k devices.key --device cuda --subject 'CN=d{n}' --name 'dns:d{n}.example.com' -o requests
  sed -i '10,20y/ABCDEFGH/BCDEFGHA/' requests
  echo '{"expires":"1d","purposes":["client"],"subject":"CN=*","names":["dns:*.example.com"]}' >profile
  for device in cuda cpu; do
    status=0
    pqsign cert issue -k ca.key --cert ca.crt --profile profile --requests requests --device $device -o $device || status=$?
    [[ $status == 1 ]]
    pqsign cert verify --ca ca.crt --purpose client $device
    cmp <(pqsign pubkey -p $device) <(awk '/-BEGIN/ { ++seen } seen > 1' devices.pub)
  done
}

# So many lines get the same bytes from the GPU as from the CPU.
check_same_bytes() {
  seq "$2" >lines
  pqsign keygen --device cuda --alg "$1" -o key
  for device in cuda cpu; do pqsign sign -k key.key --device $device --deterministic --lines lines -o $device; done
  cmp cuda cpu
  pqsign verify -p key.pub --device cuda --lines lines --signatures cpu
}

# 5,000 keys of each of two sets.
check_many_keys() {
  for set in "$1" "$2"; do pqsign keygen --device cuda --alg "$set" --count 5000 -o "$set"; done
  cat "$1.pub" "$2.pub" >many
  pqsign pubkey -k "$1.key" -k "$2.key" | cmp - many
  pqsign inspect many | sed -n 's/key_id: \(.*\)/{"key_id":"\1","message":"x"}/p' | shuf >records
  pqsign sign -k "$1.key" -k "$2.key" --device cuda --jsonl records -o signed
  for device in cuda cpu; do pqsign verify -p many --device $device --jsonl signed; done
}

# Records and a bundle that name no key, under many keys.
check_search_for_signers() {
  local strangers=(-p many-ml-dsa-44.pub -p many-falcon-512.pub) signers=(-p ml-dsa-44.pub -p falcon-512.pub)
  printf '{"message":"%s"}\n' short "$(seq -s ' ' 1000)" >records
  for set in ml-dsa-44 falcon-512; do
    pqsign keygen --device cuda --alg $set --count 5000 -o many-$set
    pqsign keygen --alg $set -o $set
    pqsign sign -k $set.key --jsonl records | sed 's/"key_id":"[^"]*",//' >>signed
  done
  pqsign verify "${strangers[@]}" "${signers[@]}" --device cuda --jsonl signed
  [[ $(pqsign verify "${strangers[@]}" --device cuda --jsonl signed | grep -c "does not match") == 4 ]]
  pqsign sign -k ml-dsa-44.key -k falcon-512.key --device cuda records --bundle bundle
  sed -i 's/"keyid":"[^"]*",//g' bundle
  pqsign verify "${strangers[@]}" "${signers[@]}" --device cuda --bundle bundle --threshold 2
}

check_kem() {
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
}

check_module() {
  [[ -d $build/python ]] || { echo "the Python module, which was not built" >skipped && return; }
  PYTHONPATH=$build/python "${PYTHON:-python3}" "$repo/tests/api/agreement.py" cuda 60000
}

# Starts a check in a directory of its own. It prints all that it has to say at once, as it ends.
start() {
  mkdir "${#checks[@]}"
  (
    cd "${#checks[@]}"
    name=$*
    trap 'printf "\n== %s: status %d after %d s\n%s\n" "$name" $? $SECONDS "$(<log)"' EXIT
    trap 'exit 143' TERM  # or a check that is stopped would show status 0
    ("$@") &>log
  ) &
  checks+=($!)
}

checks=()
start pqsign selftest
for scheme in MlDsa Falcon SlhDsa; do start check_engine "*$scheme*/cuda_*"; done
start check_engine '*/cuda_*:CudaStream.*-*MlDsa*:*Falcon*:*SlhDsa*'
start check_engine '*/avx512_*:Keccak.*:LaneDigests.*'
for tool in memcheck racecheck synccheck; do start check_under_sanitizer $tool; done
for set in ml-dsa-65 falcon-512; do start check_real_files $set; done
for set in ml-dsa-65-ed25519 ml-dsa-87-ed448; do start check_openpgp $set; done
start check_records ml-dsa-65 2000000
start check_records falcon-512 1000000
start check_tokens
start check_certificates
start check_same_bytes ml-dsa-65-ed25519 50000
for set in sha2-128s sha2-256f shake-192f; do start check_same_bytes slh-dsa-$set 300; done
start check_many_keys ml-dsa-44 ml-dsa-87
start check_many_keys falcon-512 falcon-1024
start check_search_for_signers
start check_kem
start check_module

failed=0
for check in "${checks[@]}"; do wait "$check" || ((++failed)); done
skipped=$(find . -maxdepth 2 -name skipped -exec cat {} +)
((failed == 0)) || { printf '\n== %d checks FAILED\n' $failed && exit 1; }
[[ -z $skipped ]] || { printf '\n== Incomplete: the checks that ran passed, but these were skipped\n%s\n' "$skipped" && exit 3; }
printf '\n== All GPU checks passed\n'
