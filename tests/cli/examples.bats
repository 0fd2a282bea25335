#!/usr/bin/env bats
load helpers

# A project that has copied the examples, with its release in dist.
project() {
  make_tree
  tar -czf dist/app.tgz a
  cp k.pub release.pub
  pqsign trust init trust.json --name project && pqsign trust add trust.json ci release.pub
  cp -r "$REPO/examples/ci" ci
  PQSIGN_KEY=$(cat k.key)
  export PQSIGN_KEY
}

@test "the signing step of the GitHub and GitLab examples signs a release, with the expected key only" {
  project
  for file in github gitlab; do
    rm -f dist/release.dsse.json
    GITHUB_REF_NAME=v1 CI_COMMIT_TAG=v1 sh -c "$(grep -o 'ci/sign-release.sh dist.*' "ci/$file.yml")"
    pqsign verify -p k.pub --tree dist --bundle dist/release.dsse.json --require version=v1
    PQSIGN_KEY=$(base64 -w0 k.key)
  done
  pqsign keygen -o other
  PQSIGN_KEY=$(cat other.key) exits_harmlessly 2 ci/sign-release.sh dist v2
}

@test "assets are signed under the names that GitHub will leave alone" {
  project
  mkdir assets
  touch "assets/My App (x64) 1.0.zip" assets/{-ok_1.txt,app.tgz,tool-1+cpu.whl}
  ci/name-for-github.sh assets
  same "$(cd assets && LC_ALL=C ls)" "$(printf '%s\n' -ok_1.txt My.App.x64.1.0.zip app.tgz tool-1+cpu.whl)"
  touch "assets/app tgz"
  exits_harmlessly 1 ci/name-for-github.sh assets
  mkdir -p nested/docs
  exits_harmlessly 1 ci/name-for-github.sh nested
}

@test "the GitHub example uploads just what it signs" {
  project
  rm -r dist/{lib,doc}
  echo '*' >dist/.gitignore
  mkdir downloads
  sed -nE '/(make dist|curl )/d; s/gh release create [^ ]+ (.*)/cp \1 downloads/; s/^ *- run: //p' ci/github.yml >steps
  GITHUB_REF_NAME=v1 sh -e steps
  pqsign verify -p k.pub --tree downloads --bundle downloads/release.dsse.json --require version=v1

  for hidden in .env ..x; do
    touch dist/$hidden
    GITHUB_REF_NAME=v2 exits_harmlessly 1 sh -e steps
    said "dist/$hidden is hidden"
    rm dist/$hidden
  done
}

@test "the GitHub example passes actionlint" {
  command -v actionlint || lacking actionlint
  actionlint "$REPO/examples/ci/github.yml"
}

@test "the GoReleaser example's command signs the checksum list" {
  project
  sha512sum a b >checksums.txt
  mapfile -t arguments < <(sed -n 's/.*args: //p' ci/goreleaser.yml |
    jq -r '.[] | sub("\\${artifact}"; "checksums.txt") | sub("\\${signature}"; "checksums.txt.sig")')
  pqsign "${arguments[@]}"
  pqsign verify -p release.pub --sums checksums.txt a
}

@test "a download is unpacked only if it verifies" {
  project
  ci/sign-release.sh dist v1
  rm a
  exits_harmlessly 1 "$REPO/examples/verify-and-unpack.sh" k.pub dist/app.tgz v2
  cp dist/app.tgz good.tgz && tar -czf dist/app.tgz b
  exits_harmlessly 1 "$REPO/examples/verify-and-unpack.sh" k.pub dist/app.tgz v1
  cp good.tgz dist/app.tgz
  "$REPO/examples/verify-and-unpack.sh" k.pub dist/app.tgz v1
  same "$(cat a)" alpha
}

@test "a live log is signed as it grows" {
  echo first >log
  (for line in second third; do sleep 0.2 && echo "$line" >>log; done) &
  tail --pid=$! -n +1 -f log | pqsign sign -k k.key --context log --lines - >log.sigs
  same "$(pqsign verify -p k.pub --context log --lines log --signatures log.sigs --json | wc -l)" 3
}

@test "after a rotation, either key verifies the release, and the old one vouches for the new" {
  project
  ci/sign-release.sh dist v1
  "$REPO/examples/rotate-key.sh" k new dist
  pqsign verify -p k.pub --context key-rotation new.pub
  pqsign verify -p k.pub -p new.pub --threshold 2 --tree dist --bundle dist/release.dsse.json
}

@test "a rotation hands the new key over in a trust file" {
  project
  ci/sign-release.sh dist v1
  cp trust.json users.json
  TRUST=$PWD/trust.json SIGNER=ci "$REPO/examples/rotate-key.sh" k new dist
  TRUST=trust.json SIGNER=ci "$REPO/examples/rotate-key.sh" new newer dist
  for bundle in trust.json.*.dsse.json; do pqsign trust update users.json "${bundle%.dsse.json}" --bundle "$bundle"; done
  cmp users.json trust.json
  pqsign verify --trust users.json --revoked k.pub --revoked new.pub --tree dist --bundle dist/release.dsse.json

  pqsign trust revoke trust.json newer.pub
  TRUST=trust.json SIGNER=ci exits_harmlessly 2 "$REPO/examples/rotate-key.sh" newer newest dist
  said "is revoked"
}

@test "the successor of an encrypted key is encrypted" {
  export OLD=sesame NEW=barley
  project
  pqsign keygen -o old --passphrase env:OLD
  pqsign sign -k old.key --passphrase env:OLD --tree dist --bundle dist/release.dsse.json
  exits_harmlessly 2 setsid -w "$REPO/examples/rotate-key.sh" old new dist # there is no terminal to ask
  exits_harmlessly 2 "$REPO/examples/rotate-key.sh" old new dist env:NEW
  said "wrong passphrase"

  "$REPO/examples/rotate-key.sh" old new dist env:OLD env:NEW
  grep -q "BEGIN ENCRYPTED PRIVATE KEY" new.key
  pqsign pubkey -k new.key --passphrase env:NEW | cmp - new.pub
  pqsign verify -p old.pub -p new.pub --threshold 2 --tree dist --bundle dist/release.dsse.json
}
