#!/usr/bin/env bats
# pqsign-ssh-keygen, under the real git and beside the real ssh-keygen.
# shellcheck disable=SC2154,SC2030,SC2031 # bats sets stderr, and each test its own zone
load helpers

PATH=$REPO/tests/support/key_helpers:$PATH
unset "${!GIT_@}" PQSIGN_{PASSPHRASE_FROM,PIN_FROM,KEY_TIMEOUT,SSH_KEY_TYPE}
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1

# Makes the key pair s, whose line is in s.ssh, and the file allowed, which gives it to ann.
make_signer() {
  pqsign keygen -q --alg ml-dsa-44-ed25519 -o s
  pqsign pubkey -k s.key --format ssh >s.ssh
  allow ann@example.com
}

allow() { echo "$* $(cat s.ssh)" >allowed; }

make_repository() {
  command -v git >/dev/null || lacking git
  make_signer
  git init -q
  git config user.name Ann
  git config user.email ann@example.com
  git config gpg.format ssh
  git config gpg.ssh.program pqsign-ssh-keygen
  git config gpg.ssh.allowedSignersFile allowed
  git config user.signingKey s.key
}

make_openssh_key() {
  "${SSH_KEYGEN:=ssh-keygen}" -q -t mldsa44-ed25519 -N '' -f id || lacking "OpenSSH 10.5 or later in \$SSH_KEYGEN"
}

commit() { git "$@" commit -q -S --allow-empty -m work; }
standing() { git log -1 --format='%G? %GS'; }
sign() { pqsign-ssh-keygen -Y sign -n git "$@"; }
verify() { pqsign-ssh-keygen -Y verify -f allowed -I ann@example.com -n git -s a.sig "$@" <a; }

@test "git signs and verifies commits and tags through pqsign alone" {
  make_repository
  mkdir bin && ln -s "$(type -P false)" bin/ssh-keygen
  PATH=$PWD/bin:$PATH
  commit
  git tag -s -m release v1
  git verify-commit HEAD
  exits 0 git verify-tag v1
  said 'Good "git" signature for ann@example.com with MLDSA44-ED25519 key SHA256:'
  same "$(standing)" "G ann@example.com"

  forged=$(git cat-file commit HEAD | sed 's/^work$/evil/' | git hash-object -w -t commit --stdin)
  exits 1 git verify-commit "$forged"
  same "$(git log -1 --format='%G?' "$forged")" B
  exits 1 git verify-tag "$(git cat-file tag v1 | sed 's/^tag v1$/tag v2/' | git mktag)"
}

@test "git accepts no signer who is unknown, out of date, for another namespace or revoked" {
  make_repository
  GIT_COMMITTER_DATE=2030-07-01T12:00:00Z commit
  stands() { same "$(standing)" "$1" && exits "$2" git verify-commit HEAD; }
  export TZ=CET-1CEST,M3.5.0,M10.5.0/3 # git gives the commit's time by the local clock, here in summer
  allow '*@example.com valid-after="20300701120000Z",valid-before="20300701120001Z"'
  stands "G *@example.com" 0
  allow 'ann valid-before="20300701115959Z"'
  stands "U " 1
  allow 'ann valid-after="20300701140001"'
  stands "U " 1
  : >allowed
  stands "U " 1
  allow 'ann namespaces="file"'
  stands "B " 1
  said "line 1 of allowed does not allow in the namespace 'git'"
  allow 'ann cert-authority'
  stands "U " 1
  said "cannot honour cert-authority"
  allow ann
  git config gpg.ssh.revocationFile s.ssh
  stands "B " 1
  said "revoked in s.ssh"
}

@test "git's key may be any source, or a public key's file beside its private one" {
  make_repository
  KEY=$(cat s.key) && export KEY
  mkdir keys && cp s.key keys
  for source in env:KEY fd:7 keys test:s,accepts=message s.pub; do
    commit -c user.signingKey=$source 7<s.key
    git verify-commit HEAD
  done

  head=$(git rev-parse HEAD)
  cp k.pub s.pub
  exits 128 commit -c user.signingKey=s.pub
  exits 128 commit -c user.signingKey=k.key
  said "ml-dsa-44-ed25519"
  exits 128 commit -c user.signingKey="key::$(cat s.ssh)"
  exits 128 commit -c user.signingKey=test:s,accepts=message,fault=error
  same "$(git rev-parse HEAD)" "$head"
}

@test "a passphrase or a PIN comes from where the environment says, or from the terminal" {
  make_repository
  make_openssh_key
  "$SSH_KEYGEN" -q -p -N sesame -a 1 -f id
  echo "ann $(cat id.pub)" >>allowed
  SECRET=1234 PQSIGN_PIN_FROM=env:SECRET commit -c user.signingKey=test:s,accepts=message,log=heard
  same "$(head -n 1 heard | jq -r .pin)" 1234

  git config user.signingKey id
  SECRET=sesame PQSIGN_PASSPHRASE_FROM=env:SECRET commit
  same "$(standing)" "G ann"
  exits 128 setsid -w git commit -S --allow-empty -m unasked
  said "give PQSIGN_PASSPHRASE_FROM env:NAME"
  : >../screen
  # shellcheck disable=SC2094 # it answers once the prompt is there
  (await grep -q "Passphrase for id" ../screen && echo sesame) |
    script -qfec "git commit -S --allow-empty -m asked" /dev/null >../screen
  same "$(git log -1 --format='%G? %s')" "G asked"
  exits 1 grep -q sesame ../screen
}

@test "git verifies with either program what it signed with the other" {
  make_repository
  make_openssh_key
  type=$(cut -d' ' -f1 id.pub)
  (echo "ours $(pqsign pubkey -k s.key --format ssh --ssh-key-type "$type")" && echo "theirs $(cat id.pub)") >allowed
  openssh=(-c "gpg.ssh.program=$SSH_KEYGEN")
  both_accept() {
    same "$(standing)" "G $1"
    same "$(git "${openssh[@]}" log -1 --format='%G? %GS %GF %GT')" "$(git log -1 --format='%G? %GS %GF %GT')"
  }
  PQSIGN_SSH_KEY_TYPE=$type commit
  both_accept ours
  commit -c user.signingKey=id.pub
  both_accept theirs
  commit -c user.signingKey=id "${openssh[@]}"
  both_accept theirs
  git -c user.signingKey=id tag -s -m ours v1
  git "${openssh[@]}" verify-tag v1
  git -c user.signingKey=id "${openssh[@]}" tag -s -m theirs v2
  git verify-tag v2

  "$SSH_KEYGEN" -q -Y sign -f id -n git -O hashalg=sha256 a
  check=(-Y check-novalidate -n git -s a.sig -O print-pubkey)
  same "$(pqsign-ssh-keygen "${check[@]}" <a)" "$("$SSH_KEYGEN" "${check[@]}" <a)"

  "$SSH_KEYGEN" -q -t ed25519 -N '' -f classic
  echo "classic $(cat classic.pub)" >>allowed
  commit -c user.signingKey=classic "${openssh[@]}"
  exits 1 git verify-commit HEAD
  said "gpg.ssh.program=ssh-keygen"
}

@test "check-novalidate checks the content and the namespace, and names no one" {
  make_signer
  sign -f s.key <a >a.sig
  exits 0 pqsign-ssh-keygen -Y check-novalidate -n git -s a.sig '' <a
  printed 'Good "git" signature with '
  exits 1 pqsign-ssh-keygen -Y check-novalidate -n git -s a.sig <b
  never_shown Good
  exits 1 pqsign-ssh-keygen -Y check-novalidate -n file -s a.sig <a
  said "name it with -n"
  exits 2 pqsign-ssh-keygen -Y check-novalidate -n git -s b <a
}

@test "a word that would not be honoured is an error" {
  make_signer
  sign -f s.key a
  exits 0 verify -q -O print-pubkey
  same "$output" "$(cat s.ssh)"
  for words in b "-I bob" "-O hashalg=sha512" "-O verify-time=20300231" "-Overify-time=20300101 -Overify-time=20310101" \
    "-r absent" -l -r; do
    # shellcheck disable=SC2086 # several words
    exits 2 verify $words
    never_shown Good
  done
  exits 2 verify -r ''
  for words in -U "-O hashalg=sha256" "-r s.pub" "-I ann" "-O print-pubkey"; do
    # shellcheck disable=SC2086 # several words
    exits_harmlessly 2 sign -f s.key b $words
    never_shown usage:
  done
  exits 2 pqsign-ssh-keygen -t ed25519
  exits 2 pqsign-ssh-keygen -Y verify -f allowed -n git -s a.sig
  said "needs -I"
  exits 2 sign -f "$(cat s.key)" b
  never_shown "$(sed -n 2p s.key)"
  exits 0 pqsign-ssh-keygen --help
  same "$(awk 'length > 80' <<<"$output")" ""

  pqsign keygen -q --alg ml-dsa-44-ed25519 -o other
  exits_harmlessly 2 sign -f other.key a
  said "another key"
}

@test "allowed signers are read however they were saved, and a line that cannot be honoured is an error" {
  make_signer
  sign -f s.key a
  key=$(cat s.ssh)
  printf '# team\n\nann@example.com %s\n' "$key" >clean
  utf16 <clean >allowed && verify
  (printf '\xef\xbb\xbf' && sed 's/$/\r/' clean) >allowed && verify
  refused() {
    printf 'ann@example.com %s\n%b\n' "$key" "$1" >allowed
    exits 2 verify
    said "allowed: line 2: "
    said "$2"
  }
  refused "bob no-touch-required $key" "cannot honour the option 'no-touch-required'"
  refused "bob namespaces=git $key" "in quotes"
  refused "bob namespaces=\"a\",NAMESPACES=\"b\" $key" twice
  refused "bob namespaces=\"git $key" "not closed"
  refused "bob valid-before=\"2030-01-01\" $key" YYYYMMDD
  refused "bob valid-after=\"20300102\",valid-before=\"20300101\" $key" "not after"
  refused "bob, carl $key" "no spaces"
  refused "$key" "no principal"
  for line in "bob $key valid-before=\"20200101\"" "valid-before=\"20200101\" $key" "bob,namespaces=\"a\" $key"; do
    refused "$line" "out of its place"
  done
  refused "bob namespaces=\"*, !git\" $key" "no spaces"
  refused "@revoked $key" known_hosts
  refused bob "no key"
  refused "bob ${key::500}" damaged
  refused "bob ${key}carl $key" joined
  refused "bob $key laptopcarl $key" joined
  refused "# a note\\rbob $key" "carriage return"
  refused "$(printf %01023d 0) $key" "limit of 1022"
  refused "$(cat s.key)" PEM
  never_shown "$(sed -n 2p s.key)"
  : >allowed && truncate -s 2M allowed
  exits 2 verify
  said "limit of 1 MiB"
  truncate -s 65M allowed
  exits 2 verify
  said "64 MiB"
}

@test "a local time that the clocks show twice counts only if both moments do" {
  make_signer
  sign -f s.key a
  export TZ=EST5EDT,M3.2.0,M11.1.0
  verify -Overify-time=20261101013000
  allow ann@example.com 'valid-before="20261101060000Z"'
  verify -Overify-time=20261101003000
  exits 2 verify -Overify-time=20261101013000
  said twice
}

@test "verify --allowed-signers judges many files by the same rules, and for SSH alone" {
  make_signer
  allow 'ann,b?b,!bib namespaces="file",valid-before="20900101Z"'
  pqsign sign -k s.key --format ssh a b
  under() { pqsign verify --allowed-signers allowed "$@"; }
  under --format ssh --principal bob a b
  exits 1 under --format ssh --principal bib a b
  printed "allowed does not give to 'bib'"
  exits 1 under --format ssh --principal ann a --at 2090-01-02
  printed "on line 1 of allowed expired at 2090-01-01"
  exits 1 under --format ssh --principal ann a --revoked s.pub
  sha256sum a b >SUMS
  pqsign sign -k s.key --format ssh SUMS
  under --format ssh --principal ann --sums SUMS
  pqsign sign -k s.key --format ssh --namespace git SUMS
  exits 1 under --format ssh --principal ann --sums SUMS --namespace git

  exits 2 under --format ssh a
  exits 2 under --format ssh --principal ann -p s.pub a
  exits 2 pqsign verify --format ssh --principal ann -p s.pub a
  exits_harmlessly 2 under --format ssh --principal ann a --report allowed --force
  pqsign sign -k s.key a --bundle bundle
  exits 2 under --principal ann --bundle bundle
  said "--format ssh"
}

@test "a KRL revokes by key or by fingerprint, under either name, and is refused where it would lose a member" {
  make_signer
  make_openssh_key
  sign -f s.key a
  pqsign sign -q -k s.key b
  pqsign pubkey -k s.key --format ssh --ssh-key-type "$(cut -d' ' -f1 id.pub)" >named
  for form in key sha1 sha256; do
    echo "$form: $(cat named)" >spec
    "$SSH_KEYGEN" -q -k -f krl spec id.pub
    exits 1 verify -r krl
    said "revoked in krl"
    exits 1 pqsign verify -p s.pub --revoked krl b
  done
  pqsign trust init trust.json --name t && pqsign trust add trust.json ann s.pub
  exits 1 pqsign verify --trust trust.json --revoked krl b
  exits_harmlessly 2 pqsign trust revoke trust.json krl
  records 1 | pqsign sign -q -k s.key --jsonl - >signed
  exits 2 pqsign verify --keys-from-records --jsonl signed --revoked krl
  said "(KRL)"

  echo "serial: 1-9" >spec
  "$SSH_KEYGEN" -q -k -f other -s id.pub spec id.pub
  verify -r other
  exits 1 verify -r other -r krl
  (cat other && printf '\xff\0\0\0\x0a\0\0\0\1x\0\0\0\0\0') >optional && verify -r optional
  (cat other && printf '\xff\0\0\0\x0a\0\0\0\1x\1\0\0\0\0') >critical
  cat other krl >joined
  cat other s.ssh >appended
  cat s.ssh other >after-text
  head -c -1 krl >short
  : >empty
  for list in critical joined appended after-text short empty; do exits 2 verify -r $list; done
}

@test "ssh-keygen gives the same answers on drawn files" {
  make_openssh_key
  python3 "$REPO/tests/cli/allowed_signers_draws.py" "$SSH_KEYGEN"
}
