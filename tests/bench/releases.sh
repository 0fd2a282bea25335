#!/usr/bin/env bash
# Measures --resign beside verify and sign, a bundle of listed digests, and a growing trust file. Nothing here passes or fails.
# Usage: tests/bench/releases.sh DIRECTORY [COUNT [OPTION...]]   with pqsign in DIRECTORY
# COUNT is that of records and of digests, by default a million. The options, such as --device cpu, go to the jobs on records.
set -euo pipefail
PATH=$(cd "$1" && pwd):$PATH
count=${2:-1000000}
tuning=("${@:3}")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
pqsign keygen -q -o old
pqsign keygen -q -o new

# Prints the best wall-clock time of three runs, the peak memory, and the bytes that were read. Leaves the time in `seconds`.
measured() {
  python3 - "$@" <<'END'
import os, subprocess, sys, time
def bytes_read():
    return int(open("/proc/self/io").readline().split()[1])  # which takes in those of each child that has ended
runs = []
for _ in range(3):
    before, start = bytes_read(), time.monotonic()
    _, status, usage = os.wait4(subprocess.Popen([*sys.argv[2:], "-q"], stdout=subprocess.DEVNULL).pid, 0)
    if status != 0:
        sys.exit(f"{sys.argv[1]} failed")
    runs.append((time.monotonic() - start, usage.ru_maxrss / 1024, (bytes_read() - before) / 2**20))
best = min(runs)[0]
print(f"{sys.argv[1]:44} {best:9.3f} s {max(run[1] for run in runs):8.0f} MiB at most {runs[0][2]:8.0f} MiB read")
open("seconds", "w").write(str(best))
END
}

seq "$count" | sed 's/.*/{"id":&,"message":"record &"}/' >records
pqsign sign -q -k old.key --jsonl records -o signed "${tuning[@]}"
measured "verify $count records" pqsign verify -p old.pub --jsonl signed "${tuning[@]}" && mv seconds verifying
measured "sign them" pqsign sign -k new.key --jsonl records "${tuning[@]}" && mv seconds signing
measured "sign --resign them" pqsign sign --resign -k new.key -p old.pub --jsonl signed "${tuning[@]}"
awk '{ s[NR] = $1 } END { printf "--resign takes %.2f times as long as verify and sign\n", s[3] / (s[1] + s[2]) }' \
  verifying signing seconds
rm records signed

# The first of the three runs replaces each signature, and the bytes that it read are those shown.
mkdir large && head -c 64M /dev/urandom | split -b 4M - large/
pqsign sign -q -k old.key --tree large --signature-dir signatures
measured "sign --resign 64 MiB of files" pqsign sign --resign -k new.key -p old.pub --tree large --signature-dir signatures

seq "$count" | awk '{ printf "%0128d  packages/%d/package-%d.tar.gz\n", $1, $1 % 1000, $1 }' >sums
measured "sign --from-sums, $count digests" pqsign sign -k old.key --from-sums sums --bundle bundle
measured "the same with --add" pqsign sign -k new.key -p old.pub --from-sums sums --bundle bundle --add

pqsign sign -q -k old.key old.pub --bundle small
for keys in $((count / 1000)) $((count / 100)); do
  pqsign keygen -q -o "$keys" --count "$keys"
  pqsign trust init -q "$keys.json" --name many
  pqsign trust add -q "$keys.json" many "$keys.pub" old.pub
  measured "verify --trust, $keys keys" pqsign verify --trust "$keys.json" --bundle small
done
