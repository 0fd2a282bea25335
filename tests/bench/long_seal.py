"""Compares two builds on one core, in CPU time: verifying a seal of 100,000 checkpoints, and sealing a large log.

Usage: long_seal.py OLD NEW [ROUNDS]   each a pqsign program. It needs 2 GB in $TMPDIR.
"""

import base64
import hashlib
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

CHECKPOINTS = 100_000
LARGE_LOG_LINES = 10_000_000
PAYLOAD_TYPE = "application/vnd.pqsign.checkpoint+json"
ONE_CORE = ["-q", "--device", "cpu", "--threads", "1"]


def line_of(number: int) -> bytes:
    return b"%099d" % number


def payloads(lines_each: int) -> Iterator[str]:
    """As a sealer would write them, which takes a day at one a second."""
    peaks: list[bytes] = []
    for size in range(1, CHECKPOINTS * lines_each + 1):
        peaks.append(hashlib.sha512(b"\0" + line_of(size)).digest())
        while len(peaks) > size.bit_count():
            peaks[-2:] = [hashlib.sha512(b"\1" + peaks[-2] + peaks[-1]).digest()]
        if size % lines_each == 0:
            root = peaks[-1]
            for peak in reversed(peaks[:-1]):
                root = hashlib.sha512(b"\1" + peak + root).digest()
            members = {"size": size, "digest": "sha512", "root": root.hex(), "created": "2027-01-31T12:00:00Z"}
            yield json.dumps(members | {"meta": {}}, separators=(",", ":"))


def write_log(lines: int) -> None:
    with Path("log").open("wb") as log:
        log.writelines(line_of(number) + b"\n" for number in range(1, lines + 1))


def write_long_seal(pqsign: str, lines_each: int) -> None:
    texts = list(payloads(lines_each))
    signed = "".join(f"DSSEv1 {len(PAYLOAD_TYPE)} {PAYLOAD_TYPE} {len(text)} {text}\n" for text in texts)
    words = [pqsign, "sign", "-q", "-k", "key.key", "--lines", "-", "--signatures", "list", "--any-message"]
    subprocess.run(words, input=signed.encode(), check=True)
    with Path("seal").open("w") as seal, Path("list").open() as entries:
        for text, entry in zip(texts, map(json.loads, entries), strict=True):
            envelope = {
                "payloadType": PAYLOAD_TYPE,
                "payload": base64.b64encode(text.encode()).decode(),
                "signatures": [{"keyid": entry["key_id"], "sig": entry["signature"]}],
            }
            print(json.dumps(envelope, separators=(",", ":")), file=seal)
    Path("list").unlink()


def cpu_seconds(words: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*words, "--lines", "log", "--seal", "seal", *ONE_CORE], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def verify(pqsign: str) -> float:
    return cpu_seconds([pqsign, "verify", "-p", "key.pub"])


def seal_afresh(pqsign: str) -> float:
    Path("seal").unlink()
    return cpu_seconds([pqsign, "sign", "-k", "key.key"])


def compare(label: str, measure: Callable[[str], float], programs: list[str], rounds: int) -> None:
    """The two take turns, so that both meet the same neighbours."""
    turns = [[measure(program) for program in programs] for _ in range(rounds)]
    old, new = zip(*turns, strict=True)
    shown = [f"{statistics.median(times):.2f} s ({min(times):.2f} to {max(times):.2f})" for times in (old, new)]
    print(
        f"{label}: old {shown[0]}, new {shown[1]}: {statistics.median(old) / statistics.median(new):.2f} times as fast"
    )


def main(old: str, new: str, rounds: str = "5") -> None:
    programs = [os.path.abspath(old), os.path.abspath(new)]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        subprocess.run([programs[1], "keygen", "-q", "-o", "key"], check=True)
        for lines_each in (1, 10):
            write_log(CHECKPOINTS * lines_each)
            write_long_seal(programs[1], lines_each)
            compare(f"verify {CHECKPOINTS:,} checkpoints, {lines_each} lines each", verify, programs, int(rounds))
        write_log(LARGE_LOG_LINES)
        compare(f"seal {LARGE_LOG_LINES:,} lines", seal_afresh, programs, int(rounds))


main(*sys.argv[1:])
