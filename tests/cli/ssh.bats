#!/usr/bin/env bats
load helpers

# Makes OpenSSH's key pair id, and ours, s.
setup_keys() {
  "${SSH_KEYGEN:=ssh-keygen}" -q -t mldsa44-ed25519 -N '' -C 'a comment' -f id || lacking "OpenSSH 10.5 or later in \$SSH_KEYGEN"
  pqsign keygen --alg ml-dsa-44-ed25519 -o s
}

sign() { pqsign sign --format ssh "$@"; }
verify() { pqsign verify --format ssh "$@"; }

@test "ssh-keygen verifies our signatures, and not on a changed file or in another namespace" {
  setup_keys
  type=(--ssh-key-type "$(cut -d' ' -f1 id.pub)")
  (echo "ours $(pqsign pubkey -k s.key --format ssh "${type[@]}")" && echo "theirs $(cat id.pub)") >allowed
  ssh_verifies() { "$SSH_KEYGEN" -Y verify -f allowed -s a.sig "$@"; }
  sign -k s.key a "${type[@]}"
  ssh_verifies -I ours -n file <a
  exits 255 ssh_verifies -I ours -n file <b
  sign -k id a --namespace git --force
  ssh_verifies -I theirs -n git <a
  exits 255 ssh_verifies -I theirs -n file <a
}

@test "a key has the name that OpenSSH 10.6 knows, unless its file or the user gives the older one" {
  new=ssh-mldsa44-ed25519 old=ssh-mldsa44-ed25519@openssh.com
  names_in() { der_of "$1" | grep -aoE "$new(@openssh.com)?" | paste -sd' '; }
  pqsign keygen --alg ml-dsa-44-ed25519 -o s
  same "$(pqsign pubkey -k s.key --format ssh | cut -d' ' -f1)" $new
  pqsign pubkey -k s.key --format ssh --ssh-key-type $old >old.pub
  same "$(pqsign pubkey -p old.pub --format ssh | cut -d' ' -f1)" $old
  same "$(pqsign pubkey -p old.pub --format ssh --ssh-key-type $new)" "$(pqsign pubkey -k s.key --format ssh)"

  sign -k s.key a
  same "$(names_in a.sig)" "$new $new"
  verify -p old.pub a
  sign -k s.key a --resume --ssh-key-type $old
  same "$(names_in a.sig)" "$old $old"
  verify -p s.pub a

  exits_harmlessly 2 sign -k s.key b --ssh-key-type ssh-ed25519
  exits_harmlessly 2 pqsign sign -k s.key b --ssh-key-type $old
  exits 2 pqsign pubkey -k s.key --ssh-key-type $old
}

@test "a failure names the revocation of the only SSH key, and no option that the format lacks" {
  pqsign keygen --alg ml-dsa-44-ed25519 -o s
  sign -k s.key a
  exits 1 verify -p s.pub -p k.pub --revoked s.pub a
  printed "is revoked in s.pub"
  exits 1 verify -p s.pub b -s a.sig
  never_shown --prehash
}

@test "we verify ssh-keygen's signatures, and lay ours out as it does" {
  setup_keys
  "$SSH_KEYGEN" -Y sign -f id -n file a
  "$SSH_KEYGEN" -Y sign -f id -n git -O hashalg=sha256 b
  verify -p id.pub a
  verify -p id.pub b --namespace git
  exits 1 verify -p id.pub b
  printed "namespace is 'git', not 'file'"
  said --namespace
  exits 1 verify -p id.pub b -s a.sig
  exits 1 verify -p s.pub a
  sign -k id a -o ours
  same "$(head -n 27 ours && wc <ours)" "$(head -n 27 a.sig && wc <a.sig)"
  utf16 <a.sig >saved-on-windows
  verify -p id.pub a -s saved-on-windows
  same "$(pqsign inspect --json b.sig | jq -c '[.type, .namespace, .digest, .key_id]')" \
    "[\"ssh signature\",\"git\",\"sha256\",\"$(key_id id.pub)\"]"
}

@test "OpenSSH's key files serve in every format" {
  setup_keys
  same "$(pqsign pubkey -k id --format ssh) a comment" "$(cat id.pub)"
  same "$(key_id id)" "$(key_id id.pub)"
  (echo "# release keys" && echo && pqsign pubkey -k s.key --format ssh && sed 's/@openssh.com//' id.pub) | utf16 >trusted
  KEY=$(cat id) pqsign sign -k env:KEY a
  pqsign sign -k s.key b
  pqsign verify -p trusted a b
  (pqsign pubkey -k s.key --format ssh && sed 's/^/# /' id.pub) >trusted
  exits 1 pqsign verify -p trusted a
}

@test "an encrypted OpenSSH key opens with its passphrase, and with no other" {
  setup_keys
  export RIGHT='sésame ouvre-toi' WRONG=barley
  lock() { cp id locked && "$SSH_KEYGEN" -q -p -N "$RIGHT" -f locked "$@"; }
  for cipher in aes{128,192,256}-{cbc,ctr} aes{128,256}-gcm@openssh.com 3des-cbc; do
    lock -a 1 -Z "$cipher"
    same "$(pqsign pubkey -k locked --passphrase env:RIGHT --format ssh) a comment" "$(cat id.pub)"
  done
  lock -a 1 -Z chacha20-poly1305@openssh.com
  exits 2 pqsign pubkey -k locked
  said "ssh-keygen -p -f FILE"

  lock -a 3
  sign -k locked --passphrase env:RIGHT a
  verify -p id.pub a
  lock -a 1
  exits_harmlessly 2 sign -k locked --passphrase env:WRONG b
  said "wrong passphrase"
  same "$(pqsign inspect --json locked | jq -c '[.type, .encrypted]')" '["private key",true]'
  same "$(pqsign inspect --json locked --passphrase env:RIGHT | jq -r .key_id)" "$(key_id id.pub)"
  pqsign keygen --from locked --from-passphrase env:RIGHT --no-passphrase -o copy
  same "$(key_id copy.key)" "$(key_id id.pub)"
  exits 2 verify -p id.pub --revoked locked a

  "$SSH_KEYGEN" -q -t ed25519 -N "$RIGHT" -a 1 -f classic
  pqsign sign -k classic --passphrase env:RIGHT a --bundle bundle
  pqsign verify -p classic.pub --bundle bundle
  cat classic.pub locked >mixed
  exits 1 pqsign verify -p mixed --bundle bundle
  printed "no trusted post-quantum key"

  der_of locked >block
  flip_byte block 64 # in the number of rounds
  (head -n 1 locked && base64 block && tail -n 1 locked) >slow
  exits 2 pqsign pubkey -k slow
  said "limit of 2048 rounds"
}

@test "an OpenSSH key that cannot be used is named for what it is" {
  setup_keys
  "$SSH_KEYGEN" -q -t ed25519 -N '' -f classic
  exits_harmlessly 2 sign -k classic a
  said "an Ed25519 key is not post-quantum"
  exits_harmlessly 2 sign -k id.pub a
  said "public key"
  sed 10d id >short
  exits_harmlessly 2 sign -k short a
  said damaged
  exits_harmlessly 2 sign -k k.key a
  said "ml-dsa-44-ed25519"
  exits 2 pqsign pubkey -k k.key --format ssh
  echo "me valid-before=\"20200101\" $(cat id.pub)" >allowed
  exits 2 verify -p allowed a
  said "principals, options or other text"
  (cat id.pub && cut -c1-500 id.pub) >cut.pub
  exits 2 verify -p cut.pub a
  said "line 2"
  "$SSH_KEYGEN" -Y sign -f classic -n file a
  exits 1 verify -p id.pub a
  printed "ssh-ed25519"
}

@test "an SSH signature replaces only the same key's" {
  setup_keys
  "$SSH_KEYGEN" -Y sign -f id -n file a
  exits_harmlessly 2 sign -k s.key a
  said "another key"
  exits_harmlessly 2 pqsign sign -k id a
  exits_harmlessly 0 sign -k id a --resume
  sign -k id a
  pqsign sign -k id b
  exits_harmlessly 2 sign -k id b
  (echo "Notes that quote a signature:" && cat a.sig) >notes
  exits_harmlessly 2 sign -k id a -o notes
  exits_harmlessly 2 sign -k s.key a -o id --force
}

@test "a checksum list may have an SSH signature" {
  setup_keys
  sha256sum a b >SUMS
  "$SSH_KEYGEN" -Y sign -f id -n file SUMS
  verify -p id.pub -p k.pub --sums SUMS
  exits 1 verify -p s.pub --sums SUMS
  echo changed >>b
  exits 1 verify -p id.pub --sums SUMS
}
