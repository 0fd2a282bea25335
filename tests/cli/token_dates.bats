#!/usr/bin/env bats
# Tokens as JWTs: their dates, their claims, and whose they are.
load helpers

sign() { pqsign sign -k k.key --format jws --lines "$@"; }
verify() { pqsign verify -p k.pub --format jws --lines "$@"; }

@test "exp and nbf count, however they are written" {
  cat >claims <<'END'
{"exp":1000000000}
{"nbf":9000000000}
 { "e\u0078p" : 1e9 , "n": 123456789012345678901234567890 }
{"exp":"never"}
{"exp":9000000000,"exp":1}
{"exp":9000000000.5,"nbf":1000000000}
{"inner":{"exp":1},"text":"\"exp\""}
"exp" 1
END
  exits 2 sign claims -o tokens
  said "'exp' is repeated"
  exits 1 verify tokens --json
  same "$(verdicts)" "1 invalid,2 invalid,3 invalid,4 error,5 error,6 ok,7 ok,8 ok"
  exits 1 verify tokens --json --at 2000-01-01
  same "$(verdicts)" "1 ok,2 invalid,3 ok,4 error,5 error,6 invalid,7 ok,8 ok"
  head -1 tokens | verify - --at 2001-09-09T01:46:39Z
  head -1 tokens | exits 1 verify - --at 2001-09-09T01:46:40Z
}

@test "with typ=JWT each line is one JSON object, however the file was saved" {
  echo '{"sub":"x"}' >claims
  sign claims --header typ=JWT --deterministic -o plain
  printf '\xef\xbb\xbf{"sub":"x"}\r\n\r\n' | sign - --header typ=JWT --deterministic | cmp - plain
  utf16 <claims | sign - --header typ=JWT --deterministic | cmp - plain
  jq . claims >pretty
  for type in JWT jwt at+jwt; do exits 2 sign pretty --header typ=$type; done
  said "jq -c"
  sign pretty
}

@test "another key's tokens are not replaced, wherever they are in the file" {
  pqsign keygen -o other
  seq 300 | sign - -o tokens
  sign a -o copy
  sign b -o copy
  pqsign sign -k other.key --format jws --lines a >>tokens
  exits_harmlessly 2 sign a -o tokens
  said "another key"
  sign a -o tokens --force
}

@test "a token is a key's by its signature, and not by its kid" {
  pqsign keygen -o other
  for key in k other; do
    pqsign pubkey -k $key.key --format jwk |
      jq -c --arg priv "$(der_of $key.key | tail -c 32 | basenc --base64url | tr -d =)" '. + {kid: "prod", $priv}' >$key.jwk
  done
  pqsign sign -k k.jwk --format jws --lines a -o tokens
  exits_harmlessly 2 pqsign sign -k other.jwk --format jws --lines a -o tokens
  sign a -o tokens
}

@test "a token whose date is no number is invalid" {
  text=$(printf '{"alg":"ML-DSA-65"}' | basenc --base64url | tr -d =).$(printf '{"exp":"never"}' | basenc --base64url | tr -d =)
  exits 1 verify - <<<"$text.$(printf %s "$text" | pqsign sign -q -k k.key - | basenc --base64url -w0 | tr -d =)"
  printed "dates cannot be read"
}

@test "the other forms of JWS are named" {
  sign a -o token
  sed 's/\..*\./../' token >detached
  exits 1 verify detached
  printed detached
  jq -Rc 'split(".") | {protected: .[0], payload: .[1], signature: .[2]}' token >flat
  exits 2 pqsign inspect flat
  said "JWS in its JSON form"
  exits 1 verify flat
  # shellcheck disable=SC2154 # bats sets stderr
  eval "$(sed -n 's/.*convert it with //p' <<<"$stderr") flat" | cmp - token
}
