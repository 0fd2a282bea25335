#!/usr/bin/env bats
# Files of several keys, in any mix of forms: those that grant, and those that require or revoke.
load helpers

needs_ssh_keygen() { "${SSH_KEYGEN:=ssh-keygen}" -q -t mldsa44-ed25519 -N '' -f id || lacking "OpenSSH 10.5 or later in \$SSH_KEYGEN"; }

url64() { basenc --base64url -w0 | tr -d =; }
ed25519_jwk() { echo "{\"kty\":\"OKP\",\"crv\":\"Ed25519\",\"x\":\"$(der_of "$1" | tail -c 32 | url64)\"}"; }
ed25519_line() { echo "ssh-ed25519 $({ printf '\0\0\0\vssh-ed25519\0\0\0 ' && der_of "$1" | tail -c 32; } | base64 -w0)"; }

# The file, by name or as env:LIST, is accepted as a list of revoked keys, and fails the rest of the command.
revokes() {
  exits 1 pqsign verify --revoked "$@"
  printed "is revoked in"
}

@test "an id is revoked within base64, and before a comment with a Windows path" {
  pqsign keygen -q -o other
  pqsign sign -q -k k.key a
  { key_id k.pub && cat other.pub; } | base64 -w0 >wrapped
  revokes wrapped -p k.pub a
  LIST=$(cat wrapped) revokes env:LIST -p k.pub a
  printf '%s  # was C:\\releases\\new.pub\n' "$(key_id other.pub)" >commented
  exits 0 pqsign verify -p k.pub --revoked commented a
  key_id k.pub >>commented
  revokes commented -p k.pub a
}

@test "a key that was joined to the comment before it is not lost" {
  for name in first second; do
    pqsign keygen -q -o $name --alg ml-dsa-44-ed25519
    pqsign pubkey -k $name.key --format ssh >$name.ssh
  done
  pqsign sign -q -k second.key --format ssh a
  for before in "$(cat first.ssh) alice@laptop" "# lost in May"; do
    { printf %s "$before" && cat second.ssh; } >list
    exits 2 pqsign verify -p second.ssh --format ssh --revoked list a
    said "begin each key on a line of its own"
  done
  { tr -d '\n' <first.ssh && cat second.ssh; } >list
  revokes list -p second.ssh --format ssh a
}

@test "a list that restricts may not be empty, though it may hold only a comment" {
  pqsign sign -q -k k.key a --bundle bundle
  mkdir lists && cp k.pub lists && : >lists/download
  for option in --revoked --require-key; do
    for list in lists/download lists; do
      exits 2 pqsign verify -q -p k.pub --bundle bundle $option $list
      said "lists/download: it is empty"
    done
  done
  echo "# none yet" >none
  exits 0 pqsign verify -p k.pub --bundle bundle --revoked none
  exits 2 pqsign verify -p k.pub --bundle bundle --require-key none
}

@test "Ed25519 is the same key as a JWK and as an OpenSSH line" {
  pqsign keygen -q -o ed --alg ed25519
  pqsign keygen -q -o other
  pqsign sign -q -k k.key -k ed.key a --bundle bundle
  echo "{\"keys\":[$(pqsign pubkey -k other.key --format jwk),$(ed25519_jwk ed.pub)]}" >jwks
  ed25519_line ed.pub >line
  for list in jwks line; do
    exits 0 pqsign verify -p k.pub -p $list --threshold 2 --bundle bundle
    revokes $list -p k.pub -p ed.pub --threshold 2 --bundle bundle
  done
  ed25519_jwk ed.pub | jq --arg d "$(der_of ed.key | tail -c 32 | url64)" '.d = $d' >private
  same "$(pqsign pubkey -k private)" "$(cat ed.pub)"
}

@test "a format without classical keys passes over Ed25519, and accepts nothing that it signed" {
  pqsign keygen -q -o ed --alg ed25519
  cat ed.pub k.pub >both
  pqsign sign -q -k k.key a
  exits 0 pqsign verify -p both a
  said "both: an Ed25519 key is not post-quantum"
  openssl pkeyutl -sign -rawin -inkey ed.key -in b -out b.sig
  exits 1 pqsign verify -p both b
  exits 2 pqsign verify -p ed.pub b
}

@test "OpenSSH's keys of older types stand beside the post-quantum one" {
  needs_ssh_keygen
  for type in ed25519 ecdsa; do "$SSH_KEYGEN" -q -t $type -N '' -f $type; done
  "$SSH_KEYGEN" -q -Y sign -f id -n file a
  cat ed25519.pub ecdsa.pub id.pub >user.keys
  exits 0 pqsign verify -p user.keys --format ssh a
  said "user.keys: line 2: it is an OpenSSH key of the type ecdsa-sha2-nistp256; it is passed over"
  exits 0 pqsign verify -p id.pub --revoked ed25519.pub --revoked ecdsa.pub --format ssh a
  revokes user.keys -p id.pub -p k.pub --format ssh a
  pqsign sign -q -k ed25519 b --bundle bundle
  exits 0 pqsign verify -p ed25519.pub --bundle bundle
}

@test "a member that cannot be used is passed over by -p alone, and may still demand a post-quantum signature" {
  pqsign keygen -q -o other
  pqsign keygen -q -o ed --alg ed25519
  pqsign sign -q -k k.key a --bundle ours
  pqsign sign -q -k ed.key a --bundle classical
  pqsign pubkey -k k.key --format jwk >k.jwk
  for change in '.use = "enc"' '.key_ops = ["sign"]' 'del(.alg)' 'del(.kty)'; do
    pqsign pubkey -k other.key --format jwk | jq --slurpfile k k.jwk "{keys: [($change), \$k[0]]}" >jwks
    exits 0 pqsign verify -p jwks --bundle ours
    said "it is passed over"
    jq --argjson ed "$(ed25519_jwk ed.pub)" '.keys[1] = $ed' jwks >mixed
    exits 1 pqsign verify -p mixed --bundle classical
    printed "post-quantum"
    run pqsign verify -p k.pub --require-key jwks --bundle ours
    [ "$status" -ne 0 ]
  done
  exits 2 pqsign verify -p k.pub --revoked jwks --bundle ours
}

@test "every key below a directory is required, whatever its file is called" {
  pqsign keygen -q -o second
  mkdir -p approvers/more && cp k.pub approvers
  pqsign sign -q -k k.key a --bundle one
  pqsign sign -q -k k.key -k second.key a --bundle both
  for file in second.pem .hidden more/id; do
    if [ $file = more/id ]; then key_id second.pub; else cat second.pub; fi >approvers/$file
    exits 1 pqsign verify -p . --require-key approvers --bundle one
    printed "the required key $(key_id second.pub) has not signed it"
    exits 0 pqsign verify -p . --require-key approvers --bundle both
    rm approvers/$file
  done
}

@test "PKCS#12 and a KRL are named, with a command that works" {
  needs_ssh_keygen
  pqsign keygen -q -o ed --alg ed25519
  openssl req -x509 -key ed.key -subj /CN=ed -out ed.crt
  openssl pkcs12 -export -in ed.crt -inkey ed.key -passout pass:word -out ed.p12
  PASS=word exits 2 pqsign pubkey -k ed.p12 --passphrase env:PASS
  said "PKCS#12"
  said "openssl pkcs12 -in FILE -out NAME.pem"
  openssl pkcs12 -in ed.p12 -out ed.pem -passin pass:word -passout pass:word
  same "$(PASS=word pqsign pubkey -k ed.pem --passphrase env:PASS)" "$(cat ed.pub)"

  "$SSH_KEYGEN" -q -Y sign -f id -n file a
  "$SSH_KEYGEN" -q -k -f revoked.krl id.pub
  exits 2 pqsign verify -p revoked.krl --format ssh a
  said "(KRL)"
  said "ssh-keygen -Q -f FILE *.pub"
  exits 1 "$SSH_KEYGEN" -Q -f revoked.krl id.pub
  printed REVOKED
}

@test "no message quotes a private key, wherever it was given and however it was damaged" {
  pqsign sign -q -k k.key a --bundle bundle
  seed=$(der_of k.key | tail -c 32 | url64)
  pqsign pubkey -k k.key --format jwk | jq -c --arg seed "$seed" '.priv = $seed' >k.jwk
  body=$(grep -v ^- k.key | tr -d '\n')
  head -c -3 k.jwk >short
  sed 's/"priv":"/"priv":/' k.jwk >unquoted
  echo "# $body" >commented
  echo "-----BEGIN PRIVATE KEY$body-----END PRIVATE KEY-----" >undashed
  echo "-----BEGIN PRIVATE KEY$body-----!-----END PRIVATE KEY$body-----" >mislabelled
  sed '2s/^./!/' k.key >damaged
  for file in k.key k.jwk short unquoted commented undashed mislabelled damaged; do
    for command in "inspect" "pubkey -k" "pubkey -p" "verify --bundle bundle -p" "verify --bundle bundle -p k.pub --revoked" \
      "verify --bundle bundle -p k.pub --require-key" "sign -k k.key --format cms a --cert"; do
      # shellcheck disable=SC2086 # several words
      run --separate-stderr pqsign $command $file -v
      [ "$status" -le 2 ]
      never_shown "${seed:8:16}"
      never_shown "${body:40:16}"
    done
  done
}

@test "no key that went into an accepted list of revoked keys still verifies" {
  pqsign keygen -q -o ed --alg ed25519
  pqsign keygen -q -o both --alg ml-dsa-44-ed25519
  pqsign sign -q -k k.key -k ed.key -k both.key a --bundle bundle
  mkdir forms
  for name in k ed both; do
    cp $name.pub forms/$name.pem
    der_of $name.pub >forms/$name.der
    key_id $name.pub >forms/$name.id
    echo "$(key_id $name.pub) # the laptop" >forms/$name.commented
  done
  pqsign pubkey -k k.key --format jwk >forms/k.jwk
  ed25519_jwk ed.pub | jq '{keys: [{kty: "RSA", n: "AQAB", e: "AQAB"}, .]}' >forms/ed.set
  ed25519_line ed.pub >forms/ed.ssh
  openssl req -x509 -key ed.key -subj /CN=ed -out forms/ed.crt
  echo "$(pqsign pubkey -k both.key --format ssh) alice@laptop" >forms/both.ssh
  forms=(forms/*)
  ways=(cat cat cat "head -c -1" base64 "base64 -w0" "sed s/$/\r/")

  RANDOM=27 accepted=0
  for draw in {1..40}; do
    parts=("${forms[RANDOM % ${#forms[@]}]}" "${forms[RANDOM % ${#forms[@]}]}")
    for part in "${parts[@]}"; do
      way=${ways[RANDOM % ${#ways[@]}]}
      [[ $part != *.der || $way == base64* ]] || way="cat"
      $way <"$part"
    done >joined
    way=${ways[RANDOM % 3 * 2]}
    $way <joined >list
    for part in "${parts[@]}"; do
      name=$(basename "${part%.*}")
      run pqsign verify -p "$name.pub" --revoked list --bundle bundle
      [[ $status == 2 || ($status == 1 && $output == *"is revoked in list"*) ]] || fail "draw $draw: ${parts[*]}" "$output"
    done
    [ "$status" -eq 2 ] || accepted=$((accepted + 1))
  done
  [ $accepted -ge 20 ]
}

@test "a JWK keeps its own kid, and is held to its key_ops" {
  pqsign pubkey -k k.key --format jwk | jq --arg seed "$(der_of k.key | tail -c 32 | url64)" '.priv = $seed | .kid = "2026 \"é\""' >k.jwk
  exits 0 pqsign keygen --from k.jwk -o copy --no-passphrase
  said "cannot keep the JWK's 'kid'"
  exits_harmlessly 2 pqsign keygen --from <(jq '.key_ops = ["verify"]' k.jwk) -o wider --no-passphrase
  echo '{}' | pqsign sign -q -k k.jwk --format jws --lines - >token
  same "$(pqsign inspect --json token | jq -r .header.kid)" '2026 "é"'
  pqsign pubkey -k k.jwk --format jwk >public.jwk
  same "$(jq -r .kid public.jwk)" '2026 "é"'
  pqsign verify -p public.jwk --format jws --lines token
  pqsign verify -p k.pub --format jws --lines token

  jq '.key_ops = ["verify"]' k.jwk >verifying.jwk
  exits_harmlessly 2 pqsign sign -k verifying.jwk a
  said "the key is not for signing"
}

@test "inspect describes each member of a mixed file" {
  { cat k.pub && key_id k.pub && echo '{"kty":"RSA","n":"AQAB","e":"AQAB"}'; } >mixed
  same "$(pqsign inspect --json mixed | jq -r .type | paste -sd,)" "public key,key id,unusable key"
}

@test "a composite key whose ML-DSA half is expanded is named as such" {
  { unhex <<<30820ff7020100300a06082b0601050507063004820fe404820fe0 && head -c 4064 /dev/zero; } >expanded.key
  exits 2 pqsign pubkey -k expanded.key
  said "is expanded"
  never_shown damaged
}
