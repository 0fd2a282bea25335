#!/usr/bin/env python3
"""Times the Python module's tokens and Arrow arrays beside plain buffers, on ML-DSA-65 and 32-byte messages.

Usage: python_forms.py DEVICE COUNT [ROUNDS]

The rows take turns. Each shows its median rate a second, its least and its greatest, and the median over that of the
first row. It needs nanoarrow.
"""

import array
import os
import statistics
import sys
import time

import nanoarrow
import pqsign

device, count = sys.argv[1], int(sys.argv[2])
rounds = int(sys.argv[3]) if len(sys.argv) > 3 else 7


def rate_of(call):
    start = time.perf_counter()
    items = len(call())  # and the results are freed
    return items / (time.perf_counter() - start)


def compare(operation, calls):
    for call in calls.values():
        call()  # starts the device, and touches the memory
    rates = dict(
        zip(calls, zip(*([rate_of(call) for call in calls.values()] for _ in range(rounds)), strict=True), strict=True)
    )
    plain = statistics.median(next(iter(rates.values())))
    print(f"{operation:<24}{'median':>12}{'least':>12}{'greatest':>12}{'/ first':>9}")
    for name, each in rates.items():
        median = statistics.median(each)
        print(f"  {name:<22}{median:>12,.0f}{min(each):>12,.0f}{max(each):>12,.0f}{median / plain:>9.2f}")


key = pqsign.PrivateKey.generate("ml-dsa-65")
public = key.public_key
flat = os.urandom(16 * count).hex().encode()
rows = memoryview(flat).cast("B", (count, 32))
offsets = array.array("q", range(0, len(flat) + 1, 32))
column = nanoarrow.c_array_from_buffers(nanoarrow.large_binary(), count, [None, offsets, flat])

signatures = key.sign_batch(rows, device=device)
tokens = key.sign_tokens(rows, device)
compare(
    "sign, into `out`",
    {
        "a buffer": lambda: key.sign_batch(rows, device=device, out=signatures.buffer),
        "Arrow, in and out": lambda: nanoarrow.c_array(key.sign_batch(column, device=device, out=signatures.buffer)),
        "tokens": lambda: key.sign_tokens(rows, device, out=tokens.buffer),
    },
)
compare(
    "sign, into new memory",
    {
        "a buffer": lambda: key.sign_batch(rows, device=device),
        "Arrow, in and out": lambda: nanoarrow.c_array(key.sign_batch(column, device=device)),
        "tokens": lambda: key.sign_tokens(rows, device),
    },
)
signature_column = nanoarrow.c_array(signatures)
compare(
    "verify",
    {
        "buffers": lambda: public.verify_batch(rows, signatures, device=device),
        "Arrow, in and out": lambda: nanoarrow.c_array(public.verify_batch(column, signature_column, device=device)),
        "tokens": lambda: public.verify_tokens(tokens, device),
    },
)
assert public.verify_batch(column, signature_column, device=device).all() and public.verify_tokens(tokens, device).all()
