# For the suites of OpenPGP and RPM.

peer() { "$PYTHON" "$BATS_TEST_DIRNAME/openpgp_peer.py" "$@"; }

needs_peers() { "${PYTHON:=python3}" -c 'import pysequoia, rpm_rs' || lacking "pysequoia and rpm-rs in \$PYTHON"; }

# Makes NAME.key and NAME.pub, with any further options.
pgp_key() { pqsign keygen -q --format openpgp --user-id "$1 <$1@example.com>" -o "$@"; }

# The packets within armour.
packets_of() { grep -v '^-\|:\|^=' "$1" | base64 -d; }
