# For suites on certificates.

# Makes the key NAME.key and its authority NAME.crt. More options for keygen may follow.
new_authority() {
  pqsign keygen -q -o "$1" "${@:2}"
  pqsign cert create -q -k "$1.key" --subject "CN=Root $1,O=Acme" --ca --expires 520w -o "$1.crt"
}

# The authority ca, the profile p.json, and in all.csr the requests of so many keys in d.key.
new_fleet() {
  new_authority ca
  profile client
  pqsign keygen -q -o d --alg ml-dsa-44 --count "$1"
  pqsign cert request -q -k d.key --subject 'CN=d{n}' --name 'dns:d{n}.example.com' -o all.csr
}

profile() { echo '{"expires":"'"${2:-90d}"'","purposes":["'"$1"'"],"subject":"CN=*","names":["dns:*.example.com"]}' >p.json; }
issue() { pqsign cert issue -k ca.key --cert ca.crt --profile p.json "$@"; }
crl() { pqsign cert crl -k ca.key --cert ca.crt --expires 7d "$@"; }

# Has ISSUER give NAME.key, which is made if it is not there, the certificate NAME.crt for PURPOSE. A span may follow.
enrol() {
  local name=$1 issuer=$2
  [[ -f $name.key ]] || pqsign keygen -q -o "$name" --alg ml-dsa-44
  profile "${@:3}"
  pqsign cert request -q -k "$name.key" --subject "CN=$name" --name "dns:$name.example.com" |
    pqsign cert issue -q -k "$issuer.key" --cert "$issuer.crt" --profile p.json --requests - -o "$name.crt" --force
}

field() { pqsign inspect --json "$2" | jq -r ".$1" | paste -sd' '; }
block() { awk -v wanted="$1" '/-BEGIN/ { ++seen } seen == wanted' "$2"; }
