"""Python's cryptography as a peer for certificates: `read` checks our files, and `write` makes its own."""

import datetime
import sys
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import mldsa
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.verification import PolicyBuilder, Store

NOW = datetime.datetime.now(datetime.UTC)
DAY = datetime.timedelta(days=1)


def our_requests():
    blocks = Path("all.csr").read_bytes().split(b"-----BEGIN")[1:]
    requests = [x509.load_pem_x509_csr(b"-----BEGIN" + block) for block in blocks]
    assert all(request.is_signature_valid for request in requests)
    return requests


def read():
    root = x509.load_pem_x509_certificate(Path("ca.crt").read_bytes())
    revoked = x509.load_pem_x509_crl(Path("ca.crl").read_bytes())
    assert revoked.is_signature_valid(root.public_key())
    verifier = PolicyBuilder().store(Store([root])).build_client_verifier()
    certificates = x509.load_pem_x509_certificates(Path("all.crt").read_bytes())
    said = []
    for request, certificate in zip(our_requests(), certificates, strict=True):
        assert (certificate.subject, certificate.public_key()) == (request.subject, request.public_key())
        [name] = verifier.verify(certificate, []).subjects
        is_good = revoked.get_revoked_certificate_by_serial_number(certificate.serial_number) is None
        said.append(f"{name.value} {'good' if is_good else 'revoked'}")
    print(", ".join(said))


def write():
    key, name = mldsa.MLDSA65PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=theirs")

    def certify(subject, public_key, extension):
        builder = x509.CertificateBuilder(name, subject, public_key, x509.random_serial_number(), NOW - DAY, NOW + DAY)
        return builder.add_extension(extension, critical=True).sign(key, None)

    root = certify(name, key.public_key(), x509.BasicConstraints(ca=True, path_length=None))
    client = x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.CLIENT_AUTH])
    leaves = [certify(request.subject, request.public_key(), client) for request in our_requests()]
    entry = x509.RevokedCertificateBuilder(leaves[1].serial_number, NOW).build()
    revoked = x509.CertificateRevocationListBuilder(name, NOW - DAY, NOW + DAY).add_revoked_certificate(entry)
    names = x509.SubjectAlternativeName([x509.DNSName("theirs.example.com")])
    request = x509.CertificateSigningRequestBuilder(name).add_extension(names, critical=False)
    made = {"-ca.crt": [root], ".crt": leaves, ".crl": [revoked.sign(key, None)], ".csr": [request.sign(key, None)]}
    for ending, objects in made.items():
        Path(f"their{ending}").write_bytes(b"".join(each.public_bytes(Encoding.PEM) for each in objects))


{"read": read, "write": write}[sys.argv[1]]()
