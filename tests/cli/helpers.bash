# What every suite shares. $PQSIGN is the program under test.
# shellcheck disable=SC2154 # bats sets status, output and stderr
bats_require_minimum_version 1.5.0

REPO=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
: "${PQSIGN:=$REPO/build/pqsign}"
: "${PQSIGN_VECTORS:=$REPO/../shared/vectors}"
PATH=$(dirname "$PQSIGN"):$PATH
unset PQSIGN_DEVICE SOURCE_DATE_EPOCH

# Each test starts in an empty directory with the key pair k, and the files a and b.
setup() {
  mkdir "$BATS_TEST_TMPDIR/work"
  cd "$BATS_TEST_TMPDIR/work" || return
  pqsign keygen -q -o k
  echo alpha >a
  echo beta >b
}

# Runs the command, which must exit with the status given first. It leaves $output and $stderr.
exits() {
  run --separate-stderr "${@:2}"
  [ "$status" -eq "$1" ] || fail "status $status, not $1, from: ${*:2}" "$output" "$stderr"
}

fail() {
  printf '%s\n' "$@" | cut -c1-400 >&2
  return 1
}

said() { [[ $stderr == *"$1"* ]] || fail "'$1' is not in:" "$stderr"; }
printed() { [[ $output == *"$1"* ]] || fail "'$1' is not in:" "$output"; }
never_shown() { [[ $output$stderr != *"$1"* ]] || fail "'$1' is in:" "$output" "$stderr"; }
same() { [ "$1" = "$2" ] || fail "got:" "$1" "expected:" "$2"; }

# Every name and content below the working directory.
snapshot() { find . \( -type f -exec sha256sum {} + \) -o -print | sort; }

# Like exits, and no file may appear, go or change.
exits_harmlessly() {
  local before
  before=$(snapshot)
  exits "$@"
  same "$(snapshot)" "$before"
}

# Waits until the command succeeds. The bound only ends a test that has already failed.
await() {
  for _ in {1..6000}; do
    "$@" && return
    sleep 0.02
  done
  fail "gave up waiting for: $*"
}

# The background process $sealer, whose messages go to the file errors, must end with that status.
ends_with() {
  local status=0
  wait "$sealer" || status=$?
  sealer=
  stderr=$(cat errors)
  same $status "$1" || fail "$stderr"
}

# Runs the command with the faults that its variables ask for: see tests/support/faults.cpp.
FAULTS=$(dirname "$PQSIGN")/libfaults.so
faulty() { LD_PRELOAD=$FAULTS "$@"; }

no_temporaries() { same "$(find . -name '.pqsign-*')" ""; }

temporary_has_lines() { [ "$(cat .pqsign-* 2>/dev/null | wc -l)" = "$1" ]; }

unless_sanitized() { [ -z "${PQSIGN_SANITIZED:-}" ] || skip "$1"; }

# Skips for want of something, unless $PQSIGN_REQUIRE_ALL says that this machine must have it.
lacking() {
  [ -z "${PQSIGN_REQUIRE_ALL:-}" ] || fail "required, but absent: $1"
  skip "needs $1"
}

needs_vectors() { [ -d "$PQSIGN_VECTORS" ] || lacking "the conformance vectors"; }

needs_openssl() {
  "${OPENSSL:=openssl}" list -signature-algorithms | grep -q ML-DSA || lacking "OpenSSL 3.5 or later in \$OPENSSL"
}

# "PATH STATUS" or "LINE STATUS" for each item in the $output of --json.
verdicts() { jq -r '"\(.path // .line) \(.status)"' <<<"$output" | paste -sd,; }

key_id() { pqsign inspect --json "$1" | jq -r .key_id; }

records() { seq "$1" | sed 's/.*/{"id":&,"message":"record &"}/'; }

hex() { od -An -v -tx1 | tr -d ' \n'; }

unhex() { tr a-f A-F | basenc --base16 -d; }

# The bytes within a PEM file of one block.
der_of() { grep -v ^- "$1" | base64 -d; }

# Wraps a ciphertext as encrypted PKCS#8: so many rounds of PBKDF2-HMAC-SHA1 on "saltsalt", and AES-256-CBC from zero.
as_encrypted_key() {
  cat >encrypted.cnf <<EOF
asn1 = SEQUENCE:key
[key]
scheme = SEQUENCE:scheme
data = FORMAT:HEX,OCTETSTRING:$(hex)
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
rounds = INTEGER:$1
[cipher]
id = OID:aes-256-cbc
iv = FORMAT:HEX,OCTETSTRING:$(printf %032d 0)
EOF
  openssl asn1parse -genconf encrypted.cnf -noout -out -
}

utf16() { printf '\xff\xfe' && sed 's/$/\r/' | iconv -f UTF-8 -t UTF-16LE; }

flip_byte() {
  local byte
  byte=$(od -An -tu1 -j "$2" -N1 "$1")
  printf '%b' "\\x$(printf %02x $((byte ^ 1)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# A small release, in dist.
make_tree() {
  mkdir -p dist/lib dist/doc
  echo app >dist/app
  echo one >dist/lib/one.so
  echo two >dist/lib/two.so
  echo text >"dist/doc/read me [é].txt"
}

# Runs the command as a user without root's power to read everything.
unprivileged() {
  if [ "$(id -u)" -eq 0 ]; then
    setpriv --bounding-set=-dac_override,-dac_read_search --inh-caps=-all "$@"
  else
    "$@"
  fi
}

# Signs any payload with the key k, as another program would, and prints a DSSE envelope of this type.
as_envelope() {
  local type=${1:-application/vnd.in-toto+json} payload
  payload=$(mktemp -p "$BATS_TEST_TMPDIR")
  cat >"$payload"
  { printf 'DSSEv1 %d %s %d ' ${#type} "$type" "$(wc -c <"$payload")" && cat "$payload"; } |
    pqsign sign -q -k k.key - --base64 |
    jq -Rc --arg type "$type" --rawfile text "$payload" '{payloadType: $type, payload: ($text | @base64), signatures: [{sig: .}]}'
}
