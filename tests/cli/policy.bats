#!/usr/bin/env bats
# Which keys are trusted, and what a failed policy looks like.
load helpers

@test "a key that is commented out is not trusted" {
  pqsign keygen -o retired
  pqsign sign -k k.key a
  pqsign sign -k retired.key b
  (cat k.pub && printf '# until May: ' && tr -d '\n' <retired.pub) >one-line.pub
  (sed 's/^/# /' retired.pub && cat k.pub) >each-line.pub
  for file in one-line.pub each-line.pub; do
    exits 1 pqsign verify -p $file a b --json
    same "$(verdicts)" "a ok,b invalid"
  done
}

@test "a key that is cut short or damaged is an error, though the one beside it would do" {
  pqsign keygen -o other
  pqsign sign -k k.key a
  # shellcheck disable=SC2016 # sed's last line
  for damage in 1d '$d' 5d '5s/./!/' '1s/^-//' '$s/PUBLIC/PRIVATE/'; do
    sed "$damage" other.pub >damaged
    cat damaged k.pub >first.pub
    cat k.pub damaged >last.pub
    for file in first.pub last.pub; do
      exits 2 pqsign verify -p $file a
      said $file
    done
  done
}

@test "under a failed policy no item is ok, in text, JSON or the report" {
  pqsign keygen -o absent
  pqsign sign -k k.key a b --bundle out.json --meta version=1
  for policy in --require=version=2 --require=channel=stable --threshold=2 --require-key=absent.pub; do
    verify=(pqsign verify -p k.pub -p absent.pub --bundle out.json "$policy")
    exits 1 "${verify[@]}" --report r.json
    printed out.json
    never_shown "verified 2"
    never_shown " of 3"
    jq -e '.items.ok == 0' r.json
    exits 1 "${verify[@]}" --json
    jq -se 'length > 0 and all(.status != "ok")' <<<"$output"
  done
}
