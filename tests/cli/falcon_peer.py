"""PQClean's Falcon, and the key containers of other tools, on files.

Usage: falcon_peer.py SET keygen NAME             NAME.raw, and NAME.pub and NAME.LAYOUT.key in DER
       falcon_peer.py SET sign KEY FILE           FILE.sig, with a private key in PEM or a .raw one
       falcon_peer.py SET verify PUBLIC FILE      checks FILE.sig, with a public key in PEM
SET is 512, 1024, padded_512 or padded_1024.
"""

import base64
import importlib
import sys
from pathlib import Path

variant, action, *operands = sys.argv[1:]
peer = importlib.import_module(f"pqcrypto.sign.falcon_{variant}")
last_arc = {"512": 11, "1024": 14, "padded_512": 16, "padded_1024": 19}[variant]


def element(tag, *parts):
    body = b"".join(parts)
    return bytes([tag]) + (bytes([len(body)]) if len(body) < 128 else b"\x82" + len(body).to_bytes(2, "big")) + body


def der_of(path):
    return base64.b64decode("".join(Path(path).read_text().splitlines()[1:-1]))


identifier = element(0x30, element(6, bytes([0x2B, 0xCE, 0x0F, 3, last_arc])))
zero = element(2, b"\0")

if action == "keygen":
    public, private = peer.generate_keypair()
    other_public, _ = peer.generate_keypair()
    n = (len(public) - 1) * 8 // 14
    small = (len(private) - 1 - n) // 2
    f_g_big_f = [element(4, part) for part in (private[1 : 1 + small], private[1 + small : -n], private[-n:])]
    layouts = {
        "oqs": element(4, private, public),
        "oqs-bare": element(4, private),
        "bouncy": element(0x30, zero, *f_g_big_f, element(0x30, element(4, public[1:]))),
        "bouncy-bare": element(0x30, zero, *f_g_big_f),
        "oqs-mismatched": element(4, private, other_public),
        "bouncy-mismatched": element(0x30, zero, *f_g_big_f, element(0x30, element(4, other_public[1:]))),
    }
    for layout, content in layouts.items():
        Path(f"{operands[0]}.{layout}.key").write_bytes(element(0x30, zero, identifier, element(4, content)))
    Path(f"{operands[0]}.pub").write_bytes(element(0x30, identifier, element(3, b"\0", public)))
    Path(f"{operands[0]}.raw").write_bytes(private)
elif action == "sign":
    key = Path(operands[0])
    stored = key.read_bytes() if key.suffix == ".raw" else der_of(key)[-peer.SECRET_KEY_SIZE - peer.PUBLIC_KEY_SIZE :]
    Path(f"{operands[1]}.sig").write_bytes(peer.sign(stored[: peer.SECRET_KEY_SIZE], Path(operands[1]).read_bytes()))
else:
    message, signature = Path(operands[1]).read_bytes(), Path(f"{operands[1]}.sig").read_bytes()
    sys.exit(0 if peer.verify(der_of(operands[0])[-peer.PUBLIC_KEY_SIZE :], message, signature) else 1)
