"""Sequoia and rpm-rs, for the suites. Usage: openpgp_peer.py FUNCTION ARGUMENT..."""

import random
import sys
import time
from pathlib import Path

import pysequoia as sq
import rpm_rs

sys.path.append(str(Path(__file__).resolve().parent.parent / "support"))
import openpgp

ALGORITHMS = {
    "ml-dsa-65-ed25519": sq.SigningAlgorithm.MLDSA65_Ed25519,
    "ml-dsa-87-ed448": sq.SigningAlgorithm.MLDSA87_Ed448,
    "slh-dsa-shake-128s": sq.SigningAlgorithm.SLHDSA128s,
    "slh-dsa-shake-128f": sq.SigningAlgorithm.SLHDSA128f,
    "slh-dsa-shake-256s": sq.SigningAlgorithm.SLHDSA256s,
    "ed25519": sq.SigningAlgorithm.Ed25519,
}


def save(name, key):
    Path(f"{name}.key").write_text(str(key))
    Path(f"{name}.pub").write_text(str(key.extract_certificate()))


def keygen(name, algorithm="ml-dsa-65-ed25519"):
    save(name, sq.Tsk.generate(name, profile=sq.Profile.RFC9580, signing_algorithm=ALGORITHMS[algorithm]))


def keygen_rsa(name):
    save(name, sq.Tsk.generate(name, profile=sq.Profile.RFC4880, cipher_suite=sq.CipherSuite.RSA2k))


def revoke(name):
    certificate = sq.Cert.from_file(f"{name}.pub")
    print(certificate.revoke(sq.Tsk.from_file(f"{name}.key").certifier()))


def sign(key, path, mode="DETACHED", passphrase=None):
    signer = sq.Tsk.from_file(key).signer(passphrase)
    sys.stdout.buffer.write(sq.sign(signer, Path(path).read_bytes(), mode=getattr(sq.SignatureMode, mode)))


def verify(certificate, path, signature=None):
    """Without a signature, the file is a clear one, whose text is printed."""
    certificates = [sq.Cert.from_file(certificate)]
    detached = signature and sq.Sig.from_file(signature)
    result = sq.verify(bytes=Path(path).read_bytes(), store=lambda _: certificates, signature=detached)
    assert result.valid_sigs
    sys.stdout.buffer.write(b"" if signature else result.bytes)


def handmade(name):
    """NAME.pub binds the subkeys of NAME.1.key and NAME.2.key, and NAME.revoked revokes the second. There is also the
    first under each protection, with the passphrase sesame, and a key that has expired."""
    rng, then = random.Random(name), int(time.time()) - 1000
    primary, first, second = (openpgp.Key(rng, then + age) for age in range(3))
    start = openpgp.packet(6, primary.body) + primary.direct(then, b"\1")
    bindings = {key: primary.bind(key, then + 5) for key in (first, second)}

    def write(ending, label, packets):
        Path(f"{name}.{ending}").write_bytes(openpgp.armour(f"{label} KEY BLOCK", packets))

    def private(key, *protection):
        return key.secret_packet(7, *protection) + bindings[key].removeprefix(openpgp.packet(14, key.body))

    write("pub", "PUBLIC", start + b"".join(bindings.values()))
    write("1.key", "PRIVATE", start + private(first))
    write("2.key", "PRIVATE", start + private(first) + private(second))
    withdrawal = primary.sign(openpgp.SUBKEY_REVOCATION, primary.form + second.form, then + 9)
    write("revoked", "PUBLIC", start + bindings[second] + openpgp.packet(2, withdrawal))
    for protection in ("gcm", "cfb", "eax", "argon2"):
        write(f"{protection}.key", "PRIVATE", start + private(first, protection, b"sesame"))
    lifetime = openpgp.subpacket(openpgp.KEY_LIFETIME, 10)
    write("expired.key", "PRIVATE", primary.secret_packet() + primary.direct(then, more=lifetime))
    write("flooded", "PUBLIC", start + b"".join(openpgp.packet(13, b"%d" % each) for each in range(65)))


def package(path, form="V4", size="1000", key=None):
    builder = rpm_rs.PackageBuilder(Path(path).stem, "1.0", "MIT", "noarch", "A package")
    config = rpm_rs.BuildConfig(format=getattr(rpm_rs.RpmFormat, form), compression=rpm_rs.CompressionType.Gzip)
    builder.using_config(config)
    builder.with_file_contents(random.Random(path).randbytes(int(size)), rpm_rs.FileOptions.new("/data"))
    made = builder.build_and_sign(rpm_rs.Signer.from_file(key)) if key else builder.build()
    made.write_file(path)


def verify_package(certificate, path):
    made = rpm_rs.Package.open(path)
    made.verify_digests()
    made.verify_signature(rpm_rs.Verifier.from_file(certificate))


def signed_part(path):
    """Prints the header and the payload."""
    content = Path(path).read_bytes()
    sys.stdout.buffer.write(content[content.index(rpm_rs.Package.open(path).header_bytes()) :])


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
