#!/usr/bin/env python3
"""Times the Python module beside `pqsign bench` and a loop of pyca/cryptography, on ML-DSA-65 and 32-byte messages.

Usage: python.py PQSIGN DEVICE COUNT [THREADS]

The rows take turns, so that a host whose speed drifts treats them alike. Each shows its median rate a second, its least
and its greatest, and the median over that of `bench` and over that of the loop, which runs on one core.
"""

import json
import os
import statistics
import subprocess
import sys
import time

import pqsign
from cryptography.hazmat.primitives.serialization import load_pem_private_key

ROUNDS = 7

command, device, count = sys.argv[1], sys.argv[2], int(sys.argv[3])
threads = int(sys.argv[4]) if len(sys.argv) > 4 else 0


def timed(work):
    """A function that gives the rate of `work`, which returns a result for each item."""

    def rate():
        start = time.perf_counter()
        items = len(work())  # and the results are freed
        return items / (time.perf_counter() - start)

    return rate


def bench(operation):
    line = [command, "bench", "--json", "--alg", "ml-dsa-65", "--op", operation, "--device", device, "--seconds", "0.5"]
    line += ["--threads", str(threads)] if threads else []
    return lambda: json.loads(subprocess.check_output(line))["ops_per_second"]


def compare(operation, loop, calls):
    rows = {"bench": bench(operation), "cryptography": timed(loop)} | {
        name: timed(call) for name, call in calls.items()
    }
    for call in (loop, *calls.values()):
        call()  # starts the device, and touches the memory
    rounds = [{name: rate() for name, rate in rows.items()} for _ in range(ROUNDS)]
    rates = {name: [each[name] for each in rounds] for name in rows}
    medians = {name: statistics.median(rates[name]) for name in rows}
    print(f"{operation:<36}{'median':>12}{'least':>12}{'greatest':>12}{'/ bench':>9}{'/ loop':>9}")
    for name, median in medians.items():
        print(
            f"  {name:<34}{median:>12,.0f}{min(rates[name]):>12,.0f}{max(rates[name]):>12,.0f}"
            f"{median / medians['bench']:>9.2f}{median / medians['cryptography']:>9.1f}"
        )


key = pqsign.PrivateKey.generate("ml-dsa-65")
buffer = memoryview(os.urandom(32 * count)).cast("B", (count, 32))
flat = buffer.tobytes()
listed = [flat[start : start + 32] for start in range(0, len(flat), 32)]
where = {"device": device, "threads": threads}
signatures = key.sign_batch(buffer, **where)

peer = load_pem_private_key(key.pem().encode(), None)
peer_public = peer.public_key()
few = list(zip(listed[:1000], signatures[:1000], strict=True))

compare(
    "sign",
    lambda: [peer.sign(message) for message, _ in few],
    {
        "a buffer, into `out`": lambda: key.sign_batch(buffer, out=signatures.buffer, **where),
        "a buffer, into new memory": lambda: key.sign_batch(buffer, **where),
        "a list, into new memory": lambda: key.sign_batch(listed, **where),
        "no self-check, like cryptography": lambda: key.sign_batch(
            buffer, out=signatures.buffer, self_check=False, **where
        ),
    },
)
compare(
    "verify",
    lambda: [peer_public.verify(signature, message) for message, signature in few],
    {"buffers": lambda: key.public_key.verify_batch(buffer, signatures, **where)},
)
assert key.public_key.verify_batch(listed, signatures, **where).all()
