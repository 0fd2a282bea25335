#!/usr/bin/env bats
# Bundles from checksum lists, and merge.
# shellcheck disable=SC2154 # bats sets stderr
load helpers

@test "lists give the very bundle that the files do, and no file is opened" {
  make_tree
  export SOURCE_DATE_EPOCH=1700000000
  pqsign sign -k k.key --deterministic --tree dist --bundle files.json
  (cd dist && sha512sum --tag lib/* app | utf16) >first
  (cd dist && sha512sum ./app doc/* && sha256sum app) >second
  rm -r dist
  pqsign sign -k k.key --deterministic --from-sums first --from-sums - --bundle lists.json <second
  cmp files.json lists.json
}

@test "a list that is empty, damaged, weak or at odds with another is refused" {
  sha512sum a b >good
  refused() {
    exits_harmlessly 2 pqsign sign -k k.key --from-sums good --from-sums bad --bundle r.json
    said "$1"
  }
  : >bad && refused "lists no file"
  echo '# nothing' >bad && refused "lists no file"
  head -c 200 good >bad && refused "line 2"
  sha512sum b | sed 's/b$/a/' >bad && refused "two different sha512 digests"
  (sha256sum a && sha256sum b | sed 's/b$/a/') >bad && refused "two different sha256 digests"
  sha512sum "$PWD/a" >bad && refused "is absolute"
  sha512sum <a >bad && refused "standard input"
  sed 's/$/ /' good >bad && refused "ends in white space"
  sha512sum a | sed 's/  a$/ Ua/' >bad && refused "a mark of shasum's"
  openssl dgst -sha512 <a >bad && refused "standard input"
  sha512sum a | sed 's/a$/bad/' >bad && refused "names itself"
  sha512sum a | sed 's/a$/.\\a/' >bad && refused "path of Windows"
  sha512sum a | sed 's,a$,a/x,' >bad && refused "as the directory of 'a/x'"
  b2sum a | tee a.b2 >B2SUMS
  for list in a.b2 B2SUMS; do exits_harmlessly 2 pqsign sign -k k.key --from-sums $list --bundle r.json; done
  tr -d '\n' <good >bad && refused "runs into another"
  sha256sum b | sed 's/b$/a/' >bad && refused "cannot be compared"
  sha512sum k.pub | head -c -5 >bad && refused "cut short"
  md5sum k.pub >bad && refused "too weak"
  sha256sum k.pub >bad && refused "the bundle needs sha512"
  exits_harmlessly 2 pqsign sign -k k.key --from-sums good --bundle good --force
  exits_harmlessly 2 pqsign sign -k k.key --from-sums good a --bundle r.json

  pqsign sign -k k.key --from-sums bad --digest sha256 --bundle r.json
  pqsign verify -p k.pub --bundle r.json
  pqsign keygen -o small --alg ml-dsa-44
  pqsign sign -k small.key --from-sums good --from-sums bad --bundle mixed.json
  pqsign verify -p small.pub --bundle mixed.json
}

@test "lists of any style that are joined without a line break are refused, and so is one that names the bundle" {
  for first in --tag --text; do
    for second in --tag --text; do
      { sha512sum $first a | tr -d '\n' && sha512sum $second b; } >joined
      exits_harmlessly 2 pqsign sign -k k.key --from-sums joined --bundle r.json
    done
  done
  cp a r.json && sha512sum a r.json >list && rm r.json
  exits_harmlessly 2 pqsign sign -k k.key --from-sums list --bundle ./r.json
  said "is also the bundle"
  mkdir dist && pqsign sign -k k.key a --bundle dist/r.json
  exits_harmlessly 2 pqsign sign -k k.key --from-sums list --bundle dist/r.json
  said "is also the bundle"
}

@test "a co-signer's lists must cover the bundle exactly" {
  pqsign keygen -o l
  pqsign sign -k k.key a b --bundle r.json
  add() { pqsign sign -k l.key -p k.pub --bundle r.json --add --from-sums sums; }
  sha512sum a >sums && exits_harmlessly 3 add
  sha512sum a b k.pub >sums && exits_harmlessly 3 add
  sha256sum a b >sums && exits_harmlessly 2 add
  (sha512sum a && sha512sum a | sed 's/a$/b/') >sums && exits_harmlessly 1 add
  sha512sum b a >sums && add
  pqsign verify -p k.pub -p l.pub --threshold 2 --bundle r.json
}

# k.json, and the copies l.json and m.json, each with one more signature.
copies() {
  pqsign sign -k k.key a --bundle k.json
  for name in l m; do
    pqsign keygen -o $name
    cp k.json $name.json
    pqsign sign -k $name.key -p k.pub --bundle $name.json --add
  done
}

@test "merge drops no signature, stamp or field, and repeats none" {
  copies
  jq '.signatures[0] += {timestamps: ["AAAA"], note: 1}' l.json >l2.json
  jq '.signatures[0].timestamps = ["BBBB", "AAAA"] | .origin = "ci"' m.json | utf16 >m2.json
  pqsign merge -o r.json k.json l2.json m2.json l.json
  same "$(jq -c '[.origin, (.signatures | length), .signatures[0].timestamps, .signatures[0].note]' r.json)" \
    '["ci",3,["AAAA","BBBB"],1]'
  pqsign verify -p k.pub -p l.pub -p m.pub --threshold 3 --bundle r.json
  exits_harmlessly 0 pqsign merge -o r.json r.json m.json
  pqsign merge -o - r.json | cmp - r.json

  jq '.signatures[0].note = 2' l.json >other.json
  exits_harmlessly 2 pqsign merge -o new.json l2.json other.json
}

@test "merge needs one payload, and replaces only what it carries over" {
  copies
  pqsign sign -k l.key b --bundle other.json
  exits_harmlessly 2 pqsign merge -o r.json k.json other.json
  said "payload"
  head -c 500 k.json >cut.json
  for file in cut.json absent a; do exits_harmlessly 2 pqsign merge -o r.json k.json $file; done
  for file in m.json other.json a k.key; do exits_harmlessly 2 pqsign merge -o $file k.json l.json; done
  jq '.signatures[0].timestamps = ["AAAA"]' k.json >stamped.json
  exits_harmlessly 2 pqsign merge -o stamped.json l.json m.json

  pqsign merge -o k.json l.json m.json
  pqsign merge -o other.json --force l.json m.json
  cmp k.json other.json
}
