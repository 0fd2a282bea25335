"""Draws allowed_signers files, revocations and questions, and holds pqsign-ssh-keygen's answers to ssh-keygen's.

The two must agree on a sound file. Where a line is spoilt, pqsign may refuse more, but never accept more.
Usage: allowed_signers_draws.py SSH_KEYGEN   in an empty directory; $PQSIGN_SSH_DRAWS raises the count
"""

import collections
import os
import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

THEIRS, OURS = sys.argv[1], "pqsign-ssh-keygen"
MESSAGE = b"a commit\n"
KEYS = ("one", "two")
NAMES = ("ann@a.example", "Ann@a.example", "bo@a.example", "bo@b.example", "bo b", "é@a.example")
NAMESPACES = ("git", "file", 'g"t')
NOON = datetime(2030, 6, 15, 12, tzinfo=UTC)
MOMENTS = [NOON + timedelta(seconds=gap) for gap in (-86400, -43200, -60, -1, 0, 1, 60, 23400, 43200)]

# It has no summer time, which ssh-keygen leaves out of account.
ZONE = timezone(timedelta(hours=5, minutes=30))
os.environ["TZ"] = "ZONE-5:30"


def run(program, *words):
    done = subprocess.run([program, *words], input=MESSAGE, capture_output=True, check=False)
    assert program == THEIRS or done.returncode in (0, 1, 2), done
    return done.stdout if done.returncode == 0 else None


def make_keys_and_signatures():
    for name, kind in (*((key, "mldsa44-ed25519") for key in KEYS), ("ed", "ed25519"), ("ec", "ecdsa")):
        assert run(THEIRS, "-q", "-t", kind, "-N", "", "-C", "", "-f", name) is not None
    for key, signer in zip(KEYS, (THEIRS, OURS), strict=True):
        for space in NAMESPACES:
            Path(f"{key}.{space}").write_bytes(run(signer, "-Y", "sign", "-f", key, "-n", space))


def public(key):
    return Path(key + ".pub").read_text().strip()


def time_text(rng, moment):
    zone, suffix = rng.choice([(ZONE, ""), (UTC, "Z"), (UTC, "z"), (UTC, "UTC")])
    return moment.astimezone(zone).strftime("%Y%m%d%H%M%S")[: rng.choice([8, 12, 14, 14, 14])] + suffix


def pattern(rng, word):
    for _ in range(rng.choice([0, 0, 1, 1, 2, 3])):
        start = rng.randrange(len(word))
        wildcard, size = rng.choice([("?", 1), ("*", rng.randrange(len(word) + 1))])
        word = word[:start] + wildcard + word[start + size :]
    return "!" * (rng.random() < 0.15) + word


def patterns(rng, words, likely):
    return ",".join(pattern(rng, rng.choice([likely, rng.choice(words)])) for _ in range(rng.choice([1, 2, 3])))


def dates(rng):
    """At most one of the two is near the moments that are asked about, so they are in order in any zone."""
    near, far = time_text(rng, rng.choice(MOMENTS)), timedelta(days=3)
    before, after = time_text(rng, NOON - far), time_text(rng, NOON + far)
    pair = rng.choice([(None, None), (None, None), (near, None), (None, near), (near, after), (before, near)])
    return [(name, value) for name, value in zip(("valid-after", "valid-before"), pair, strict=True) if value]


def line(rng, key, name, space):
    principals = patterns(rng, NAMES, name)
    if " " in principals or rng.random() < 0.1:
        principals = f'"{principals}"'
    options = dates(rng) + [("namespaces", patterns(rng, NAMESPACES, space).replace('"', '\\"'))] * rng.randrange(2)
    rng.shuffle(options)
    spelt = ",".join(f'{rng.choice([option, option.upper()])}="{value}"' for option, value in options)
    fields = [principals, spelt, public(rng.choice([key, key, key, *KEYS, "ed", "ec"])), rng.choice(["", "my #1 key"])]
    return rng.choice(["", "", "", " ", "\t", "# ", "\n"]) + rng.choice([" ", "\t", "  "]).join(filter(None, fields))


def spoilt(rng, text):
    """Nearly all of a line is base64, so most changes are made before that."""
    at = rng.randrange(text.index("AAAA") + 8 if rng.random() < 0.9 else len(text))
    options = ['"', ",", " ", "\\", "#", "!", "=", "0", "\r", "\0", " cert-authority ", ',namespaces="*"', " x "]
    return text[:at] + rng.choice([*options, ""]) + text[at + rng.randrange(2) :]


def revocations(rng):
    keys = rng.sample([*KEYS, "ed", "ec"], rng.choice([1, 2]))
    if rng.random() < 0.4:
        Path("revoked").write_text("".join(public(key) + "\n" for key in keys))
    else:
        Path("spec").write_text("".join(f"{rng.choice(['key', 'sha1', 'sha256'])}: {public(key)}\n" for key in keys))
        assert run(THEIRS, "-q", "-k", "-f", "revoked", "spec") is not None
    return ["-r", "revoked"]


def draw(rng, tally):
    key, name, space = rng.choice(KEYS), rng.choice(NAMES), rng.choice(NAMESPACES)
    lines = [line(rng, key, name, space) for _ in range(rng.randint(1, 4))]
    is_sound = rng.random() < 0.7
    if not is_sound:
        index = rng.randrange(len(lines))
        lines[index] = spoilt(rng, lines[index])
    end = rng.choice(["\n", "\n", "\r\n"])
    Path("allowed").write_bytes((end.join(lines) + rng.choice([end, ""])).encode())

    signature = ["-s", f"{key}.{space}", "-Overify-time=" + time_text(rng, rng.choice(MOMENTS))]
    asked_space = space if rng.random() < 0.95 else rng.choice(NAMESPACES)
    for command, words in (
        ("verify", [*signature, "-I", name, "-n", asked_space, *(revocations(rng) if rng.random() < 0.3 else [])]),
        ("find-principals", signature),
        ("match-principals", ["-I", name]),
    ):
        ours, theirs = (run(program, "-Y", command, "-f", "allowed", *words) for program in (OURS, THEIRS))
        assert ours == theirs or (ours is None and not is_sound), (
            command,
            words,
            ours,
            theirs,
            [x[:150] for x in lines],
        )
        tally[command, ours is not None] += 1


def main():
    make_keys_and_signatures()
    tally = collections.Counter()
    for seed in range(int(os.environ.get("PQSIGN_SSH_DRAWS", "40"))):
        try:
            draw(random.Random(seed), tally)
        except AssertionError:
            print(f"in draw {seed}:", file=sys.stderr)
            raise
    print(sorted(tally.items()))
    assert len(tally) == 6, "some command was never accepted, or never refused"


main()
