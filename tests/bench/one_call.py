#!/usr/bin/env python3
"""Times the Python module's calls for one 32-byte message, with a loaded ML-DSA-65 key: the median of seven rounds."""

import statistics
import timeit

import pqsign

CALLS = 2000

key = pqsign.PrivateKey.generate("ml-dsa-65")
public = key.public_key
message = bytes(32)
signature = key.sign(message)
calls = {"verify": lambda: public.verify(message, signature), "sign": lambda: key.sign(message)}
for name, call in calls.items():
    seconds = statistics.median(timeit.repeat(call, number=CALLS, repeat=7))
    print(f"{name}: {seconds / CALLS * 1e6:.1f} µs")
