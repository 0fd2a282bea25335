"""Holds the module's batches on one device to those on the CPU. It needs no pytest, so that tests/gpu.sh can run it.

Usage: agreement.py DEVICE COUNT
"""

import os
import sys

import pqsign


def check_signatures(algorithm, deterministic, device, count):
    key = pqsign.PrivateKey.generate(algorithm)
    rows = memoryview(os.urandom(32 * count)).cast("B", (count, 32))
    signatures = key.sign_batch(rows, device=device, deterministic=deterministic)
    if deterministic:
        assert signatures.buffer.tobytes() == key.sign_batch(rows, device="cpu", deterministic=True).buffer.tobytes()
    for index in range(1, count, 7):
        signatures.buffer[index * signatures.width + 5] ^= 1
    for verifier in (device, "cpu"):
        verdicts = key.public_key.verify_batch(rows, signatures, device=verifier)
        assert verdicts == [index % 7 != 1 for index in range(count)], (algorithm, verifier, count)


def check_tokens(device, count):
    key = pqsign.PrivateKey.generate("ml-dsa-65")
    payloads = [os.urandom(1 + index % 300) for index in range(count)]
    tokens = key.sign_tokens(payloads, device, deterministic=True)
    assert tokens.buffer.tobytes() == key.sign_tokens(payloads, "cpu", deterministic=True).buffer.tobytes()
    for index in range(1, count, 7):
        place = tokens.offsets[index + 1] - 500
        tokens.buffer[place] = ord("B" if tokens.buffer[place] == ord("A") else "A")
    accepted = [None if index % 7 == 1 else payload for index, payload in enumerate(payloads)]
    assert key.public_key.verify_tokens(tokens, device).payloads == accepted, count


def check_secrets(device, count):
    key = pqsign.PrivateKey.generate("ml-kem-768")
    for sender, receiver in ((device, "cpu"), ("cpu", device)):
        ciphertexts, secrets = key.public_key.encapsulate_batch(count, sender)
        assert key.decapsulate_batch(ciphertexts, receiver) == secrets, (sender, count)


def check(device, most):
    for count in (1, most // 10, most):
        check_signatures("ml-dsa-65", True, device, count)
        check_signatures("falcon-512", False, device, count)
        check_tokens(device, count)
        check_secrets(device, count)


if __name__ == "__main__":
    check(sys.argv[1], int(sys.argv[2]))
