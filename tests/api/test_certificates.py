import json
import pickle

import pqsign
import pyarrow as pa
import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import mldsa
from cryptography.hazmat.primitives.serialization import Encoding

FILES = {"cert": "ca.crt", "profile": "profile.json"}


@pytest.fixture
def root(key, project):
    pqsign.run("cert create", key=key, subject="CN=Root", ca=True, expires="52w", output="ca.crt")
    (project / "profile.json").write_text(json.dumps({"expires": "1d", "purposes": ["client"], "subject": "CN=d*"}))
    return x509.load_pem_x509_certificate((project / "ca.crt").read_bytes())


def request_of(subject, encoding=Encoding.DER):
    builder = x509.CertificateSigningRequestBuilder(x509.Name.from_rfc4514_string(subject))
    return builder.sign(mldsa.MLDSA44PrivateKey.generate(), None).public_bytes(encoding)


def test_each_request_gets_its_own_certificate_or_none(key, root):
    requests = [request_of(f"CN=d{number}") for number in range(40)]
    requests[3] = request_of("CN=d3", Encoding.PEM).decode()
    requests[5], requests[21], requests[39] = request_of("CN=other"), requests[21].replace(b"d21", b"d22", 1), b""
    certificates = key.issue_certificates(requests, threads=3, **FILES)
    refused = {5: pqsign.Status.INVALID, 21: pqsign.Status.INVALID, 39: pqsign.Status.ERROR}
    for number, (der, verdict) in enumerate(zip(certificates, certificates.outcome.verdicts, strict=True)):
        assert verdict.status == refused.get(number, pqsign.Status.OK)
        assert (der is None) == (number in refused)
        if der is not None:
            certificate = x509.load_der_x509_certificate(der)
            certificate.verify_directly_issued_by(root)
            assert certificate.subject.rfc4514_string() == f"CN=d{number}"


@pytest.mark.usefixtures("root")
def test_arrow_goes_in_and_comes_out(key):
    certificates = key.issue_certificates(pa.array([b"junk", request_of("CN=d1")]), **FILES)
    assert pa.array(certificates).to_pylist() == [None, certificates[1]]
    assert certificates[1] is not None
    assert pickle.loads(pickle.dumps(certificates)).outcome.failures == certificates.outcome.failures != ()
    assert len(key.issue_certificates([], **FILES)) == 0


@pytest.mark.usefixtures("root")
def test_an_authority_that_cannot_issue_is_an_error(key):
    with pytest.raises(pqsign.Error, match="no certificate of the key"):
        pqsign.PrivateKey.generate("ml-dsa-44").issue_certificates([request_of("CN=d1")], **FILES)
    with pytest.raises(pqsign.Error, match="profile is required"):
        key.issue_certificates([request_of("CN=d1")], cert="ca.crt")


@pytest.mark.usefixtures("root")
def test_the_jobs_verify_a_chain_in_this_process(key):
    pqsign.run("cert request", key=key, subject="CN=d1", output="d1.csr")
    pqsign.run("cert issue", key=key, requests="d1.csr", output="d1.crt", **FILES)
    assert pqsign.run("cert verify", "d1.crt", ca="ca.crt", purpose="client").ok == 1
    with pytest.raises(pqsign.InvalidSignature):
        pqsign.run("cert verify", "d1.crt", ca="ca.crt", purpose="server")
    with pytest.raises(pqsign.Error, match="crl is empty"):
        pqsign.run("cert verify", "d1.crt", ca="ca.crt", crl=[])
