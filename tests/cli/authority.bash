# For suites that need time stamps: two authorities on loopback, which last for the file. See tests/support/authority.py.
# $TSA and $OTHER_TSA are their addresses, and $AUTHORITY and $OTHER_AUTHORITY their folders.

setup_file() {
  export AUTHORITY=$BATS_FILE_TMPDIR/first OTHER_AUTHORITY=$BATS_FILE_TMPDIR/second TSA OTHER_TSA
  for folder in "$AUTHORITY" "$OTHER_AUTHORITY"; do
    python3 "$REPO/tests/support/authority.py" "$folder" >"$folder.log" 2>&1 3>&- &
    echo $! >>"$BATS_FILE_TMPDIR/servers"
  done
  await test -s "$AUTHORITY/url" -a -s "$OTHER_AUTHORITY/url"
  TSA=$(cat "$AUTHORITY/url") OTHER_TSA=$(cat "$OTHER_AUTHORITY/url")
}

teardown_file() { xargs kill <"$BATS_FILE_TMPDIR/servers"; }
