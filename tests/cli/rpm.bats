#!/usr/bin/env bats
load helpers
load openpgp

sign() { pqsign sign --format rpm "$@"; }
verify() { pqsign verify --format rpm "$@"; }

# The key p, and a repository with a package of each of rpm's forms.
setup_repository() {
  needs_peers
  pgp_key p
  mkdir -p repo/noarch repo/repodata
  peer package repo/four.rpm V4 200000
  peer package repo/noarch/six.rpm V6
  echo '<repomd/>' >repo/repodata/repomd.xml
}

@test "rpm-rs verifies our packages, and we verify its" {
  setup_repository
  pgp_key q --alg ml-dsa-87-ed448
  exits 0 sign -k p.key -k q.key --tree repo --signature-dir signed
  said "signed 2 files"
  said "passed over 1 file other than *.rpm"
  for name in four.rpm noarch/six.rpm; do
    peer verify_package p.pub signed/$name
    peer verify_package q.pub signed/$name
    cmp <(peer signed_part repo/$name) <(peer signed_part signed/$name)
  done
  exits 1 peer verify_package p.pub repo/four.rpm
  verify -p p.pub -p q.pub --threshold 2 --tree signed
  exits 3 verify -p p.pub --tree repo

  peer keygen theirs ml-dsa-87-ed448
  peer package theirs.rpm V6 10 theirs.key
  verify -p theirs.pub - <theirs.rpm
  exits 1 verify -p p.pub theirs.rpm
  exits 1 peer verify_package theirs.pub signed/four.rpm

  peer keygen_rsa old
  peer package old.rpm V4 10 old.key
  sign -k p.key old.rpm --in-place
  for key in old p; do peer verify_package $key.pub old.rpm; done
}

@test "Debian's rpm still accepts a signed package's digests and its older RSA signature" {
  command -v rpmbuild && command -v rpmsign && command -v gpg || lacking "rpm and gpg"
  export GNUPGHOME=$BATS_TEST_TMPDIR/gnupg HOME=$BATS_TEST_TMPDIR
  mkdir -m 700 "$GNUPGHOME"
  printf 'Name: x\nVersion: 1\nRelease: 1\nSummary: x\nLicense: MIT\nBuildArch: noarch\n%%description\n%%files\n' >x.spec
  rpmbuild --quiet --dbpath "$PWD/db" -D "_topdir $PWD/build" -bb x.spec
  mv build/RPMS/noarch/x-1-1.noarch.rpm x.rpm
  gpg --batch --passphrase '' --quick-generate-key old rsa2048 sign 3>&-
  rpmsign -D "_gpg_name old" -D "__gpg $(command -v gpg)" --addsign x.rpm 3>&-
  gpg --armor --export old >old.pub
  pgp_key q
  sign -k q.key x.rpm -o copy.rpm
  gpg --batch --passphrase '' --quick-generate-key later rsa2048 sign 3>&-
  rpmsign -D "_gpg_name later" -D "__gpg $(command -v gpg)" --addsign copy.rpm 3>&-
  exits_harmlessly 2 sign -k q.key x.rpm -o copy.rpm
  cp copy.rpm before.rpm
  sign -k q.key copy.rpm --in-place --resume # copies the later signature to where rpm 6 looks
  exits 1 cmp copy.rpm before.rpm
  exits_harmlessly 0 sign -k q.key copy.rpm --in-place --resume
  gpgconf --kill gpg-agent
  rpmkeys --dbpath "$PWD/db" --import old.pub

  pgp_key p
  exits 1 verify -p p.pub x.rpm
  printed "by a classical key, of RSA"
  sign -k p.key x.rpm --in-place
  verify -p p.pub --revoked old.pub x.rpm
  exits 0 rpmkeys --dbpath "$PWD/db" -Kv x.rpm
  [[ $output =~ "Header V4 RSA/SHA"[0-9]+" Signature, key ID "[0-9a-f]+": OK" ]]
  printed "Payload SHA256 digest: OK"
  same "$(rpm --dbpath "$PWD/db" -qp x.rpm)" x-1-1.noarch
  same "$(pqsign inspect x.rpm --json | jq -c '[.signatures[].alg]')" '["RSA","openpgp-ml-dsa-65-ed25519"]'
}

@test "a package that has changed is neither verified nor signed" {
  setup_repository
  for name in four.rpm noarch/six.rpm; do
    sign -k p.key repo/$name -o good.rpm
    size=$(stat -c %s good.rpm)
    header=$((size - $(peer signed_part good.rpm | wc -c)))
    for at in 0 99 $((header + 20)) $((size - 1)) short long; do
      cp good.rpm bad.rpm
      case $at in
      short) truncate -s $((header + 40)) bad.rpm ;;
      long) echo >>bad.rpm ;;
      *) flip_byte bad.rpm "$at" ;;
      esac
      exits 1 verify -p p.pub bad.rpm
      exits_harmlessly 1 sign -k p.key bad.rpm --in-place
    done
    said "payload does not match"
    cp good.rpm bad.rpm
    flip_byte bad.rpm $(($(grep -abo -m1 'wsv\|wsz\|wsw' good.rpm | cut -d: -f1 | head -n 1) + 1000))
    exits 1 verify -p p.pub bad.rpm
    rm good.rpm
  done

  sign -k p.key --tree repo --in-place
  cp bad.rpm repo/disguised.xml
  echo text | tee repo/text.rpm >repo/upper.RPM
  exits 1 verify -p p.pub --tree repo --json
  same "$(verdicts)" "disguised.xml invalid,four.rpm ok,noarch/six.rpm ok,text.rpm invalid,upper.RPM invalid"
}

@test "signing in place keeps modes, links and other keys' signatures, and can be repeated" {
  setup_repository
  pgp_key q
  chmod 640 repo/four.rpm
  ln -s four.rpm repo/latest.rpm
  ln repo/noarch/six.rpm repo/hard.rpm
  sign -k p.key --tree repo --in-place
  sign -k p.key --tree repo --in-place
  exits_harmlessly 0 sign -k p.key --tree repo --in-place --resume
  sign -k q.key --tree repo --in-place --resume
  exits 0 verify -p p.pub -p q.pub --threshold 2 --tree repo
  said "verified 4 files"
  same "$(pqsign inspect repo/four.rpm --json | jq '.signatures | length')" 2
  same "$(stat -c %a repo/four.rpm) $(readlink repo/latest.rpm)" "640 four.rpm"
  no_temporaries
}

@test "signing in place keeps extended attributes" {
  setup_repository
  "$PYTHON" -c 'import os; os.setxattr("repo/four.rpm", "user.origin", b"build 7")' || skip "this file system has none"
  chmod 444 repo/four.rpm
  unprivileged pqsign sign --format rpm -k p.key repo/four.rpm --in-place
  same "$("$PYTHON" -c 'import os; print(os.getxattr("repo/four.rpm", "user.origin").decode())')" "build 7"
}

@test "--resign signs only the packages that an older key has signed" {
  setup_repository
  pgp_key q
  sign -k p.key repo/four.rpm --in-place
  exits 3 sign -k q.key --resign -p p.pub --tree repo --signature-dir signed --json
  same "$(verdicts)" "four.rpm ok,noarch/six.rpm missing"
  verify -p p.pub -p q.pub --threshold 2 --tree signed
  exits_harmlessly 1 sign -k q.key --resign -p p.pub --revoked p.pub repo/four.rpm --in-place
}

@test "a signed copy replaces only an older one, and loses no signature of that" {
  setup_repository
  pgp_key q
  for _ in 1 2; do
    exits 0 sign -k p.key --tree repo --signature-dir repo/signed
    said "signed 2 files"
  done
  exits_harmlessly 2 sign -k q.key --tree repo --signature-dir repo/signed
  sign -k q.key --tree repo/signed --in-place
  exits_harmlessly 2 sign -k p.key --tree repo --signature-dir repo/signed
  said "holds a signature by another key"
  exits_harmlessly 2 sign -k p.key repo/four.rpm -o repo/signed/four.rpm
  sign -k p.key --tree repo --signature-dir repo/signed --force
  exits 1 verify -p q.pub --tree repo/signed

  exits_harmlessly 2 sign -k p.key --tree repo/noarch --signature-dir repo/noarch --force
  for output in a repo/four.rpm repo/noarch/six.rpm; do exits_harmlessly 2 sign -k p.key repo/four.rpm -o $output; done
  for words in "" "--in-place --base64" "--in-place -o out" "--signature-dir out --resume" "--in-place --clear"; do
    # shellcheck disable=SC2086 # several words
    exits_harmlessly 2 sign -k p.key repo/four.rpm $words
  done
  exits 2 verify -p p.pub --tree repo --signature-dir repo/signed
  exits_harmlessly 3 sign -k p.key --tree repo/repodata --in-place
}

@test "a signed copy takes no other package's place" {
  setup_repository
  sign -k p.key repo/four.rpm repo/noarch/six.rpm --in-place
  exits_harmlessly 2 sign -k p.key -o repo/four.rpm repo/noarch/six.rpm
  said "is another"
  mkdir -p other && cp repo/noarch/six.rpm other/four.rpm
  exits_harmlessly 2 sign -k p.key --tree other --signature-dir repo
}

@test "a large package is signed in little memory" {
  needs_peers
  unless_sanitized "a sanitizer's own memory would be measured"
  pgp_key p
  peer package large.rpm V4 40000000
  /usr/bin/time -f %M -o peak pqsign sign --format rpm -k p.key large.rpm --in-place
  (($(cat peak) < 30000))
  verify -p p.pub large.rpm
}
