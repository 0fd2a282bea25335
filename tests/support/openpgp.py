"""Builds OpenPGP packets by hand, with ML-DSA-65+Ed25519, so that tests can have ones that no tool makes."""

import base64
import hashlib
import struct

from cryptography.hazmat.primitives.asymmetric import ed25519, mldsa
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

ALGORITHM = 30
BINARY, TEXT, CERTIFICATION, BINDING, BACK, DIRECT = 0x00, 0x01, 0x13, 0x18, 0x19, 0x1F
REVOCATION, SUBKEY_REVOCATION, USER_ID_REVOCATION = 0x20, 0x28, 0x30
CREATED, LIFETIME, KEY_LIFETIME, NOTATION, FLAGS, REASON, EMBEDDED, ISSUER = 2, 3, 9, 20, 27, 29, 32, 33
CRITICAL = 0x80
DIGESTS = {2: ("sha1", 16), 8: ("sha256", 16), 9: ("sha384", 24), 10: ("sha512", 32), 11: ("sha224", 16)}
DIGESTS |= {12: ("sha3_256", 16), 14: ("sha3_512", 32)}


def number(value):
    return struct.pack(">I", value)


def string(content):
    return number(len(content)) + content


def packet(tag, body):
    return bytes([0xC0 | tag, 255]) + string(body)


def subpacket(kind, content):
    return b"\xff" + string(bytes([kind]) + (number(content) if isinstance(content, int) else content))


def armour(label, packets):
    return f"-----BEGIN PGP {label}-----\n\n{base64.encodebytes(packets).decode()}-----END PGP {label}-----\n".encode()


def user_id_form(text):
    return b"\xb4" + string(text)


class Key:
    def __init__(self, rng, created):
        self.rng = rng
        self.secret = rng.randbytes(64)
        self.halves = (
            ed25519.Ed25519PrivateKey.from_private_bytes(self.secret[:32]),
            mldsa.MLDSA65PrivateKey.from_seed_bytes(self.secret[32:]),
        )
        material = b"".join(half.public_key().public_bytes_raw() for half in self.halves)
        self.created = created
        self.body = b"\6" + number(created) + bytes([ALGORITHM]) + string(material)
        self.form = b"\x9b" + string(self.body)
        self.fingerprint = hashlib.sha256(self.form).digest()

    def sign(self, kind, data, created, hashed=b"", unhashed=b"", digest=10, issuer=None):
        """The body of a signature packet."""
        name, salt_size = DIGESTS[digest]
        area = subpacket(CREATED | CRITICAL, created) + hashed + subpacket(ISSUER, b"\6" + (issuer or self).fingerprint)
        fields = bytes([6, kind, ALGORITHM, digest]) + string(area)
        salt = self.rng.randbytes(salt_size)
        signed = hashlib.new(name, salt + data + fields + b"\6\xff" + number(len(fields))).digest()
        value = b"".join(half.sign(signed) for half in self.halves)
        return fields + string(unhashed) + signed[:2] + bytes([salt_size]) + salt + value

    def direct(self, created, flags=b"\3", more=b""):
        return packet(2, self.sign(DIRECT, self.form, created, subpacket(FLAGS, flags) + more))

    def bind(self, subkey, created, more=b""):
        back = subkey.sign(BACK, self.form + subkey.form, created)
        terms = subpacket(FLAGS, b"\2") + subpacket(EMBEDDED, back) + more
        return packet(14, subkey.body) + packet(2, self.sign(BINDING, self.form + subkey.form, created, terms))

    def secret_packet(self, tag=5, protection=None, passphrase=b""):
        """`protection` is gcm or cfb; or else argon2 or eax, for which only the parameters are right."""
        if protection is None:
            return packet(tag, self.body + b"\0" + self.secret)
        salt, count = self.rng.randbytes(8), 1024
        s2k = b"\4" + self.rng.randbytes(16) + b"\1\4\x10" if protection == "argon2" else b"\3\x08" + salt + b"\0"
        stretched = hashlib.sha256(((salt + passphrase) * count)[:count]).digest()[:16]
        if protection == "cfb":
            nonce, start = self.rng.randbytes(16), bytes([7])
            data = cfb(stretched, nonce, self.secret + hashlib.sha1(self.secret).digest())
        else:
            mode = 1 if protection == "eax" else 3
            nonce, start = self.rng.randbytes(12), bytes([7, mode])
            key = HKDF(SHA256(), 16, None, bytes([0xC0 | tag, 6, 7, mode])).derive(stretched)
            data = AESGCM(key).encrypt(nonce, self.secret, bytes([0xC0 | tag]) + self.body)
        parameters = start + bytes([len(s2k)]) + s2k + nonce
        return packet(
            tag, self.body + bytes([254 if protection == "cfb" else 253, len(parameters)]) + parameters + data
        )


def cfb(key, block, plain):
    encrypt, sealed = Cipher(algorithms.AES(key), modes.ECB()).encryptor().update, b""
    for at in range(0, len(plain), 16):
        block = bytes(a ^ b for a, b in zip(plain[at : at + 16], encrypt(block), strict=False))
        sealed += block
    return sealed
