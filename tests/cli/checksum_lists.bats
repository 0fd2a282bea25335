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

@test "a signed list's comment may not be the name of a file" {
  (sha256sum a b && echo '#setup') >SUMS
  vouches
  echo forged >'#setup'
  exits 2 pqsign verify -p k.pub --sums SUMS
  printed "'#setup' would be skipped like a comment"
}

@test "what gpg --print-md prints is read, however it wraps" {
  command -v gpg || lacking gpg
  digests() { gpg --no-options --homedir "$BATS_TEST_TMPDIR" "$@" 2>/dev/null; }
  long="a name: so long that the digest begins on the next line"
  cp a "$long"
  for form in --print-md\ sha{224,256,384,512} --print-mds; do
    # shellcheck disable=SC2086 # an option and its value
    digests $form a b >SUMS && digests $form "$long" a >list
    vouches
    exits 0 pqsign sign -k k.key --batch list --json
    same "$(verdicts)" "$long ok,a ok"
  done

  digests --print-md sha512 <a >a.sha512
  digests --print-md sha1 a >SUMS
  pqsign sign -k k.key a.sha512 SUMS
  pqsign verify -p k.pub --sums a.sha512 a
  exits 2 pqsign verify -p k.pub --sums SUMS
  said SHA-1
}

@test "a digest alone vouches for the file beside it that the list is named for, and for no other" {
  mkdir dist && cp a dist/a && cp a dist/copy
  sha512sum <a | cut -c-128 >dist/a.sha512
  pqsign sign -k k.key dist/a.sha512
  check() { pqsign verify -p k.pub --json --sums dist/a.sha512 "$@"; }
  exits 0 check
  same "$(verdicts)" "dist/a ok"
  check dist/a
  check -C dist a
  pqsign sign -k k.key --batch dist/a.sha512 && pqsign verify -p k.pub dist/a

  for other in a dist/copy; do
    exits 3 check dist/a $other
    same "$(verdicts)" "dist/a ok,$other extra"
  done
  mkdir elsewhere && cp a elsewhere
  exits 2 check -C elsewhere
  printed "lies outside the root"
  echo changed >dist/a
  exits 1 check
}

@test "a digest alone is refused where no name follows from the list's own" {
  sha256sum <a | cut -c-64 >SUMS
  (cat SUMS && sha256sum b) >a.sha256
  pqsign sign -k k.key SUMS a.sha256
  for list in SUMS a.sha256; do
    exits 2 pqsign verify -p k.pub --sums $list
    printed "a digest without a file's name"
    never_shown --manifest-format # which --sums does not take
  done
}
