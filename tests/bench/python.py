#!/usr/bin/env python3
"""Times the Python module beside `pqsign bench` and a loop of pyca/cryptography, on ML-DSA-65 and 32-byte messages.

Usage: python.py PQSIGN DEVICE COUNT [THREADS]   Each figure is the median of three, in operations a second.
"""

import importlib.util
import json
import os
import statistics
import subprocess
import sys
import time

import pqsign

command, device, count = sys.argv[1], sys.argv[2], int(sys.argv[3])
threads = int(sys.argv[4]) if len(sys.argv) > 4 else 0


def rate(work, items):
    work()  # starts the device, and touches the memory

    def once():
        start = time.perf_counter()
        work()
        return items / (time.perf_counter() - start)

    return statistics.median(once() for _ in range(3))


def bench(operation):
    line = [command, "bench", "--json", "--alg", "ml-dsa-65", "--op", operation, "--device", device, "--seconds", "0.5"]
    line += ["--threads", str(threads)] if threads else []
    return statistics.median(json.loads(subprocess.check_output(line))["ops_per_second"] for _ in range(3))


def show(name, value, base):
    print(f"{name:<44}{value:>12,.0f}{value / base:>8.2f}")


key = pqsign.PrivateKey.generate("ml-dsa-65")
rows = memoryview(os.urandom(32 * count)).cast("B", (count, 32))
flat = rows.tobytes()
listed = [flat[start : start + 32] for start in range(0, len(flat), 32)]
where = {"device": device, "threads": threads}
signatures = key.sign_batch(rows, **where)

signing = bench("sign")
show("sign: bench", signing, signing)
show("sign: a buffer, into `out`", rate(lambda: key.sign_batch(rows, out=signatures.buffer, **where), count), signing)
show("sign: a buffer, into new memory", rate(lambda: key.sign_batch(rows, **where), count), signing)
show("sign: a list, into new memory", rate(lambda: key.sign_batch(listed, **where), count), signing)
verifying = bench("verify")
show("verify: bench", verifying, verifying)
show("verify: buffers", rate(lambda: key.public_key.verify_batch(rows, signatures, **where), count), verifying)
assert key.public_key.verify_batch(listed, signatures, **where).all()

if importlib.util.find_spec("cryptography") is None:
    sys.exit("pyca/cryptography is not installed, so it was not timed")
serialization = importlib.import_module("cryptography.hazmat.primitives.serialization")
peer = serialization.load_pem_private_key(key.pem().encode(), None)
peer_public = peer.public_key()
few = list(zip(listed[:300], signatures[:300], strict=True))
show("sign: cryptography, one core, no self-check", rate(lambda: [peer.sign(m) for m, _ in few], len(few)), signing)
show("verify: cryptography, one core", rate(lambda: [peer_public.verify(s, m) for m, s in few], len(few)), verifying)
