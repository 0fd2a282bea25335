#!/usr/bin/env bats
load helpers

# The paths that a manifest gives, which must all be signed.
listed() { pqsign sign -q -k k.key --signatures - --batch "$@" | jq -sc 'map(.path)'; }

@test "a list of paths reads the same however it was saved" {
  echo x >"c [é] (1).txt" && echo x >"#d"
  printf '# release\n\na\n#\n./b\nc [é] (1).txt\n#d\n' >clean
  sed 's/$/\r/' clean >crlf
  tr '\n' '\r' <clean >cr
  (printf '\xef\xbb\xbf' && cat clean) >mark
  utf16 <clean >wide
  (printf '\xfe\xff' && iconv -f UTF-8 -t UTF-16BE clean) >big
  head -c -1 clean >unended
  for form in clean crlf cr mark wide big unended; do same "$(listed "$form")" '["a","b","c [é] (1).txt","#d"]'; done
  iconv -f UTF-8 -t UTF-16LE clean >unmarked
  exits_harmlessly 2 pqsign sign -k k.key --batch unmarked
  said "UTF-16 without a byte-order mark"
  exits_harmlessly 2 pqsign sign -k k.key --batch <(echo "a ")
  said "ends with white space"
  exits_harmlessly 2 pqsign sign -k k.key --batch <(jq -n '[{path: "a"}]')
  said "a JSON array"
}

@test "a line that would be skipped may not be the name of a file, in any kind of manifest" {
  mkdir dist && mv a dist
  pqsign sign -k k.key dist/a
  for entry in a '{"path":"a"}' "$(cd dist && sha256sum a)"; do
    for name in '# 1.txt' '#' ' ' $'# 2\r'; do
      printf '%s\n' "$entry" "$name" >list
      touch "./$name" # not from the root
      pqsign verify -q -p k.pub -C dist --batch list
      mv "./$name" dist
      exits 2 pqsign verify -p k.pub -C dist --batch list
      printed "line 2"
      printed "is the name of a file"
      exits_harmlessly 2 pqsign sign -k k.key -C dist --batch list --bundle out.json
      rm "dist/$name"
    done
  done
  touch '# 1.txt'
  same "$(echo './# 1.txt' | listed -)" '["# 1.txt"]'
}

@test "NUL-separated lists and JSON Lines carry any name" {
  echo x >$'new\nline'
  same "$(printf 'a\0new\nline\0' | listed -)" '["a","new\nline"]'
  printf '{"path":"a","id":{"n": 1.50}}\r\n\n{"size":2,"path":"new\\nline"}' >list
  same "$(listed list)" '["a","new\nline"]'
  pqsign sign -k k.key --batch list --signatures - | grep -qF '"id":{"n": 1.50},'
}

@test "a JSON Lines manifest chooses a key for each file" {
  pqsign keygen --alg ml-dsa-44 -o other
  printf '{"path":"a","key_id":"%s"}\n{"path":"b","key_id":"%s"}\n' "$(key_id k.pub)" "$(key_id other.pub)" >list
  pqsign sign -k k.key -k other.key --batch list
  pqsign verify -p k.pub a
  pqsign verify -p other.pub b
}

@test "checksum lists of the common tools are manifests" {
  echo x >$'odd\\ (name)\n = 1'
  names=(a b odd*)
  sha256sum "${names[@]}" >gnu
  sha512sum -b "${names[@]}" >binary
  sha384sum --tag "${names[@]}" >bsd
  b2sum --tag "${names[@]}" >blake
  sha256sum -z "${names[@]}" >zero
  sed -E 's/[0-9a-f]{64}/\U&/' gnu | utf16 >upper
  for form in gnu binary bsd blake zero upper; do same "$(listed "$form")" '["a","b","odd\\ (name)\n = 1"]'; done
  same "$(openssl dgst -sha256 a b | listed -)" '["a","b"]'
  same "$(openssl dgst -sha3-512 a b | listed -)" '["a","b"]'
  same "$(sha256sum a b | sed 's/  / /' | listed -)" '["a","b"]'
}

@test "a file that fails its digest is not signed" {
  sha256sum a b >list
  echo changed >a
  exits 1 pqsign sign -k k.key --batch list
  said "a: the file has changed"
  same "$(echo ./*.sig)" ./b.sig
  rm b
  exits 1 pqsign sign -k k.key --batch list --json
  same "$(jq -r .status <<<"$output" | xargs)" "invalid error"
  exits 1 pqsign sign -k k.key --batch list --bundle out.json
  [ ! -e out.json ]
}

@test "MD5 and SHA-1 lists are refused by name" {
  for pair in "md5sum:MD5" "md5sum --tag:MD5" "sha1sum:SHA-1" "openssl sha1:SHA-1"; do
    ${pair%:*} a >list
    exits_harmlessly 2 pqsign sign -k k.key --batch list
    said "${pair#*:}"
  done
}

@test "no line is skipped in silence, and the others go on" {
  (echo damaged && sha256sum a) >sums
  exits 2 pqsign sign -k k.key --batch sums
  said "sums: line 1: this is not a checksum line"
  printf '{"path":"b"}\n{"name":"a"}\nnonsense\n{"path":"gone"}\n' >list
  exits 2 pqsign sign -k k.key --batch list
  said "line 2: the record has no 'path'"
  said "line 3: the line is not a JSON object"
  said "gone: the file is missing (line 4)"
  pqsign verify -p k.pub a b
  exits 0 pqsign sign -k k.key --batch <(printf 'a\n./a\n')
  said "listed again on line 2"
}

@test "--manifest-format settles a doubt" {
  name="$(printf %064d 0)  x"
  echo x >"$name"
  echo "$name" >list
  exits 2 pqsign sign -k k.key --batch list
  same "$(listed list --manifest-format paths)" "[\"$name\"]"
}

@test "listed paths, and stored names, start at the root" {
  make_tree
  same "$(printf 'app\n%s\n' "$PWD/dist/lib/one.so" | listed - -C dist)" '["app","lib/one.so"]'
}

@test "shards are disjoint, and their lists verify as one" {
  make_tree
  for part in 0 1 2 3 4; do pqsign sign -k k.key --tree dist --shard "$part/5" --signatures "part$part"; done
  same "$(jq -r .path part0 part2)" $'app\nlib/one.so'
  [ ! -s part4 ]
  cat part? >whole
  pqsign verify -p k.pub --tree dist --signatures whole
  pqsign verify -p k.pub --tree dist --signatures whole --shard 1/2

  seq 1000 >log
  for part in 0 1 2; do pqsign sign -k k.key --lines log --shard "$part/3"; done >whole
  same "$(sed -n 2p whole | jq .line)" 4
  pqsign verify -p k.pub --lines log --signatures whole
  pqsign verify -p k.pub --lines log --signatures whole --shard 2/7
  head -n 999 log >short
  exits 3 pqsign verify -p k.pub --lines short --signatures whole --shard 2/7
}
