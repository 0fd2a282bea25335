#!/usr/bin/env bats
# Each directory of tests/fixtures was written by a released pqsign, and its script uses that release's flags, fields
# and exit codes. Neither is ever edited: a new format gets a new directory.
load helpers

@test "what every release wrote still opens, and its script still works" {
  for release in "$REPO"/tests/fixtures/*/; do
    cp -r "$release" copy
    (cd copy && sh ./script.sh)
    rm -r copy
  done
}
