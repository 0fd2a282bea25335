#!/bin/sh
# Checks a bundle's signature and its files without pqsign: only jq, coreutils or BusyBox, and OpenSSL, which must be
# 3.5 or later for an ML-DSA key. Unlike pqsign, it does not look for extra files or refuse links.
# Usage: verify-with-openssl.sh PUBLIC_KEY BUNDLE DIRECTORY
# Status, as pqsign's: 0 verified, 1 something does not match, 2 it could not be checked, 3 files are missing.
set -eu
openssl=${OPENSSL:-openssl}
cannot() { printf 'Not checked: %s\n' "$1" >&2 && exit 2; }

[ $# -eq 3 ] || cannot "give a public key, a bundle and a directory"
key=$1 bundle=$2 directory=$3
for tool in jq "$openssl"; do command -v "$tool" >/dev/null || cannot "$tool is not installed"; done
for file in "$key" "$bundle" "$directory/."; do [ -r "$file" ] || cannot "cannot read $file"; done
work=$(mktemp -d) || cannot "there is no temporary directory"
trap 'rm -r "$work"' EXIT

case $("$openssl" pkey -pubin -in "$key" -noout -text 2>/dev/null) in
  ML-DSA-*) ;;
  ED25519*) echo "Warning: $key is an Ed25519 key, which is not post-quantum" >&2 ;;
  *)
    "$openssl" list -signature-algorithms 2>/dev/null | grep -q ML-DSA ||
      cannot "ML-DSA needs OpenSSL 3.5 or later, and this is $("$openssl" version)"
    cannot "$key is neither an ML-DSA nor an Ed25519 public key"
    ;;
esac

jq -ner 'input | select(.payload) | .payload, .signatures[].sig' <"$bundle" >"$work/parts" 2>/dev/null ||
  cannot "$bundle is not a whole bundle; was its download cut short?"
head -n 1 "$work/parts" | base64 -d >"$work/statement" || cannot "the payload of $bundle is not base64"

# DSSE signs its "pre-authentication encoding" of the payload and the payload's type.
type=application/vnd.in-toto+json
printf 'DSSEv1 %d %s %d ' ${#type} $type "$(wc -c <"$work/statement")" | cat - "$work/statement" >"$work/signed"

tail -n +2 "$work/parts" >"$work/signatures"
valid=false
while read -r signature; do
  printf %s "$signature" | base64 -d >"$work/signature" 2>/dev/null || continue
  [ -s "$work/signature" ] || continue
  if "$openssl" pkeyutl -verify -rawin -pubin -inkey "$key" -in "$work/signed" -sigfile "$work/signature" \
    >"$work/answer" 2>&1; then
    valid=true
  else
    grep -q 'Signature Verification Failure' "$work/answer" || cannot "OpenSSL failed: $(cat "$work/answer")"
  fi
done <"$work/signatures"
$valid || { echo "$bundle has no valid signature by $key" >&2 && exit 1; }

jq -e '._type == "https://in-toto.io/Statement/v1" and .predicateType == "urn:pqsign:release:v1"
  and (.subject | length > 0 and all(.digest | length == 1 and (keys[0] | test("^sha(256|384|512)$"))))
  and all(.subject[].name; test("^/|(^|/)\\.\\.(/|$)") | not)' "$work/statement" >/dev/null ||
  cannot "$bundle is validly signed, but is not a release that this script can read"

# A name may hold any character, so it travels in base64, with a slash after it to keep a final line break.
jq -r '.subject[] | (.digest | to_entries[] | "\(.key) \(.value)") + " " + (.name + "/" | @base64)' \
  "$work/statement" >"$work/subjects"
status=0
fails() {
  printf '%s: %s\n' "$name" "$2" >&2
  [ "$status" -ne 0 ] && [ "$status" -lt "$1" ] || status=$1
}
while read -r hash digest encoded; do
  name=$(printf %s "$encoded" | base64 -d) && name=${name%/}
  if [ ! -e "$directory/$name" ]; then
    fails 3 "the file is missing"
  elif [ ! -f "$directory/$name" ] || ! actual=$("$openssl" dgst "-$hash" -r <"$directory/$name"); then
    fails 2 "the file cannot be read"
  elif [ "${actual%% *}" != "$digest" ]; then
    fails 1 "the file has changed, or was cut short"
  fi
done <"$work/subjects"
exit "$status"
