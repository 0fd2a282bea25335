"""The forms that a public key can have in a file of keys."""

import base64
import hashlib
import json

FOR_EVER = ("1970-01-01", "9999-01-01")

# By the size of a SubjectPublicKeyInfo, that of the key within it.
JWK_SIZES = {1334: 1312}  # ML-DSA-44
SSH_SIZES = {1365: 1344}  # ML-DSA-44 with Ed25519


def sequence(content: bytes) -> bytes:
    return b"\x30\x82" + len(content).to_bytes(2, "big") + content


def pem(label: bytes, content: bytes) -> bytes:
    return b"-----BEGIN %s-----\n%s-----END %s-----\n" % (label, base64.encodebytes(content), label)


def within_pem(text: bytes) -> bytes:
    return base64.b64decode(b"".join(text.splitlines()[1:-1]))


def certificate(key: bytes, period: tuple[str, str] = FOR_EVER) -> bytes:
    """From midnight to midnight. It has no names and no signature, so only its key can tell it from another."""
    times = b"".join(b"\x18\x0f%s000000Z" % day.replace("-", "").encode() for day in period)
    fields = b"\x02\x01\x01" + 2 * sequence(b"") + sequence(times) + sequence(b"") + within_pem(key)
    return pem(b"CERTIFICATE", sequence(sequence(fields) + sequence(b"") + b"\x03\x01\x00"))


def forms_of(key: bytes) -> list[bytes]:
    """Each way to name the key in a list that restricts, where a certificate counts whatever its dates."""
    der = within_pem(key)
    key_id = hashlib.sha256(der).hexdigest().encode()
    forms = [key, key.replace(b"\n", b""), key_id + b"\n", key_id + b"  # from C:\\new\n"]
    forms += [certificate(key), certificate(key, ("1990-01-01", "1991-01-01"))]
    if size := JWK_SIZES.get(len(der)):
        jwk = {"kty": "AKP", "alg": "ML-DSA-44", "pub": base64.urlsafe_b64encode(der[-size:]).decode().rstrip("=")}
        forms += [json.dumps(jwk).encode(), json.dumps({"keys": [jwk]}, indent=1).encode() + b"\n"]
    if size := SSH_SIZES.get(len(der)):
        for name in (b"ssh-mldsa44-ed25519", b"ssh-mldsa44-ed25519@openssh.com"):
            blob = b"".join(len(part).to_bytes(4, "big") + part for part in (name, der[-size:]))
            forms.append(b"%s %s me@home\n" % (name, base64.b64encode(blob)))
    return forms
