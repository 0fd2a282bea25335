"""
Draws chains with faulty members, and holds `pqsign cert verify` to `openssl verify`.
Usage: chain_draws.py OPENSSL COUNT [SEED]   in an empty directory
"""

import datetime
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, mldsa, rsa
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509 import ExtendedKeyUsageOID as Use

NOW = datetime.datetime(2030, 6, 1, tzinfo=datetime.UTC)
DAY = datetime.timedelta(days=1)
POST_QUANTUM = [mldsa.MLDSA44PrivateKey.generate() for _ in range(4)]
STRANGER = mldsa.MLDSA44PrivateKey.generate()
CLASSICAL = [ec.generate_private_key(ec.SECP256R1()) for _ in range(4)]
WEAK = rsa.generate_private_key(65537, 1024)

OF_ANY = (
    "expired",
    "early",
    "revoked",
    "misnamed",
    "forged",
    "unknown extension",
    "other purpose",
    "classical",
    "weak",
)
OF_AN_ISSUER = (
    *("over-long", "no authority", "unconstrained", "signs no certificates", "excludes the name", "permits the name"),
    *("absent", "no list", "stale list", "forged list", "signs no lists"),
)
FAULTS = OF_ANY + OF_AN_ISSUER

# Where OpenSSL accepts, we may refuse only in these words, and only a chain with that fault.
STRICTER = {
    "has a classical key": ("classical", "weak"),
    "too weak": ("weak",),
    "'CN=level 0': certificate revoked": ("revoked",),  # OpenSSL 4 passes over a root that lists itself
}


def name_of(text):
    return x509.Name.from_rfc4514_string(f"CN={text}")


def signed(builder, key):
    is_post_quantum = isinstance(key, mldsa.MLDSA44PrivateKey)
    return builder.sign(key, None if is_post_quantum else hashes.SHA256()).public_bytes(Encoding.PEM)


class Member:
    def __init__(self, level, is_leaf, faults, above):
        self.level, self.is_leaf, self.faults, self.issuer = level, is_leaf, faults, above or self
        self.name = name_of(f"level {level}")
        self.key = WEAK if "weak" in faults else (CLASSICAL if "classical" in faults else POST_QUANTUM)[level]

    def extensions(self):
        has = self.faults.__contains__
        if not has("unconstrained"):
            is_ca = not self.is_leaf and not has("no authority")
            yield x509.BasicConstraints(is_ca, 0 if is_ca and has("over-long") else None)
        signs = [not self.is_leaf and not has(f"signs no {what}") for what in ("certificates", "lists")]
        yield x509.KeyUsage(True, False, False, False, False, *signs, False, False)
        if self.is_leaf or has("other purpose"):
            yield x509.ExtendedKeyUsage([Use.EMAIL_PROTECTION] if has("other purpose") else [Use.CLIENT_AUTH])
        if self.is_leaf:
            yield x509.SubjectAlternativeName([x509.DNSName("leaf.example.com")])
        if has("excludes the name") or has("permits the name"):
            domain = "example.org" if has("excludes the name") else "example.com"
            yield x509.NameConstraints([x509.DNSName(domain)], None)
        if has("unknown extension"):
            yield x509.UnrecognizedExtension(x509.ObjectIdentifier("1.3.6.1.4.1.32473.1"), b"\x05\x00")

    def certificate(self):
        start = NOW + (DAY if "early" in self.faults else -9 * DAY)
        end = NOW + (-DAY if self.faults & {"expired", "early"} == {"expired"} else 9 * DAY)
        issuer = name_of("nobody") if "misnamed" in self.faults and self.level > 0 else self.issuer.name
        builder = x509.CertificateBuilder(issuer, self.name, self.key.public_key(), 100 + self.level, start, end)
        for extension in self.extensions():
            builder = builder.add_extension(extension, critical=True)
        return signed(builder, STRANGER if "forged" in self.faults else self.issuer.key)

    def revocation_list(self, members):
        end = NOW + (-DAY if "stale list" in self.faults else DAY)
        builder = x509.CertificateRevocationListBuilder(self.name, NOW - 2 * DAY, end)
        revoked = [100 + each.level for each in members if each.issuer is self and "revoked" in each.faults]
        for serial in [7, *revoked]:
            builder = builder.add_revoked_certificate(x509.RevokedCertificateBuilder(serial, NOW - 2 * DAY).build())
        return signed(builder, STRANGER if "forged list" in self.faults else self.key)


def draw_members(chance, number):
    """Each fault has its turn, and a third of the chains have none of their own."""
    length = chance.randint(2, 4)
    faults = [set() for _ in range(length)]
    drawn = [FAULTS[number % len(FAULTS)]] * (number % 3 != 0) + chance.sample(FAULTS, chance.random() < 0.2)
    for fault in drawn:
        faults[chance.randrange(length - (fault in OF_AN_ISSUER))].add(fault)
    if chance.random() < 0.1:
        faults[-1].add("classical")
    members = []
    for level in range(length):
        members.append(Member(level, level == length - 1, faults[level], members[-1] if members else None))
    return members


def write(name, blocks):
    Path(name).write_bytes(b"".join(blocks))
    return bool(blocks)


def run(words):
    return subprocess.run([*words, "leaf"], capture_output=True, text=True, check=False)


def play(openssl, chance, number):
    members = draw_members(chance, number)
    write("root", [members[0].certificate()])
    write("leaf", [members[-1].certificate()])
    ours = ["pqsign", "cert", "verify", "--ca=root", f"--at={NOW.isoformat()}"]
    theirs = [openssl, "verify", "-trusted", "root", "-check_ss_sig", "-attime", str(int(NOW.timestamp()))]
    if write("between", [each.certificate() for each in members[1:-1] if "absent" not in each.faults]):
        ours += ["--intermediates=between"]
        theirs += ["-untrusted", "between"]
    lists = [each.revocation_list(members) for each in members[:-1] if "no list" not in each.faults]
    if chance.random() < 0.8 and write("lists", lists):
        ours += ["--crl=lists"]
        theirs += ["-crl_check_all", "-CRLfile", "lists"]
    if purpose := chance.choice([None, "client", "client", "client", "client", "server"]):
        ours += [f"--purpose={purpose}"]
        theirs += ["-purpose", f"ssl{purpose}"]

    our, their = run(ours), run(theirs)
    story = f"draw {number}: {[each.faults for each in members]}\n{ours}\n{our.stdout}{our.stderr}{their.stderr}"
    assert our.returncode in (0, 1), story
    if (our.returncode == 0) == (their.returncode == 0):
        return "both accept" if our.returncode == 0 else "both refuse"
    faults = set().union(*(each.faults for each in members))
    assert any(words in our.stdout and faults.intersection(causes) for words, causes in STRICTER.items()), story
    return "stricter"


def main(openssl, count, seed="1"):
    ends = Counter(play(openssl, random.Random(f"{seed}/{number}"), number) for number in range(int(count)))
    print(dict(ends))
    assert ends["stricter"] > 0
    assert min(ends["both accept"], ends["both refuse"]) > int(count) // 5


main(*sys.argv[1:])
