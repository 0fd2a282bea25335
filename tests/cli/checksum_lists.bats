#!/usr/bin/env bats
# Checksum lists as projects publish them.
load helpers

# Signs the list SUMS, which must then vouch for a and b, and notice a change to b.
vouches() {
  pqsign sign -k k.key SUMS
  exits 0 pqsign verify -p k.pub --sums SUMS --json
  same "$(verdicts)" "a ok,b ok"
  echo changed >b
  exits 1 pqsign verify -p k.pub --sums SUMS --json
  same "$(verdicts)" "a ok,b invalid"
  echo beta >b
}

@test "b2sum's list is read, though its digests have the length of SHA-512" {
  b2sum a b >SUMS
  vouches
  pqsign sign -k k.key --batch SUMS
}

@test "a file may have several digests, and each must match" {
  (sha512sum --tag a b && sha256sum --tag a b) >SUMS
  vouches
  for order in cat tac; do
    (sha512sum --tag a && sha256sum --tag b | sed 's/(b)/(a)/') | $order >SUMS
    pqsign sign -k k.key SUMS
    exits 1 pqsign verify -p k.pub --sums SUMS
    exits_harmlessly 1 pqsign sign -k k.key --batch SUMS
  done
}

@test "a clear-signed list is read" {
  cat >SUMS <<END
-----BEGIN PGP SIGNED MESSAGE-----
Hash: SHA512

# a: 6 bytes
$(sha256sum --tag a b)
-----BEGIN PGP SIGNATURE-----
Version: 2

$(base64 a)
=abcd
-----END PGP SIGNATURE-----
END
  vouches
}

@test "lists that were joined may each begin with a byte-order mark" {
  marked() { printf '\xef\xbb\xbf' && "$@"; }
  (marked sha256sum a && marked sha256sum b) >SUMS
  vouches
  (marked echo a && marked echo b) >paths
  exits 0 pqsign sign -k k.key --batch paths --json
  same "$(verdicts)" "a ok,b ok"
}

@test "gpg --print-md's output, and a bare digest, are named" {
  printf 'a: %s\n   %s\n' "$(sha256sum a | cut -c1-32 | sed -E 's/.{8}/\U& /g; s/ $//')" \
    "$(sha256sum a | cut -c33-64 | sed -E 's/.{8}/\U& /g; s/ $//')" >gpg.txt
  sha256sum a | cut -c1-64 >bare.txt
  for pair in "gpg.txt:print-md" "bare.txt:digest"; do
    pqsign sign -k k.key "${pair%:*}"
    exits 2 pqsign verify -p k.pub --sums "${pair%:*}"
    said "${pair#*:}"
    never_shown --manifest-format # which --sums does not take
  done
}
