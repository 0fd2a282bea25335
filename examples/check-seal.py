#!/usr/bin/env python3
"""Checks a sealed log, or the proof of one line, with nothing but the cryptography package (51 or later).

Usage: check-seal.py PUBLIC_KEY SEAL LOG   or   check-seal.py PUBLIC_KEY PROOF

It knows one ML-DSA or Ed25519 key, without --context or --prehash. pqsign-seal(1) has the formats.
"""

import base64
import gzip
import hashlib
import json
import sys
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ed25519, mldsa
from cryptography.hazmat.primitives.serialization import load_pem_public_key

PAYLOAD_TYPE = b"application/vnd.pqsign.checkpoint+json"
PublicKey = mldsa.MLDSA44PublicKey | mldsa.MLDSA65PublicKey | mldsa.MLDSA87PublicKey | ed25519.Ed25519PublicKey


def require(holds: bool, failure: str) -> None:
    if not holds:
        sys.exit(failure)


def read_key(path: Path) -> PublicKey:
    key = load_pem_public_key(path.read_bytes())
    return key if isinstance(key, PublicKey) else sys.exit("the key is neither ML-DSA nor Ed25519")


def signed_checkpoint(key: PublicKey, envelope: dict[str, Any]) -> dict[str, Any]:
    payload = base64.b64decode(envelope["payload"])
    signed = b"DSSEv1 %d %b %d %b" % (len(PAYLOAD_TYPE), PAYLOAD_TYPE, len(payload), payload)
    for signature in envelope["signatures"]:
        try:
            key.verify(base64.b64decode(signature["sig"]), signed)
        except InvalidSignature:
            continue
        checkpoint = dict(json.loads(payload))
        require(not checkpoint.get("previous", {}).get("gap"), "it follows a gap, so this may be a changed log")
        return checkpoint
    sys.exit("the key has not signed a checkpoint")


def hashed(checkpoint: dict[str, Any], *parts: bytes) -> bytes:
    return hashlib.new(checkpoint["digest"], b"".join(parts)).digest()


def check_seal(key: PublicKey, seal: Path, log: Path) -> None:
    """The last checkpoint covers every line, so the others add nothing."""
    checkpoint = signed_checkpoint(key, json.loads(seal.read_bytes().splitlines()[-1]))
    require(not checkpoint.get("gap"), "the seal ends in a gap")
    peaks: list[bytes] = []  # RFC 9162, section 2.1.1: a full subtree for each 1 bit of the size
    size = 0
    with gzip.open(log) if log.suffix == ".gz" else log.open("rb") as lines:
        for size, line in enumerate(lines, 1):
            require(line.endswith(b"\n") or "closed" in checkpoint, "the last line has no LF, and is not sealed")
            peaks.append(hashed(checkpoint, b"\0", line.removesuffix(b"\n")))
            while len(peaks) > size.bit_count():
                peaks[-2:] = [hashed(checkpoint, b"\1", *peaks[-2:])]
        require(checkpoint.get("bytes", lines.tell()) == lines.tell(), "the log has changed since it was closed")
    while len(peaks) > 1:
        peaks[-2:] = [hashed(checkpoint, b"\1", *peaks[-2:])]
    root = peaks[0] if peaks else hashed(checkpoint)
    require(size == checkpoint["size"], f"the log has {size} lines, and the seal covers {checkpoint['size']}")
    require(root.hex() == checkpoint["root"], "the log differs from what was sealed")
    print(json.dumps(checkpoint))


def check_proof(key: PublicKey, proof: dict[str, Any]) -> None:
    """RFC 9162, section 2.1.3.2."""
    checkpoint = signed_checkpoint(key, proof["checkpoint"])
    message = base64.b64decode(proof["message_base64"])
    index, last = proof["line"] - 1, checkpoint["size"] - 1
    require(0 <= index <= last, "the checkpoint has no such line")
    node = hashed(checkpoint, b"\0", message)
    for sibling in map(bytes.fromhex, proof["path"]):
        require(last > 0, "the path is too long")
        if index % 2 == 1 or index == last:
            node = hashed(checkpoint, b"\1", sibling, node)
            while index % 2 == 0 and index > 0:
                index, last = index // 2, last // 2
        else:
            node = hashed(checkpoint, b"\1", node, sibling)
        index, last = index // 2, last // 2
    require(last == 0 and node.hex() == checkpoint["root"], "the proof does not lead to its checkpoint's root")
    sys.stdout.buffer.write(message + b"\n")


match [Path(word) for word in sys.argv[1:]]:
    case [public, seal, log]:
        check_seal(read_key(public), seal, log)
    case [public, proof]:
        check_proof(read_key(public), json.loads(proof.read_bytes()))
    case _:
        sys.exit(__doc__)
