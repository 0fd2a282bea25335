"""
Signs drawn requests, which ask for much else besides, and reads with cryptography what `pqsign cert issue` gives them.
Usage: request_draws.py PROFILES [SEED]   beside ca.key and ca.crt, and with tests/model on the path
"""

import datetime
import ipaddress
import json
import random
import subprocess
import sys
from collections import Counter
from hashlib import sha1, shake_256
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import mldsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from profiles import allows, as_written, draw_identity, draw_profile

KEY = mldsa.MLDSA44PrivateKey.generate()
REQUESTS_FOR_A_PROFILE = 50
TAGS = {"email": 0x81, "dns": 0x82, "uri": 0x86, "ip": 0x87}
KINDS = {x509.RFC822Name: "email", x509.DNSName: "dns", x509.UniformResourceIdentifier: "uri", x509.IPAddress: "ip"}
ATTRIBUTES = {"CN": "550403", "O": "55040a", "OU": "55040b"}
USES = {"server": "1.3.6.1.5.5.7.3.1", "client": "1.3.6.1.5.5.7.3.2", "code-signing": "1.3.6.1.5.5.7.3.3"}

# cryptography would refuse to write much of this, so requests are encoded here.
TRICKS = ("two lists", "joined attributes", "other name", "wide string", "forged")


def der(tag, *parts):
    content = b"".join(parts)
    size = len(content).to_bytes(max(1, (len(content).bit_length() + 7) // 8))
    return bytes([tag]) + (size if len(content) < 0x80 else bytes([0x80 | len(size)]) + size) + content


def oid(digits):
    return der(6, bytes.fromhex(digits))


def extension(digits, value):
    return der(0x30, oid(digits), der(4, value))


GREEDY = [
    extension("551d13", der(0x30, der(1, b"\xff"))),  # to be an authority
    extension("551d0f", der(3, b"\x01\xfe")),  # every key usage
    extension("551d25", der(0x30, oid("551d2500"))),  # any purpose
    extension("551d0e", der(4, b"chosen")),
    extension("2b0601040181fd5901", der(5)),
]


def value_of(kind, name):
    return ipaddress.ip_address(name) if kind == "ip" else as_written(kind, name)


def request_for(chance, subject, names, trick):
    parts = [der(0x31, der(0x30, oid(ATTRIBUTES[kind]), der(0x0C, value.encode()))) for kind, value in subject]
    if trick == "joined attributes":
        parts[-1:] = [der(0x31, *(der(0x30, oid("550403"), der(0x0C, value)) for value in (b"d1", b"admin")))]
    if trick == "wide string":
        parts[-1:] = [der(0x31, der(0x30, oid("550403"), der(0x1E, "\u4131".encode("utf-16-be"))))]
    listed = [der(TAGS[kind], value_of(kind, name).packed if kind == "ip" else name.encode()) for kind, name in names]
    if trick == "other name":
        listed.append(der(0xA0, oid("2b060104018237140203"), der(0xA0, der(0x0C, b"admin@example.com"))))
    lists = 2 if trick == "two lists" else bool(listed)
    extensions = [extension("551d11", der(0x30, *listed))] * lists + chance.sample(GREEDY, chance.randint(1, 3))
    chance.shuffle(extensions)
    attribute = der(0x30, oid("2a864886f70d01090e"), der(0x31, der(0x30, *extensions)))
    key = KEY.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    signed = der(0x30, der(2, b"\0"), der(0x30, *parts), key, der(0xA0, attribute))
    signature = KEY.sign(signed + b"x" * (trick == "forged"))
    return der(0x30, signed, der(0x30, oid("608648016503040311")), der(3, b"\0", signature))


def check(certificate, profile, subject, names):
    assert [(each.rfc4514_attribute_name, each.value) for each in certificate.subject] == subject
    assert certificate.not_valid_after_utc - certificate.not_valid_before_utc == datetime.timedelta(days=1)
    values = {type(each.value): each.value for each in certificate.extensions}
    given = [(KINDS[type(each)], each.value) for each in values.pop(x509.SubjectAlternativeName, [])]
    assert given == [(kind, value_of(kind, name)) for kind, name in names]

    is_ca, uses = "ca" in profile["purposes"], {USES[each] for each in profile["purposes"] if each != "ca"}
    assert {each.dotted_string for each in values.pop(x509.ExtendedKeyUsage, [])} == uses
    assert values.pop(x509.BasicConstraints) == x509.BasicConstraints(is_ca, 0 if is_ca else None)
    assert values.pop(x509.KeyUsage) == x509.KeyUsage(bool(uses), *[False] * 4, is_ca, is_ca, False, False)
    raw = KEY.public_key().public_bytes_raw()
    assert values.pop(x509.SubjectKeyIdentifier).digest == (sha1(raw).digest() if is_ca else shake_256(raw).digest(20))
    assert list(values) == [x509.AuthorityKeyIdentifier]


def play(chance):
    profile = draw_profile(chance)
    Path("drawn.json").write_text(json.dumps(profile))
    tricks = [chance.choice(TRICKS) if chance.random() < 0.1 else None for _ in range(REQUESTS_FOR_A_PROFILE)]
    asked = [(*draw_identity(chance, profile), trick) for trick in tricks]
    Path("drawn.der").write_bytes(b"".join(request_for(chance, *each) for each in asked))
    Path("drawn.crt").unlink(missing_ok=True)
    words = "pqsign cert issue -k ca.key --cert ca.crt --profile drawn.json --requests drawn.der -o drawn.crt --json"
    verdicts = map(json.loads, subprocess.run(words.split(), capture_output=True, check=False).stdout.splitlines())
    issued = x509.load_pem_x509_certificates(Path("drawn.crt").read_bytes()) if Path("drawn.crt").exists() else []
    for (subject, names, trick), verdict in zip(asked, verdicts, strict=True):
        is_allowed = trick is None and allows(profile, subject, names)
        assert (verdict["status"] == "ok") == is_allowed, (profile, subject, names, trick, verdict)
        if is_allowed:
            check(issued.pop(0), profile, subject, names)
        yield verdict["status"]
    assert not issued


def main(profiles, seed="1"):
    ends = Counter(end for number in range(int(profiles)) for end in play(random.Random(f"{seed}/{number}")))
    print(dict(ends))
    assert min(ends[status] for status in ("ok", "invalid", "error")) > ends.total() // 20


main(*sys.argv[1:])
