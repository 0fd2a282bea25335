#!/usr/bin/env bats
# Requests, certificates and revocation lists, both ways with OpenSSL and with Python's cryptography.
# shellcheck disable=SC2154 # bats sets output and stderr
load helpers
load fleet

needs_cryptography() {
  "${PYTHON:=python3}" -c 'import cryptography.hazmat.primitives.asymmetric.mldsa' || lacking "cryptography in \$PYTHON"
}
peer() { "$PYTHON" "$BATS_TEST_DIRNAME/cert_peer.py" "$@"; }
their_request() { "$OPENSSL" req -new -noenc -keyout their.key -subj /CN=d -addext subjectAltName=DNS:d.example.com "$@" 2>/dev/null; }

@test "OpenSSL accepts our requests, certificates and lists, in its strict mode" {
  needs_openssl
  theirs() {
    "$OPENSSL" verify -x509_strict -check_ss_sig -purpose sslserver -verify_hostname leaf.example.com -crl_check_all \
      -CAfile ca.crt -untrusted sub.crt -CRLfile ca.crl -CRLfile sub.crl leaf.crt
  }
  for algorithm in ml-dsa-44 ml-dsa-87 slh-dsa-sha2-128f; do
    rm -f ca.* sub.*
    new_authority ca --alg $algorithm
    enrol sub ca ca 100d
    enrol leaf sub server
    pqsign cert request -k ca.key --subject 'CN=é\, x,C=DE' --name ip:::1 -o ca.csr
    exits 0 "$OPENSSL" req -in ca.csr -verify -noout -subject -nameopt RFC2253,-esc_msb
    printed 'subject=CN=é\, x,C=DE'
    pqsign cert crl -k sub.key --cert sub.crt --first --expires 1d -o sub.crl
    crl --first -o ca.crl
    theirs
    crl --previous ca.crl --serials <("$OPENSSL" x509 -in sub.crt -noout -serial) -o ca.crl
    exits 2 theirs
    said "certificate revoked"
    same "$("$OPENSSL" crl -in ca.crl -noout -crlnumber)" crlNumber=0x02
  done
  pqsign cert create -k k.key --subject CN=k --expires 2060-01-01 -o k.crt
  same "$("$OPENSSL" x509 -in k.crt -noout -enddate)" "notAfter=Jan  1 00:00:00 2060 GMT"
}

@test "OpenSSL's requests get certificates, unless their keys are weak, and never the extensions that they ask for" {
  needs_openssl
  new_authority ca
  profile client
  for key in ml-dsa-44 ml-dsa-65 slh-dsa-sha2-128f rsa:2048 ed25519 "ec -pkeyopt ec_paramgen_curve:P-256"; do
    read -ra key <<<"$key"
    their_request -newkey "${key[@]}" -text -addext basicConstraints=CA:true -addext extendedKeyUsage=codeSigning >d.csr
    issue --requests d.csr -o d.crt --force
    "$OPENSSL" verify -x509_strict -purpose sslclient -CAfile ca.crt d.crt
    pqsign cert verify --ca ca.crt --purpose client d.crt
    same "$(field subject d.crt)" CN=d
    exits 1 pqsign cert verify --ca ca.crt --crl <(crl --first --serials <(field serial d.crt)) d.crt
    same "$("$OPENSSL" x509 -in d.crt -noout -text | grep -cE 'CA:TRUE|Code Signing')" 0
    "$OPENSSL" req -in d.csr -outform DER -out d.der
    flip_byte d.der $(($(wc -c <d.der) - 9))
    exits 1 issue --requests d.der
  done
  exits 2 issue --requests <(their_request -newkey rsa:1024)
  said "1024 bits"
  exits 2 issue --requests <(their_request -newkey ec -pkeyopt ec_paramgen_curve:P-256 -pkeyopt ec_param_enc:explicit)
}

@test "OpenSSL's authority signs our request, and we go on with its list and keep its constraints" {
  needs_openssl
  new_fleet 1
  "$OPENSSL" req -x509 -key ca.key -subj /CN=theirs -days 400 -out ca.crt -addext extendedKeyUsage=clientAuth \
    -addext 'nameConstraints=critical,permitted;DNS:d1.example.com'
  "$OPENSSL" x509 -req -in all.csr -CA ca.crt -CAkey ca.key -set_serial 0x80ff -copy_extensions copy -out d.crt
  pqsign cert verify --ca ca.crt d.crt

  printf '%s\n' '[ca]' 'default_ca=it' '[it]' database=index crlnumber=number default_md=default default_crl_days=1 >ca.cnf
  : >index && echo FF >number
  "$OPENSSL" ca -config ca.cnf -keyfile ca.key -cert ca.crt -revoke d.crt -crl_reason keyCompromise
  "$OPENSSL" ca -config ca.cnf -keyfile ca.key -cert ca.crt -gencrl -out ca.crl
  exits 1 pqsign cert verify --ca ca.crt --crl ca.crl d.crt
  printed revoked
  exits 0 crl --previous ca.crl --serials <(printf '0x80ff\n7\n') -o ca.crl
  said "2 serials, 1 of them new"
  exits 0 "$OPENSSL" crl -in ca.crl -CAfile ca.crt -noout -text -crlnumber
  printed "Key Compromise"
  printed crlNumber=0x0100

  issue --requests all.csr -o inside.crt
  "$OPENSSL" verify -CAfile ca.crt inside.crt
  exits 1 enrol outside ca client
  said "name constraints"
  dotted() { pqsign cert request -k k.key --subject CN=fw-1.2 "$@" | issue --requests -; }
  "$OPENSSL" verify -CAfile ca.crt <(dotted --name dns:d1.example.com)
  exits 1 dotted
  said "CN as a host"
  exits 2 enrol d1 ca server
  said "limited to other purposes"
}

@test "the certificate above the issuer is the one that signed it, and must be fit" {
  needs_openssl
  new_fleet 1
  root() { "$OPENSSL" req -x509 -key "$1.key" -subj "/CN=$2" "${@:3}"; }
  root ca root -days 400 >ca.crt
  enrol sub ca ca 100d
  profile client
  below() { pqsign cert issue -k sub.key --cert <(cat sub.crt -) --profile p.json --requests all.csr; }
  limited=(-addext 'nameConstraints=critical,permitted;DNS:sub.example.com')

  exits 0 below < <(cat ca.crt && root k root -days 1)
  exits 1 below < <(root ca root -days 400 "${limited[@]}" && root k root -days 900)
  exits 1 below < <(root ca ROOT -days 400 "${limited[@]}")
  exits 2 below < <(root ca root -days 400 -addext keyUsage=cRLSign)
  exits 2 below < <(root ca root -days 400 -addext 1.2.3.4=critical,DER:0500)
  said "unknown critical extension"
  exits 2 below < <(root ca root -not_before 20900101000000Z -not_after 20910101000000Z)
  said "'CN=root' is not valid until"
  exits 2 below < <(root sub renamed -days 400)
  said "several subjects"
  exits 2 below < <(root k root -days 400)
  said "not the one that signed that of 'CN=sub'"
  printf '[req]\nx509_extensions=own\n[own]\nbasicConstraints=CA:true\nnameConstraints=permitted;dirName:top\n[top]\nO=Acme\n' >cnf
  exits 2 below < <(root ca root -days 400 -config cnf)
  said "breaks its name constraints"
}

@test "a serial is revoked however it was printed, even one that is short or negative" {
  needs_openssl
  new_fleet 1
  their() { "$OPENSSL" x509 -in d.crt -noout "$@"; }
  for serial in 4096 128 -5 -128 -129 -256 -0x0102030405060708090a; do
    "$OPENSSL" x509 -req -in all.csr -CA ca.crt -CAkey ca.key -set_serial $serial -out d.crt
    pqsign cert verify --ca ca.crt --crl <(crl --first) d.crt
    same "serial=$(field serial d.crt | tr a-f A-F)" "$(their -serial)"
    for text in "$(field serial d.crt)" "$(their -serial)" "$(their -text | sed -n '/Serial Number/,/Signature/p' | head -n -1)"; do
      exits 1 pqsign cert verify --ca ca.crt --crl <(crl --first --serials <(echo "$text")) d.crt
      printed revoked
    done
  done
}

@test "a path goes on past the certificate by which a root's new key vouches for its old one" {
  needs_openssl
  new_fleet 1
  issue --requests all.csr -o d.crt
  pqsign cert create -k k.key --subject "CN=Root ca,O=Acme" --ca --expires 9d -o new.crt
  printf '%s\n' basicConstraints=CA:true subjectKeyIdentifier=hash authorityKeyIdentifier=keyid:always >extensions
  "$OPENSSL" x509 -req -in <(pqsign cert request -k ca.key --subject "CN=Root ca,O=Acme") -CA new.crt -CAkey k.key \
    -days 99 -extfile extensions -out link.crt
  pqsign cert verify --ca link.crt --ca new.crt d.crt
  pqsign cert verify --ca link.crt --at 10d d.crt
  exits 1 pqsign cert verify --ca link.crt --ca new.crt --at 10d d.crt
  printed expired
}

@test "no colon in its path gets a URI past a constraint" {
  needs_openssl
  new_authority ca
  cp ca.crt free.crt
  "$OPENSSL" req -x509 -key ca.key -subj "/O=Acme/CN=Root ca" -days 400 -out ca.crt \
    -addext 'nameConstraints=critical,excluded;URI:bad.com'
  under() {
    echo '{"expires":"1d","purposes":["client"],"subject":"CN=*","names":["uri:'"$2"'"]}' >p.json
    pqsign cert request -k k.key --subject CN=k --name "uri:$2" | pqsign cert issue -k ca.key --cert "$1" --profile p.json --requests -
  }
  under ca.crt spiffe://good.com:80/a:b | pqsign cert verify --ca ca.crt -
  exits 1 under ca.crt spiffe://bad.com/a:b
  under free.crt spiffe://bad.com/a:b >k.crt
  pqsign cert verify --ca free.crt k.crt
  exits 1 pqsign cert verify --ca ca.crt k.crt
  printed "name constraint"
}

@test "a list outlasts its root's renewal in other types of string and letters, and a hold can become final" {
  needs_openssl
  new_fleet 2
  printf '[req]\nstring_mask=nombstr\ndistinguished_name=none\n[none]\n' >old.cnf
  "$OPENSSL" req -x509 -config old.cnf -key ca.key -subj /CN=Root -days 400 -out ca.crt \
    -addext basicConstraints=critical,CA:true -addext subjectKeyIdentifier=hash
  issue --requests all.csr -o all.crt
  read -ra serials <<<"$(field serial all.crt)"
  printf 'R\t990101000000Z\t250101000000Z,%s\t%s\tunknown\t/CN=%s\n' \
    removeFromCRL "${serials[0]^^}" a certificateHold "${serials[1]^^}" b >index
  printf '[ca]\ndefault_ca=own\n[own]\ndatabase=index\ndefault_md=default\n' >ca.cnf
  "$OPENSSL" ca -config ca.cnf -gencrl -crldays 9 -keyfile ca.key -cert ca.crt -out old.crl

  pqsign cert create -k ca.key --subject CN=ROOT --ca --expires 520w -o ca.crt --force
  crl --previous old.crl --serials <(printf '%s\n' "${serials[@]}") -o new.crl
  same "$(pqsign cert verify --ca ca.crt --crl new.crl all.crt | grep -c revoked)" 2
  "$OPENSSL" crl -in new.crl -noout -text >listed
  same "$(grep -c 'Serial Number' listed)" 2
  exits 1 grep -q Reason listed
}

@test "a list for leaves alone serves them, and a delta stands for no whole list" {
  needs_openssl
  new_authority ca
  enrol sub ca ca 100d
  enrol leaf sub client
  enrol direct ca client
  pqsign cert crl -k sub.key --cert sub.crt --first --expires 1d -o sub.crl
  printf '%s\n' '[ca]' 'default_ca=it' '[it]' database=index default_md=default default_crl_days=1 \
    '[leaves]' 'issuingDistributionPoint=critical,onlyuser:TRUE' '[delta]' '2.5.29.27=critical,DER:020101' >ca.cnf
  : >index
  for kind in leaves delta; do "$OPENSSL" ca -config ca.cnf -keyfile ca.key -cert ca.crt -gencrl -crlexts $kind -out $kind.crl; done
  pqsign cert verify --ca ca.crt --crl leaves.crl direct.crt
  exits 1 pqsign cert verify --ca sub.crt --intermediates ca.crt --crl sub.crl --crl delta.crl leaf.crt
}

@test "cryptography accepts ours, and we accept cryptography's" {
  needs_cryptography
  new_fleet 2
  issue --requests all.csr -o all.crt
  crl --first --serials <(field serial <(block 2 all.crt)) -o ca.crl
  same "$(peer read)" "d1.example.com good, d2.example.com revoked"

  peer write
  exits 1 pqsign cert verify --ca their-ca.crt --crl their.crl --purpose client their.crt --json
  same "$(jq -r .status <<<"$output" | paste -sd' ')" "ok invalid"
  pqsign cert verify --ca ca.crt <(issue --requests their.csr)
}

@test "on drawn chains, our verdict is OpenSSL's, or stricter for a stated reason" {
  needs_openssl
  needs_cryptography
  "$PYTHON" "$BATS_TEST_DIRNAME/chain_draws.py" "$OPENSSL" "${PQSIGN_CHAIN_DRAWS:-120}"
}

@test "no drawn request gets what its profile does not allow, as cryptography reads the certificate" {
  needs_cryptography
  new_authority ca --alg ml-dsa-44
  PYTHONPATH=$REPO/tests/model "$PYTHON" -B "$BATS_TEST_DIRNAME/request_draws.py" "${PQSIGN_REQUEST_DRAWS:-20}"
}

@test "an authority that OpenSSL made is renewed, and what it had issued still verifies" {
  needs_openssl
  pqsign keygen -q -o ca && pqsign keygen -q -o sub
  "$OPENSSL" req -x509 -key ca.key -subj /CN=ca -days 900 -out ca.crt
  "$OPENSSL" req -x509 -key sub.key -subj /CN=sub -days 200 -CA ca.crt -CAkey ca.key -out sub.crt
  enrol leaf sub client
  cp sub.crt older.crt
  pqsign cert create -k ca.key --subject CN=ca --ca --expires 999d -o ca.crt --force
  enrol sub ca ca 300d
  for sub in older.crt sub.crt; do
    "$OPENSSL" verify -CAfile ca.crt -untrusted $sub leaf.crt
    pqsign cert verify --ca ca.crt --intermediates $sub leaf.crt
  done
}
