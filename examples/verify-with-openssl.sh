#!/bin/sh
# Checks a bundle's ML-DSA signature and its files without pqsign: only jq, coreutils and OpenSSL 3.5 or later.
# Unlike pqsign, it does not look for extra files or refuse links.
# Usage: verify-with-openssl.sh PUBLIC_KEY BUNDLE DIRECTORY
set -eu
key=$1 bundle=$2 directory=$3
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# DSSE signs its "pre-authentication encoding" of the payload and the payload's type.
type=application/vnd.in-toto+json
jq -r .payload "$bundle" | base64 -d >"$work/statement"
printf 'DSSEv1 %d %s %d ' ${#type} $type "$(wc -c <"$work/statement")" | cat - "$work/statement" >"$work/signed"

valid=false
for signature in $(jq -r '.signatures[].sig' "$bundle"); do
  printf %s "$signature" | base64 -d >"$work/signature"
  if "${OPENSSL:-openssl}" pkeyutl -verify -pubin -inkey "$key" -in "$work/signed" -sigfile "$work/signature" \
    >/dev/null 2>&1; then valid=true; fi
done
$valid || { echo "$bundle has no valid signature by $key" >&2 && exit 1; }

jq -e '._type == "https://in-toto.io/Statement/v1" and .predicateType == "urn:pqsign:release:v1"
  and all(.subject[].name; test("^/|(^|/)\\.\\.(/|$)") | not)' "$work/statement" >/dev/null
jq -r '.subject[] | (.name | gsub("\\\\"; "\\\\") | gsub("\n"; "\\n") | gsub("\r"; "\\r")) as $name
  | .digest | to_entries[] | "\\\(.key | ascii_upcase) (./\($name)) = \(.value)"' "$work/statement" >"$work/sums"
cd "$directory"
cksum --check --strict --quiet "$work/sums"
