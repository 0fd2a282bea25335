#!/bin/sh
# Checks a bundle's signatures and its files without pqsign: only jq, coreutils or BusyBox, and OpenSSL, which must be
# 3.5 or later for an ML-DSA key. Unlike pqsign, it does not look for extra files or refuse links, and it cannot check
# a signature that was made with --context or --prehash.
# Usage: verify-with-openssl.sh [-p KEYS]... [-t THRESHOLD] [-r KEY=VALUE]... KEYS BUNDLE DIRECTORY [NAME...]
#   KEYS   a file of trusted public keys; if any is post-quantum, such a key must have signed
#   -t     how many different keys must have signed; the default is 1
#   -r     a pair that the bundle must hold, such as version=1.4
#   NAME   check only these files, as the bundle names them
# Status, as pqsign's: 0 verified, 1 something does not match, 2 it could not be checked, 3 files are missing or extra.
set -eu
openssl=${OPENSSL:-openssl}

cannot() { printf 'Not checked: %s\n' "$1" >&2 && exit 2; }
mismatch() { printf '%s\n' "$1" >&2 && exit 1; }

for tool in jq "$openssl"; do command -v "$tool" >/dev/null || cannot "$tool is not installed"; done
work=$(mktemp -d) || cannot "there is no temporary directory"
trap 'rm -r "$work"' EXIT
needs_post_quantum=false threshold=
: >"$work/pairs"

# Keeps the key in $work/key, which is from the file $1. It is named by its digest, so that none counts twice.
keep_key() {
  case $("$openssl" pkey -pubin -in "$work/key" -noout -text 2>/dev/null) in
    ML-DSA-*) kind=post-quantum needs_post_quantum=true ;;
    ED25519*) kind=classical && echo "Warning: $1 holds an Ed25519 key, which is not post-quantum" >&2 ;;
    *)
      "$openssl" list -signature-algorithms 2>/dev/null | grep -q ML-DSA ||
        cannot "ML-DSA needs OpenSSL 3.5 or later, and this is $("$openssl" version)"
      cannot "$1 holds what is neither an ML-DSA nor an Ed25519 public key"
      ;;
  esac
  id=$("$openssl" pkey -pubin -in "$work/key" -outform DER | "$openssl" dgst -sha256 -r)
  grep -q -e -----END "$work/key" || [ "$id" = "$("$openssl" dgst -sha256 -r <"$work/key")" ] ||
    cannot "$1 holds more than one key in DER; give them in PEM, or each with -p"
  cat "$work/key" >"$work/${id%% *}.$kind.pub"
}

# OpenSSL reads only the first key of a file.
trust() {
  cat -- "$1" >"$work/keys" 2>/dev/null || cannot "cannot read $1"
  if grep -q 'PRIVATE KEY-----' "$work/keys"; then cannot "$1 holds a private key"; fi
  if grep -q -e -----END "$work/keys"; then
    block='-----BEGIN [^-]*-----[^-]*(?:-----END [^-]*-----)?'
    jq -Rrs --arg block "$block" '[scan($block)][] + "\n" | @base64' "$work/keys" >"$work/blocks"
    jq -Rse --arg block "$block" 'gsub($block; "") | test("-----(BEGIN|END)|\"kty\"|\ufffd| AAAA") | not' "$work/keys" >/dev/null ||
      cannot "$1 holds a damaged key, or one that is not PEM"
  else
    "$openssl" base64 -A <"$work/keys" >"$work/blocks" && echo >>"$work/blocks"
  fi
  while read -r block; do
    printf %s "$block" | base64 -d >"$work/key"
    keep_key "$1"
  done <"$work/blocks"
}

while getopts p:t:r: option; do
  case $option${OPTARG:-} in
    p*) trust "$OPTARG" ;;
    t[1-9] | t[1-9][0-9])
      [ -z "$threshold" ] || cannot "-t is given twice"
      threshold=$OPTARG
      ;;
    r?*=*) jq -n --arg key "${OPTARG%%=*}" --arg value "${OPTARG#*=}" '{$key, $value}' >>"$work/pairs" ;;
    *) cannot "the options are -p KEYS, -t NUMBER and -r KEY=VALUE" ;;
  esac
done
shift $((OPTIND - 1))
threshold=${threshold:-1}
[ $# -ge 3 ] || cannot "give a public key, a bundle and a directory"
trust "$1"
bundle=$2 directory=$3
shift 3
for file in "$bundle" "$directory/."; do [ -r "$file" ] || cannot "cannot read $file"; done

jq -ner 'input | select(.payload) | (.payloadType | @base64), .payload, .signatures[].sig' <"$bundle" >"$work/parts" \
  2>/dev/null || cannot "$bundle is not a whole bundle; was its download cut short?"
[ "$(jq -s length <"$bundle" 2>/dev/null)" = 1 ] || cannot "$bundle holds more than one bundle; give them one at a time"
head -n 1 "$work/parts" | base64 -d >"$work/type"
head -n 2 "$work/parts" | tail -n 1 | base64 -d >"$work/statement" || cannot "the payload of $bundle is not base64"
tail -n +3 "$work/parts" >"$work/signatures"

# DSSE signs its "pre-authentication encoding" of the payload and the payload's type.
type=$(cat "$work/type")
printf 'DSSEv1 %d %s %d ' "$(wc -c <"$work/type")" "$type" "$(wc -c <"$work/statement")" |
  cat - "$work/statement" >"$work/signed"

has_signed() {
  while read -r signature; do
    printf %s "$signature" | base64 -d >"$work/signature" 2>/dev/null || continue
    [ -s "$work/signature" ] || continue
    "$openssl" pkeyutl -verify -rawin -pubin -inkey "$1" -in "$work/signed" -sigfile "$work/signature" \
      >"$work/answer" 2>&1 && return
    grep -q 'Signature Verification Failure' "$work/answer" || cannot "OpenSSL failed: $(cat "$work/answer")"
  done <"$work/signatures"
  return 1
}

signers=0
for key in "$work"/*.pub; do
  has_signed "$key" || continue
  signers=$((signers + 1))
  case $key in *.post-quantum.pub) needs_post_quantum=false ;; esac
done
[ $signers -gt 0 ] || mismatch "$bundle has no valid signature by a trusted key, unless with a context or a prehash"
[ $signers -ge "$threshold" ] || mismatch "$bundle is signed by $signers of the keys, and the threshold is $threshold"
! $needs_post_quantum || mismatch "no trusted post-quantum key has signed $bundle"

statement() { jq "$@" "$work/statement" >/dev/null 2>&1; }
# shellcheck disable=SC2016 # jq's variables
statement -e --arg type "$type" '$type == "application/vnd.in-toto+json" and ._type == "https://in-toto.io/Statement/v1"
  and (.predicateType == "urn:pqsign:release:v1"
    or (.predicateType == "urn:pqsign:release:v2" and (.predicate.expires | fromdate)))
  and (.subject | length > 0 and all(.digest | length == 1 and (keys[0] | test("^sha(256|384|512)$"))))
  and all(.subject[].name; test("^/|(^|/)\\.\\.(/|$)") | not)' ||
  cannot "$bundle is validly signed, but is not a release that this script can read; pqsign checks seals and attestations"
statement -e '.predicateType == "urn:pqsign:release:v1" or (.predicate.expires | fromdate) > now' ||
  mismatch "$bundle has expired"
# shellcheck disable=SC2016 # jq's variables
statement -e --slurpfile pairs "$work/pairs" '.predicate.meta as $meta | all($pairs[]; $meta[.key] == .value)' ||
  mismatch "$bundle lacks a required pair"

status=0
fails() {
  printf '%s: %s\n' "$name" "$2" >&2
  [ "$status" -ne 0 ] && [ "$status" -lt "$1" ] || status=$1
}

# A name may hold any character, so it travels in base64, with a slash after it to keep a final line break.
as_line='(.digest | to_entries[] | "\(.key) \(.value)") + " " + (.name + "/" | @base64)'
: >"$work/subjects"
[ $# -gt 0 ] || jq -r ".subject[] | $as_line" "$work/statement" >"$work/subjects"
for name; do
  jq -r --arg name "${name#./}" ".subject[] | select(.name == \$name) | $as_line" "$work/statement" >"$work/named"
  [ -s "$work/named" ] || fails 3 "the file is extra: the bundle does not list it"
  cat "$work/named" >>"$work/subjects"
done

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
