"""Seeded trials of sealed logs, in a directory that has the key pair k.

Usage: seal_draws.py TRIAL   where TRIAL is a function below that takes `rng`
"""

import base64
import json
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

LOG, SEAL = Path("log"), Path("seal")
FILES = ["--lines", "log", "--seal", "seal"]
SIGN = ["sign", "-k", "k.key", *FILES]
VERIFY = ["verify", "-p", "k.pub", *FILES]


def pqsign(words, status=0, stdin=b""):
    result = subprocess.run(["pqsign", *map(str, words)], input=stdin, capture_output=True, check=False)
    assert result.returncode == status, (words, result.returncode, result.stdout, result.stderr)
    return result.stdout


def joined(lines):
    return b"".join(line + b"\n" for line in lines)


def append(lines):
    with LOG.open("ab") as log:
        log.write(joined(lines))


def any_line(rng):
    noise = rng.randbytes(rng.randrange(rng.choice([20, 300]))).replace(b"\n", b"\0")
    return rng.choice([b"", b"\r", b"text\r", b"\xef\xbb\xbfmark", b"\xff\xfe", noise, noise, noise])


def checkpoints():
    return [json.loads(base64.b64decode(json.loads(line)["payload"])) for line in SEAL.read_bytes().splitlines()]


# --- Against pymerkle


def compare_proof(tree, lines, number, *options):
    text = pqsign(["prove", *FILES, "--line", number, *options])
    assert json.loads(text) == {
        "line": number,
        "message_base64": base64.b64encode(lines[number - 1]).decode(),
        "path": rfc_path(tree, number),
        "checkpoint": json.loads(SEAL.read_bytes().splitlines()[-1]),
    }
    pqsign(["verify", "-p", "k.pub", "--proof", "-"], stdin=text)


def rfc_path(tree, number):
    """pymerkle's path begins with the leaf's own hash, which RFC 9162's leaves out."""
    return [node.hex() for node in tree.prove_inclusion(number).path[1:]]


def peer_tree(digest):
    from pymerkle import SqliteTree  # the other trials do without it

    return SqliteTree(":memory:", algorithm=digest)


def every_small_size(rng):
    tree, lines = peer_tree("sha256"), []
    for size in range(1, 301):
        lines.append(any_line(rng))
        tree.append_entry(lines[-1])
        append(lines[-1:])
        SEAL.unlink(missing_ok=True)
        pqsign([*SIGN, "--digest", "sha256"])
        assert [(each["size"], each["root"]) for each in checkpoints()] == [(size, tree.get_root().hex())]
        for number in range(1, size + 1) if size in (2, 3, 7, 13) else [rng.randint(1, size)]:
            compare_proof(tree, lines, number)


def large_sizes(rng):
    devices = [json.loads(line)["name"] for line in pqsign(["devices", "--json"]).splitlines()]
    devices = [name for name in devices if name.startswith("cpu")]
    for digest, sizes in (("sha256", [4096, 65535, 65537, 100003]), ("sha384", [9000]), ("sha512", [8191, 30000])):
        LOG.unlink(missing_ok=True)
        SEAL.unlink(missing_ok=True)
        tree, lines, some = peer_tree(digest), [], [any_line(rng) for _ in range(999)]
        for size in sizes:
            more = rng.choices(some, k=size - len(lines))
            more[len(more) // 2] = b"a line that spans several blocks " * 40000
            lines += more
            tree.append_entries(more)
            append(more)
            pqsign([*SIGN, "--digest", digest, "--threads", 3])
        assert [each["root"] for each in checkpoints()] == [tree.get_root(size).hex() for size in sizes]
        for device in devices:
            pqsign([*VERIFY, "--device", device])
        pqsign(["verify", "-p", "k.pub", "--lines", "-", "--seal", "seal"], stdin=joined(lines))
        for number in (1, len(lines), 1 + lines.index(max(lines, key=len)), rng.randint(1, len(lines))):
            compare_proof(tree, lines, number, "--threads", 4)


# --- Tampering

SIZES = [5, 6, 16, 29, 40]


def sealed_log(name):
    LOG.write_bytes(b"")
    SEAL.write_bytes(b"")
    lines = [f"{name} {number}".encode() for number in range(SIZES[-1])]
    for size in SIZES:
        LOG.write_bytes(joined(lines[:size]))
        pqsign(SIGN)
    return lines, SEAL.read_bytes().splitlines()


def range_of(index):
    """The lines that checkpoint `index` adds."""
    return [0, *SIZES][index] + 1, SIZES[index]


def tamper_with_lines(rng, how, lines):
    """Returns the status, and the first failure's lines and words."""
    at, other = sorted(rng.sample(range(len(lines)), 2))
    match how:
        case "edit":
            lines[at] += rng.choice([b"\r", b" ", b"\0"])
        case "insert":
            lines.insert(at, rng.choice([b"", b"new"]))
        case "drop":
            del lines[at]
        case "swap":
            lines[at], lines[other] = lines[other], lines[at]
        case "cut":
            del lines[at:]
    index = next(index for index, size in enumerate(SIZES) if at < size)
    if len(lines) < SIZES[index]:
        return 3, (range_of(index)[0], SIZES[-1]), f"shorter than checkpoint {index + 1}:"
    return 1, range_of(index), f"differs from what checkpoint {index + 1} sealed"


def tamper_with_checkpoints(rng, how, seal, foreign):
    at = rng.randrange(len(seal) - 2)
    match how:
        case "swap":
            seal[at], seal[at + 1] = seal[at + 1], seal[at]
            return 1, range_of(at + 2), f"checkpoint {at + 2}: sizes must rise"
        case "repeat":
            seal.insert(at, seal[at])
            return 1, range_of(at + 1), f"checkpoint {at + 2}: it repeats"
        case "splice":
            seal[at] = foreign[at]
            return 1, range_of(at), f"differs from what checkpoint {at + 1} sealed"
        case "forge":
            seal[at] = json.dumps(json.loads(seal[at]) | {"payload": json.loads(foreign[at])["payload"]}).encode()
        case "damage":
            seal[at] = seal[at][: rng.randrange(1, len(seal[at]))]
    return 1, (range_of(at)[0], SIZES[at + 1]), f"checkpoint {at + 1}: "


def tampering(rng):
    _, foreign = sealed_log("other")
    good_lines, good_seal = sealed_log("line")
    for _ in range(12):
        ways = [("lines", how) for how in ("edit", "insert", "drop", "swap", "cut")]
        for what, how in ways + [("seal", how) for how in ("swap", "repeat", "splice", "forge", "damage")]:
            lines, seal = list(good_lines), list(good_seal)
            if what == "lines":
                status, named, words = tamper_with_lines(rng, how, lines)
            else:
                status, named, words = tamper_with_checkpoints(rng, how, seal, foreign)
            LOG.write_bytes(joined(lines))
            SEAL.write_bytes(joined(seal))
            records = map(json.loads, pqsign([*VERIFY, "--json", "--allow-extra"], status).splitlines())
            first = next(record for record in records if record["status"] != "ok")
            assert (first["line"], first["last_line"]) == named and words in first["reason"], (what, how, first)

            append([b"more"] * len(good_lines))
            pqsign(SIGN, 1)
            assert SEAL.read_bytes() == joined(seal)


# --- Crashes


def kills(rng):
    append([b"first"])
    pqsign(SIGN)
    for round_number in range(100):
        before = SEAL.read_bytes()
        with subprocess.Popen(["pqsign", *SIGN, "-q", "--follow", "--every", "0.001"]) as sealer:
            for _ in range(rng.randint(1, 5)):
                append([any_line(rng)])
                time.sleep(rng.random() / 50)
            sealer.kill()
        assert sealer.returncode == -signal.SIGKILL
        after = SEAL.read_bytes()
        assert after.startswith(before)
        if round_number % 3 == 0:  # a kill seldom lands within a write, so this is what one that did would leave
            after = after[: rng.randint(len(before), len(after))]
            SEAL.write_bytes(after)

        finished = after if after.endswith(b"}]}") else after[: after.rindex(b"\n") + 1]
        output = pqsign([*VERIFY, "--json", "--allow-extra"], 0 if finished == after else 3)
        assert output.count(b'"status":"ok"') == finished.count(b"}]}")
        pqsign(SIGN)
        assert SEAL.read_bytes().startswith(finished)
    pqsign(VERIFY)


globals()[sys.argv[1]](random.Random(9162))
