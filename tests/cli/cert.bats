#!/usr/bin/env bats
# The commands for certificates, by themselves. cert_peers.bats has other programs read and write them.
# shellcheck disable=SC2154 # bats sets output and stderr
load helpers
load fleet

@test "each kind of post-quantum key is an authority, asks and is certified, also through a helper" {
  PATH=$REPO/tests/support/key_helpers:$PATH
  for algorithm in ml-dsa-87 falcon-512 slh-dsa-sha2-128f ml-dsa-44-ed25519; do
    rm -f ca.*
    new_authority ca --alg $algorithm
    pqsign cert request -k ca.key --subject CN=d -o d.csr
    profile client && issue --requests d.csr -o d.crt --force
    pqsign cert verify --ca ca.crt --crl <(crl --first) --purpose client d.crt
  done
  pqsign cert create -k test:k --subject CN=held --ca --expires 1w -o k.crt
  profile client 1d
  pqsign cert request -k test:k --subject CN=d | pqsign cert issue -k test:k --cert k.crt --profile p.json --requests - >d.crt
  pqsign cert verify --ca k.crt --crl <(pqsign cert crl -k test:k --cert k.crt --first --expires 1d) d.crt
  jq -nc --arg csr "$(base64 -w0 d.csr)" '{csr_base64: $csr}' >records
  exits_harmlessly 2 pqsign cert issue -k test:k,fault=exit --cert k.crt --profile p.json --jsonl records -o issued

  pqsign keygen -o classical --alg ed25519
  exits_harmlessly 2 pqsign cert create -k classical.key --subject CN=x --expires 1d -o x.crt
  exits_harmlessly 2 pqsign cert create -k k.key -k ca.key --subject CN=x --expires 1d -o x.crt
  said "several keys"
}

@test "certificates come in order from a file, a pipe, shards and a directory, however they were saved" {
  new_fleet 70 # more than a file that is read whole
  expected=$(seq -f CN=d%g -s' ' 70)
  issue --requests all.csr --batch-size 9 -o file.crt --json >verdicts
  same "$(field subject file.crt)" "$expected"
  same "$(field key_id file.crt)" "$(field key_id d.pub)"
  same "$(jq -r .id verdicts | paste -sd' ')" "$(field serial file.crt)"
  same "$(jq -r .line verdicts)" "$(grep -n BEGIN all.csr | cut -d: -f1)"
  same "$(jq -r .id verdicts | grep -E '^[4-7][0-9a-f]{39}$' | sort -u | wc -l)" 70
  exits 0 pqsign cert verify --ca ca.crt file.crt --batch-size 9
  said "verified 70 certificates"

  utf16 <all.csr >wide
  tr -d '\n' <all.csr >joined
  sed 's/$/\r/; s/^-----BEGIN/\xef\xbb\xbfA comment - with dashes\r\n&/' all.csr >windows
  for input in wide joined; do same "$(field subject <(issue --requests $input --batch-size 30))" "$expected"; done
  same "$(field subject <(dd bs=1000 <windows | issue --requests - --batch-size 9))" "$expected"
  same "$(field subject <(issue --requests all.csr --shard 2/30 --batch-size 1))" "CN=d3 CN=d33 CN=d63"
  exits 0 issue --requests all.csr --shard 70/71 -o none.crt

  mkdir in
  block 2 all.csr >in/a && der_of <(block 1 all.csr) >in/b.der && cp all.csr in/c.pem && echo x >in/.DS_Store
  exits 0 issue --requests in -o directory.crt
  said "passed over 1 file"
  same "$(field subject directory.crt)" "CN=d2 CN=d1 $expected"
  exits_harmlessly 2 issue --requests in -o in/a --force
}

@test "a file that is read in pieces gives each request the line and the verdict that it has in a pipe" {
  new_fleet 70
  {
    cat all.csr && seq -f '# comment %g' 20000 && tr -d '\n' <all.csr && echo
    block 1 all.csr | sed 1d && block 2 all.csr | sed '$d' && cat all.csr && block 3 all.csr | head -n 9
  } >mixed
  verdicts_on() { issue --requests "$@" -o /dev/null --json | jq -c '[.line, .status, .reason]'; }
  verdicts_on - < <(cat mixed) >expected
  same "$(jq -r '.[1]' expected | uniq -c | xargs)" "140 ok 2 error 70 ok 1 error"
  for size in 7 60 200; do same "$(verdicts_on mixed --batch-size $size --threads 2)" "$(<expected)"; done
}

@test "a request that is cut short in its last line costs no other its certificate or its shard, wherever a read ends" {
  new_fleet 70
  block 1 all.csr >one
  for lost in {1..33}; do head -c -"$lost" one && cat one; done >damaged
  served() { issue --requests damaged "$@" -o /dev/null --json | jq 'select(.status == "ok").line'; }
  served --batch-size 1000 >expected
  same "$(wc -l <expected)" 34
  same "$(served --batch-size 1)" "$(<expected)"
  same "$({ served --shard 0/2 --batch-size 1 && served --shard 1/2 --batch-size 64; } | sort -n)" "$(<expected)"
}

@test "a file of requests or of certificates that grows during the job is an error" {
  new_fleet 70
  issue --requests all.csr -o all.crt
  mkdir queue && block 1 all.csr >queue/1 && block 2 all.csr >queue/2
  WHEN_READ=all.crt THEN='cat ca.crt >>all.crt' exits 2 faulty pqsign cert verify --ca ca.crt all.crt
  said "all.crt changed"
  WHEN_READ=queue/2 THEN='cat queue/2 >>queue/1' exits 2 faulty issue --requests queue -o new.crt
  said "queue/1 changed"
  [ ! -e new.crt ]
  same "$(field subject new.crt.partial)" "CN=d1 CN=d2"
}

@test "inspect reads a fleet's certificates and requests in parts, and misses none" {
  new_fleet 10
  issue --requests all.csr -o all.crt
  for kind in crt csr; do
    { for _ in {1..90}; do cat all.$kind; done && echo "# the end"; } >fleet
    same "$(pqsign inspect --json fleet | jq -r .subject | sort | uniq -c | awk '{ print $1 }' | uniq -c | xargs)" "10 90"
    exits 2 pqsign inspect <(head -n -3 fleet)
  done
}

@test "a request that is forged, damaged or something else is named, and costs no other its certificate" {
  new_fleet 3
  der_of <(block 2 all.csr) >forged && flip_byte forged 500
  {
    block 1 all.csr
    echo "-----BEGIN CERTIFICATE REQUEST-----" && base64 forged && echo "-----END CERTIFICATE REQUEST-----"
    block 2 all.csr | head -n 9
    block 2 all.csr | sed 5d
    block 2 all.csr | sed 1d
    cat k.key ca.crt
    block 3 all.csr
    printf -- -----BEG
  } >mixed
  exits 1 issue --requests mixed -o out.crt --json
  same "$(jq -r .status <<<"$output" | paste -sd' ')" "ok invalid error error error error error ok error"
  never_shown "$(sed -n 2p k.key)"
  same "$(field subject out.crt)" "CN=d1 CN=d3"
  same "$(grep -vc '^[-A-Za-z0-9+/= ]*$' out.crt)" 0

  : >empty
  exits_harmlessly 3 issue --requests empty -o out.crt --force
  exits_harmlessly 2 issue --requests a -o new.crt
  exits_harmlessly 2 issue --requests absent -o new.crt
  exits_harmlessly 2 issue --requests ca.key
  exits_harmlessly 2 issue --requests <(gzip <all.csr) -o new.crt
  exits_harmlessly 2 issue --requests <(head -c 2M /dev/zero) -o new.crt
  said "limit of 1 MiB"
}

@test "a record is answered in place, from its request or from its key" {
  new_fleet 1
  csr=$(der_of all.csr | base64 -w0) key=$(der_of k.pub | base64 -w0)
  cat >records <<EOF
{"id":1,"csr_base64":"$csr","rack":[7]}
{"id":2,"public_key_base64":"$key","subject":"CN=k","names":["dns:K.example.com"]}
{"id":3,"public_key_base64":"$key","subject":"CN=k","names":["dns:k.example.org"]}
{"id":4,"csr_base64":"$csr","subject":"CN=other"}
{"id":5,"csr_base64":"$csr","serial":"A-17"}
{"id":6,"public_key_base64":"$key","subject":"CN=k","names":"dns:k.example.com"}
{"id":7,"public_key_base64":"$key","subject":"cn=root CA,o=ACME"}
EOF
  sed -i 's/"CN=\*"/["CN=*","CN=*,O=*"]/' p.json
  exits 1 issue --jsonl records -o answers
  said "the subject is the issuer's own"
  same "$(jq -c '[.id, has("serial"), has("error")]' answers | head -n 3 | paste -sd' ')" "[1,true,false] [2,true,false] [3,false,true]"
  same "$(jq -s 'map(select(.error)) | length' answers) $(jq -c 'select(.id == 1).rack' answers)" "5 [7]"
  jq -r 'select(.id == 2).certificate_base64' answers | base64 -d >k.der
  same "$(field serial k.der) $(field key_id k.der)" "$(jq -r 'select(.id == 2).serial' answers) $(key_id k.pub)"
  pqsign cert verify --ca ca.crt --purpose client k.der
  exits_harmlessly 2 issue --jsonl records -o answers

  check() { pqsign cert verify --ca ca.crt --jsonl "$@"; }
  exits 0 check - < <(head -n 2 answers | utf16)
  said "verified 2 certificates"
  exits 2 check answers
  printed "never signed"
  exits 2 check records
  exits 2 pqsign inspect answers
  said "records with certificates"
  exits 2 check ca.crt
  said "is PEM"
  exits 3 check /dev/null
  exits 2 check answers k.der
  exits 1 check <(head -n 2 answers) --json --crl <(crl --first --serials <(field serial k.der))
  same "$(jq -c '[.id, .status]' <<<"$output" | paste -sd' ')" '[1,"ok"] [2,"invalid"]'
}

@test "a record's key may be in PEM, and a certificate without a subject is found by its name" {
  new_authority ca
  echo '{"expires":"1d","purposes":["server"],"names":["dns:*.example.com","ip:10.0.0.0/8"]}' >p.json
  echo '{"csr_base64":"AAAA"}' >records
  jq -nc --arg key "$(base64 -w0 k.pub)" '{public_key_base64: $key, names: ["dns:k.example.com", "ip:10.0.0.1"]}' >>records
  exits 2 issue --jsonl records -o issued
  tail -n 1 issued | jq -r .certificate_base64 | base64 -d >k.der
  same "$(field key_id k.der)" "$(field key_id k.pub)"
  same "$(field 'names[].name' k.der)" "dns:k.example.com ip:10.0.0.1"
  exits 2 pqsign inspect issued
  said "records with certificates"
}

@test "no shard passes over a missing input, or shifts the items of the others" {
  new_fleet 2
  issue --requests all.csr -o all.crt
  gzip -k all.csr
  for input in typo all.csr.gz; do exits_harmlessly 2 issue --requests $input --shard 1/3 -o all.crt --force; done
  exits 3 pqsign cert verify --ca ca.crt typo --shard 1/3
  mkdir requests && cp all.csr requests
  exits_harmlessly 2 issue --requests requests --shard 0/2 -o requests/0.crt
  exits_harmlessly 2 issue --requests requests --shard 0/2 -o 0.crt --report requests/0.json
  echo '{}' >requests/0.json
  exits 2 issue --requests requests --shard 1/2 -o 1.crt
  same "$(field subject 1.crt)" CN=d2
}

@test "a record that holds a private key is not written back, and costs no other its certificate" {
  new_fleet 1
  record=$(jq -nc --arg csr "$(der_of all.csr | base64 -w0)" '{csr_base64: $csr}')
  { echo "$record" && jq -c --rawfile key k.key '.key = $key' <<<"$record"; } >records
  jq -c --arg key "$(der_of k.key | base64 -w0)" '.private_key_base64 = $key' <<<"$record" >>records
  {
    jq -c --arg key "$(der_of k.key | base64 -w0)" '.spare = [{blob: $key}]' <<<"$record"
    jq -c --arg key "$(der_of k.key | base64 -w0)" '.id = $key, .names = [$key]' <<<"$record"
    jq -c --arg key "$(der_of k.key | base64 -w0)" '.settings = ({blob: $key} | tojson)' <<<"$record"
    jq -nc --arg csr "$(printf 'ML-DSA-44 Private-Key:\nseed:\n    6c:3d\n' | cat all.csr - | base64 -w0)" '{csr_base64: $csr}'
    jq -c '.privateKey = "00ff"' <<<"$record"
    jq -c '.jwk = {kty: "AKP", priv: "AA"}' <<<"$record"
    jq -c --arg key "$(der_of k.key | hex)" '.key = $key' <<<"$record"
    jq -c '.device_private_key = "00ff"' <<<"$record"
    jq -c --arg key "$(der_of k.key | base64 -w0)" '.backup = {public_key_base64: $key}' <<<"$record"
    jq -c --arg key "$(der_of k.key | base64 -w8)" '.wrapped = $key' <<<"$record"
    jq -c --arg key "$(der_of k.key | base64 -w0)" '.escaped = $key' <<<"$record" | sed 's/"M/"\\u004d/g'
    jq -nc --arg csr "$(base64 -w0 all.csr)" '{csr_base64: $csr, has_private_key: true}'
    jq -c --rawfile key k.pub '.private = true | .note = "private_key" | .key = $key' <<<"$record"
  } >>records
  exits 2 issue --jsonl records -o issued
  same "$(jq 'has("error")' issued | uniq -c | xargs)" "1 false 14 true 2 false"
  never_shown "$(sed -n 2p k.key | head -c 50)"
  same "$(grep -c 'PRIVATE KEY' issued)" 0
}

@test "a profile that is unclear, and an issuer that cannot keep it, issue nothing" {
  new_fleet 1
  refused() { echo "$2" >p.json && exits_harmlessly 2 issue --requests all.csr -o out.crt && said "$1"; }
  refused "no field called 'name'" '{"expires":"1d","purposes":["client"],"subject":"CN=*","name":[]}'
  refused "repeated" '{"expires":"1d","purposes":["client"],"subject":"CN=a","subject":"CN=*"}'
  refused "allows nothing" '{"expires":"1d","purposes":[],"subject":"CN=*"}'
  refused "no 'expires'" '{"purposes":["client"],"subject":"CN=*"}'
  refused "no purpose called" '{"expires":"1d","purposes":["any"],"subject":"CN=*"}'
  refused "does not begin with" '{"expires":"1d","purposes":["client"],"names":["*.example.com"]}'
  refused "not an address" '{"expires":"1d","purposes":["client"],"names":["ip:10.0.1*.1"]}'
  refused "outlive its issuer" '{"expires":"521w","purposes":["client"],"subject":"CN=*"}'
  refused "has passed" '{"expires":"2020-01-01","purposes":["client"],"subject":"CN=*"}'

  enrol sub ca ca 100d
  enrol leaf sub client
  exits 2 enrol deeper sub ca
  said "path length"
  exits 2 enrol below leaf client 1d
  said "is not an authority's"
  exits_harmlessly 2 pqsign cert issue -k k.key --cert ca.crt --profile p.json --requests all.csr
  said "no certificate of the key"
  exits 1 pqsign cert verify --ca ca.crt leaf.crt
  pqsign cert verify --ca ca.crt --intermediates sub.crt --purpose client leaf.crt
  pqsign cert verify --ca ca.crt --purpose ca sub.crt
  for purpose in server code-signing ca; do exits 1 pqsign cert verify --ca sub.crt --purpose $purpose leaf.crt; done
}

@test "certificates replace nothing unless forced, and a run that fails or is stopped keeps its work apart" {
  new_fleet 3
  issue --requests all.csr -o all.crt
  exits_harmlessly 2 issue --requests all.csr -o all.crt
  said "only record"
  exits_harmlessly 2 pqsign cert create -k k.key --subject CN=k --expires 1d -o ca.crt
  for input in ca.crt ca.key p.json all.csr; do exits_harmlessly 2 issue --requests all.csr -o $input --force; done
  exits_harmlessly 2 pqsign cert request -k k.key --subject CN=k -o all.crt
  exits_harmlessly 2 issue --requests all.csr --json

  cp all.crt before
  exits 2 issue --requests <(cat all.csr ca.crt) -o all.crt --force
  cmp all.crt before
  same "$(field subject all.crt.partial)" "CN=d1 CN=d2 CN=d3"

  mkfifo feed
  exec 7<>feed
  pqsign cert issue -k ca.key --cert ca.crt --profile p.json --requests feed -o live.crt 3>&- 7>&- &
  cat all.csr >&7
  await temporary_has_lines "$(wc -l <before)"
  kill -TERM $!
  wait $! && status=0 || status=$?
  same "$status" 143
  same "$(field subject live.crt.partial)" "CN=d1 CN=d2 CN=d3"
  exits_harmlessly 2 issue --requests all.csr -o live.crt
}

@test "a revocation list keeps every entry of the last, and loses none to a careless run" {
  new_fleet 4
  issue --requests all.csr -o all.crt
  read -ra serials <<<"$(field serial all.crt)"
  standing() { pqsign cert verify --ca ca.crt all.crt --json "$@" | jq -r .status | paste -sd' '; }
  printf '# lost\nserial=%s\n%s # mac 00:11:22:33:44:55\n' "${serials[0]^^}" "${serials[0]}" | utf16 >first
  { echo "        Serial Number:" && fold -w2 <<<"${serials[2]}" | paste -sd:; } >second

  exits_harmlessly 2 crl --serials first -o ca.crl
  exits 0 crl --first --serials first -o ca.crl
  said "1 serial, 1 of them new"
  cp ca.crl old.crl
  crl --previous ca.crl --serials second --serials first -o ca.crl
  same "$(standing --crl ca.crl)" "invalid ok invalid ok"
  same "$(standing --crl old.crl --crl ca.crl)" "invalid ok invalid ok"
  same "$(standing --crl ca.crl --at 8d)" "invalid invalid invalid invalid"

  exits_harmlessly 2 crl --first --serials second -o ca.crl
  exits_harmlessly 2 crl --previous old.crl -o ca.crl
  exits_harmlessly 2 crl --previous ca.crl -o all.crt
  : >empty
  printf %s "${serials[@]}" >joined
  echo >blank
  printf '0a # lost%s\n' "${serials[1]}" >hidden
  printf '0a # lost%s # stolen\n' "${serials[1]}" >remarked
  head -n 1 second >heading
  for list in empty blank hidden remarked heading joined k.key all.crt; do
    exits_harmlessly 2 crl --previous ca.crl --serials $list -o ca.crl
  done
  der_of ca.crl >changed && flip_byte changed 120
  exits_harmlessly 2 crl --previous changed -o new.crl
  said "signature does not match"
  same "$(standing --crl changed)" "invalid invalid invalid invalid"
  for form in cat der_of; do
    exits_harmlessly 2 crl --previous <($form ca.crl && $form old.crl) -o new.crl
    said "more than one"
  done
  exits 2 pqsign cert verify --ca ca.crt --crl empty all.crt

  new_authority other
  pqsign cert crl -k other.key --cert other.crt --first --expires 1d -o other.crl
  exits_harmlessly 2 crl --previous other.crl -o new.crl
  same "$(standing --crl other.crl)" "invalid invalid invalid invalid"

  pqsign cert create -k k.key --subject "CN=Root other,O=Acme" --ca --expires 9d -o namesake.crt
  by_namesake() { pqsign cert crl -k k.key --cert namesake.crt --expires 1d "$@"; }
  by_namesake --first --serials <(echo "    Serial Number: 0A") -o namesake.crl
  exits_harmlessly 2 by_namesake --previous namesake.crl -o other.crl
}

@test "a certificate that fails is named by its line and its serial, also among several files" {
  new_fleet 3
  issue --requests all.csr -o all.crt
  serial=$(field serial all.crt | cut -d' ' -f2)
  line=$(grep -n BEGIN all.crt | sed -n '2s/:.*//p')
  crl --first --serials <(echo "$serial") -o ca.crl
  exits 1 pqsign cert verify --ca ca.crt --crl ca.crl ca.crt all.crt
  [[ $output == "all.crt: line $line: "*revoked*" (id \"$serial\")" ]]
}

@test "inspect shows what requests ask for, and what a list holds" {
  new_fleet 2
  same "$(field subject all.csr) $(field 'names[].name' all.csr)" "CN=d1 CN=d2 dns:d1.example.com dns:d2.example.com"
  same "$(field key_id all.csr)" "$(field key_id d.pub)"
  same "$(field subject <(der_of <(block 2 all.csr)))" CN=d2
  crl --first --serials <(printf '0a\n0b\n') -o ca.crl
  for form in cat der_of; do
    same "$(pqsign inspect --json <($form ca.crl) | jq -c '[.issuer, .number, .serials]')" '["CN=Root ca,O=Acme","01",2]'
  done
  same "$(field next_update <(pqsign cert crl -k ca.key --cert ca.crt --first --expires 2099-01-02T03:04:05Z))" 2099-01-02T03:04:05Z
  exits 2 pqsign inspect <(sed 5d all.csr)
  exits 2 pqsign cert request -k d.key --subject 'CN=d{N}'
}

@test "an object beside a PEM block is not taken for a comment, in any form" {
  new_fleet 1
  issue --requests all.csr -o all.crt
  crl --first -o clean.crl
  crl --previous clean.crl --serials <(field serial all.crt) -o revoking.crl
  new_authority other
  headless() { sed 1d "$1"; }
  wrapped() { sed '1d; $d' "$1"; }
  pasted() { echo "see \"$(der_of "$1" | base64 -w0)\""; }
  for form in der_of headless wrapped pasted; do
    cat clean.crl <($form revoking.crl) >lists
    exits_harmlessly 2 crl --previous lists -o lists
    run ! pqsign cert verify --ca ca.crt --crl lists all.crt
    run ! pqsign cert verify --ca ca.crt <(cat all.crt && $form other.crt)
    run ! issue --requests <(cat all.csr && $form ca.crt)
  done
  crl --previous <(echo "MISSING devices, MI office" && cat revoking.crl && echo "-- the end") -o next.crl
}

@test "a chain given as trusted means its leaf, and what its root revokes counts" {
  new_authority ca
  enrol sub ca ca 100d
  enrol leaf sub client
  enrol direct ca client
  cat ca.crt sub.crt >chain
  pqsign cert verify --ca chain leaf.crt
  exits 1 pqsign cert verify --ca chain direct.crt
  pqsign cert crl -k sub.key --cert sub.crt --first --expires 1d -o sub.crl
  crl --first --serials <(field serial sub.crt) -o ca.crl
  pqsign cert verify --ca sub.crt --crl sub.crl leaf.crt
  for trusted in chain sub.crt; do exits 1 pqsign cert verify --ca $trusted --crl sub.crl --crl ca.crl leaf.crt; done

  : >empty
  exits 3 pqsign cert verify --ca ca.crt empty
  exits 3 pqsign cert verify --ca ca.crt direct.crt absent
  exits 2 pqsign cert verify --ca ca.crt direct.crt empty
  printed "it is empty"
  exits 2 pqsign cert verify --ca ca.crt k.pub
  exits 2 pqsign cert verify --ca k.pub direct.crt
}

@test "every list that is given counts, also from above the trusted authority" {
  new_authority ca
  enrol sub ca ca 100d
  enrol leaf sub client
  pqsign cert crl -k sub.key --cert sub.crt --first --expires 9d -o sub.crl
  crl --first --serials <(field serial sub.crt) -o revoking.crl
  crl --first -o clean.crl
  der_of revoking.crl >damaged && flip_byte damaged 110
  for option in --ca --intermediates; do
    check() { pqsign cert verify --ca sub.crt "$option" ca.crt --crl sub.crl "$@" leaf.crt; }
    check --crl clean.crl
    exits 1 check --crl clean.crl --crl revoking.crl
    printed "revoked"
    exits 1 check --crl clean.crl --crl damaged
    printed "CRL signature failure"
    exits 1 check --crl clean.crl --at 8d
    printed "CRL has expired"
  done
  pqsign cert verify --ca sub.crt --crl sub.crl leaf.crt
  exits 1 pqsign cert verify --ca ca.crt --ca sub.crt --crl sub.crl leaf.crt
  printed "unable to get certificate CRL"
  exits 1 pqsign cert verify --ca ca.crt --crl clean.crl --crl damaged sub.crt
  exits 1 pqsign cert verify --ca sub.crt --crl sub.crl --crl clean.crl leaf.crt
  printed "CRL issuer"
  exits 1 pqsign cert verify --ca leaf.crt --crl clean.crl leaf.crt
  exits 2 pqsign cert verify --ca ca.crt <(cat sub.crt && echo '{"certificate_base64":"AA=="}')
  printed "JSON records"
  mkdir nothing
  exits 2 pqsign cert verify --ca ca.crt sub.crt nothing
}

@test "the certificates of RFC 9881 and RFC 9935 verify" {
  needs_vectors
  cat "$PQSIGN_VECTORS"/keys/ML-DSA-*.crt >roots
  exits 0 pqsign cert verify --ca roots --at 2030-01-01 "$PQSIGN_VECTORS"/keys/*.crt
  said "verified 6 certificates"
  der_of "$PQSIGN_VECTORS/keys/ML-KEM-512.crt" >changed && flip_byte changed 3000
  exits 1 pqsign cert verify --ca roots --at 2030-01-01 changed
}

@test "requests and certificates go through a GPU, and one that fails signs nothing" {
  new_fleet 12
  on_gpu() { pqsign_faulty_gpu cert issue -k ca.key --cert ca.crt --profile p.json --device cuda --batch-size 2 "$@"; }
  on_gpu --requests all.csr -o all.crt --report r.json
  jq -e '.devices == [{name: "cuda:0", model: "faulty", items: 24}] and .items.ok == 12' r.json
  pqsign cert verify --ca ca.crt all.crt
  for fault in open memory launch wrong weak; do
    GPU_FAULT=$fault exits 2 on_gpu --requests - -o $fault.crt --threads 1 < <(cat all.csr)
    [[ ! -e $fault.crt ]]
    [[ ! -e $fault.crt.partial ]] || pqsign cert verify --ca ca.crt $fault.crt.partial
  done
}
