#!/usr/bin/env bash
# Builds pqsign and runs its tests. Any arguments go to cmake. With none, it builds for this machine, as the quick start does.
set -euo pipefail
cd "$(dirname "$0")/.."
examples/install-packages.sh libgtest-dev nlohmann-json3-dev bats jq openssl time bsdutils busybox python3
(($# > 0)) || set -- -DPQSIGN_THIS_MACHINE=ON
CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake -S . -B build -DPQSIGN_TESTS=ON "$@"
cmake --build build -j "$(nproc)"

status=0
ctest --test-dir build -j "$(nproc)" --output-on-failure >build/ctest.log || status=$?
echo "Skipped, for want of something on this machine:"
grep -hoE '# skip .*|this machine lacks .*|no conformance vectors in .*' build/Testing/Temporary/LastTest.log |
  sort | uniq -c || echo "      nothing"
cat build/ctest.log
exit $status
