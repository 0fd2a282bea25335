#!/usr/bin/env bats
load helpers
load authority

@test "a release's whole life: builders, signers, a merge, a stamp, a download, a rotation and a theft" {
  for name in alice bob carol alice2; do pqsign keygen -q -o $name; done
  pqsign trust init trust.json --name acme --threshold 2 --require product=acme
  for name in alice bob carol; do pqsign trust add trust.json $name $name.pub; done
  pqsign trust add trust.json --timestamps "$AUTHORITY/root.crt"
  mkdir user && cp trust.json user/trust.json && cp trust.json first.json

  # Three builders, whose files no signer sees.
  sums=()
  for system in linux mac windows; do
    mkdir $system && echo "for $system" >$system/app-$system
    (cd $system && sha512sum app-$system) >$system.sums
    sums+=(--from-sums "$system.sums")
  done
  pqsign sign -k alice.key "${sums[@]}" --bundle alice.json --meta product=acme --meta version=1
  cp alice.json bob.json && cp alice.json carol.json
  pqsign sign -k bob.key --trust trust.json --require version=1 "${sums[@]}" --bundle bob.json --add &
  bob=$!
  pqsign sign -k carol.key --trust trust.json --require version=1 "${sums[@]}" --bundle carol.json --add
  wait $bob
  pqsign merge -o all.json alice.json bob.json carol.json
  same "$(jq '.signatures | length' all.json)" 3
  pqsign merge -o release.json alice.json bob.json
  cp release.json unstamped.json
  pqsign timestamp --timestamp "$TSA/at/20200101000000Z" release.json

  check() { pqsign verify --trust user/trust.json -C mac app-mac --bundle "$@"; }
  exits 0 check release.json --json
  same "$(jq -c .signers <<<"$output")" '["alice","bob"]'
  said "signed by alice, bob"
  exits 1 check alice.json

  hand_over() {
    pqsign sign -k bob.key -k carol.key trust.json --bundle trust.dsse.json --meta trust=acme
    pqsign trust update user/trust.json trust.json --bundle trust.dsse.json
    cmp trust.json user/trust.json
  }
  pqsign trust add trust.json alice alice2.pub
  hand_over
  cp trust.json rotated.json && cp trust.dsse.json rotated.dsse.json
  pqsign sign -k alice.key -k alice2.key "${sums[@]}" --bundle twice.json --meta product=acme
  exits 1 check twice.json
  printed "1 trusted signer signed it, and the threshold is 2"

  # A thief has Alice's first key, writes an old date, and even gets Bob's signature.
  SOURCE_DATE_EPOCH=1500000000 pqsign sign -k alice.key -k bob.key "${sums[@]}" --bundle forged.json --meta product=acme \
    --timestamp "$TSA"
  exits 0 check forged.json
  pqsign trust revoke trust.json alice.pub --since 2021-01-01
  hand_over
  exits 0 check release.json
  for bundle in forged.json unstamped.json; do
    exits 1 check $bundle --at 2020-06-01
    printed "since 2021-01-01T00:00:00Z"
  done

  exits_harmlessly 1 pqsign trust update user/trust.json rotated.json --bundle rotated.dsse.json
  said "its serial is"
  pqsign sign -k alice2.key -k carol.key "${sums[@]}" --bundle next.json --meta product=acme
  exits 0 check next.json
}
