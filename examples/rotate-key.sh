#!/bin/sh
# Makes a new key, has the old one vouch for it, and adds its signature to a release that the old one signed.
# The new key has the old one's algorithm, which must take a context, as ML-DSA and SLH-DSA do.
# If the old key is encrypted, so is the new one. The terminal is asked for the passphrases, unless OLD_FROM says where
# the old one is, as --passphrase takes it. NEW_FROM does that for the new key, which otherwise keeps OLD_FROM.
# Usage: rotate-key.sh OLD NEW DIRECTORY [OLD_FROM [NEW_FROM]]   with OLD.key and OLD.pub at hand
# Users who trust OLD.pub then run:  pqsign verify -p OLD.pub --context key-rotation NEW.pub
# With TRUST=FILE and SIGNER=NAME it also gives that signer the new key in a trust file, and signs a copy, FILE.SERIAL,
# into FILE.SERIAL.dsse.json. Once enough other signers have used --add -p on that, users take it with `pqsign trust update`.
# Keep each such pair: a user who has missed an update needs it before the next.
set -eu
old=$1 new=$2 directory=$3 old_from=${4:-} new_from=${5:-${4:-}}
[ -z "${TRUST:-}" ] || : "${SIGNER:?give the name that the signer has in $TRUST}"
case "$old_from $new_from" in fd:* | *" fd:"*) echo "a passphrase is read several times, so give env: or file:" >&2 && exit 2 ;; esac
bundle=$directory/release.dsse.json
case $(pqsign inspect --json "$old.key") in *'"encrypted":true'*) new_from=${new_from:-prompt} ;; esac

if [ -n "${TRUST:-}" ]; then # a misspelt name would be a second signer, and so a second vote
  id=$(pqsign inspect --json "$old.pub" | sed 's/.*"key_id":"\([^"]*\)".*/\1/')
  owner=$(pqsign trust show "$TRUST" | awk -v id="$id" '/^[^ ]/ { heading = $0 } $1 == id { print heading; exit }')
  case $owner in "signer: $SIGNER" | "signer: $SIGNER (required)") ;; *) echo "$old.pub is no key of $SIGNER in $TRUST" >&2 && exit 2 ;; esac
  if pqsign trust show "$TRUST" | grep -q "^  $id .*, revoked"; then echo "$old.pub is revoked in $TRUST, so its word is worth nothing" >&2 && exit 2; fi
  update=$TRUST.$(($(pqsign trust show "$TRUST" | sed -n 's/^serial: //p') + 1))
  if [ -e "$update" ] || [ -e "$update.dsse.json" ]; then echo "$update or its bundle is in the way" >&2 && exit 2; fi
fi
pqsign verify -p "$old.pub" --tree "$directory" --bundle "$bundle"
algorithm=$(pqsign inspect --json "$old.pub" | sed 's/.*"alg":"\([^"]*\)".*/\1/')
pqsign keygen -o "$new" --alg "$algorithm" ${new_from:+--passphrase "$new_from"}
# A successor that nothing vouches for would only be in the way of a second try.
pqsign sign -k "$old.key" ${old_from:+--passphrase "$old_from"} --expect-key "$old.pub" --context key-rotation "$new.pub" ||
  { rm -- "$new.key" "$new.pub" && exit 2; }
pqsign sign -k "$new.key" ${new_from:+--passphrase "$new_from"} --tree "$directory" --bundle "$bundle" --add -p "$old.pub"

[ -n "${TRUST:-}" ] || exit 0
pqsign trust add "$TRUST" "$SIGNER" "$new.pub"
cp -- "$TRUST" "$update"
pqsign sign -k "$old.key" ${old_from:+--passphrase "$old_from"} -C "$(dirname "$update")" "$(basename "$update")" \
  --bundle "$update.dsse.json" --meta "trust=$(pqsign trust show "$TRUST" | sed -n 's/^name: //p')"
