#!/usr/bin/env python3
"""
Measures `pqsign cert issue` with an ML-DSA-65 authority, ML-DSA-44 requests and the self-check, writing to /dev/null.
Nothing here passes or fails.

  certificates.py PQSIGN 20000 --peer --threads 1 --device cpu    one core, beside a loop of Python's cryptography
  certificates.py PQSIGN 3000000 --device cuda                    a GPU; the requests take 16 GB in $TMPDIR
  GPU_FAULT=idle certificates.py PQSIGN_FAULTY_GPU 200000 --device cuda    the host's share of that, without a GPU

Other options go to the command. Past 100,000, the same requests come again, which spares the command no work.
"""

import argparse
import datetime
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

MOST_KEYS = 100_000
ROUNDS = 3
PEER_REQUESTS = 2000
PROFILE = {"expires": "90d", "purposes": ["client"], "subject": "CN=*", "names": ["dns:*.example.com"]}


def prepare(pqsign, count):
    def run(words):
        subprocess.run([pqsign, *words.split(), "-q", "--device=cpu"], check=True)

    keys = min(count, MOST_KEYS)
    run("keygen -o ca --alg ml-dsa-65")
    run("cert create -k ca.key --subject CN=Root --ca --expires 520w -o ca.crt")
    run(f"keygen -o devices --alg ml-dsa-44 --count {keys}")
    run("cert request -k devices.key --subject CN=d{n} --name dns:d{n}.example.com -o some.csr")
    Path("profile.json").write_text(json.dumps(PROFILE))
    with open("all.csr", "wb") as joined:
        subprocess.run(["cat", *["some.csr"] * (count // keys)], stdout=joined, check=True)
    return count // keys * keys


def ours(pqsign, count, tuning):
    """Gives the rate by CPU time."""
    words = "cert issue -q -k ca.key --cert ca.crt --profile profile.json --requests all.csr -o /dev/null --report r"
    start = time.monotonic()
    _, status, usage = os.wait4(os.posix_spawn(pqsign, [pqsign, *words.split(), *tuning], os.environ), 0)
    wall, cpu = time.monotonic() - start, usage.ru_utime + usage.ru_stime
    report = json.loads(Path("r").read_text())
    if status != 0 or report["items"]["ok"] != count:
        raise SystemExit("the command failed")
    print(
        f"pqsign        {count / wall:9.0f} a second by the clock; {cpu / count * 1e6:7.2f} µs of CPU each; "
        f"{usage.ru_maxrss / 1024:5.0f} MiB; {', '.join(device['name'] for device in report['devices'])}"
    )
    return count / cpu


def theirs():
    """The same work, but that no name is held to a profile, and no signature is checked once it is made."""
    from cryptography import x509
    from cryptography.hazmat.primitives import serialization

    key = serialization.load_pem_private_key(Path("ca.key").read_bytes(), None)
    root = x509.load_pem_x509_certificate(Path("ca.crt").read_bytes())
    with open("some.csr", "rb") as file:
        blocks = [b"-----BEGIN" + block for block in file.read(6000 * PEER_REQUESTS).split(b"-----BEGIN")[1:-1]]
    now = datetime.datetime.now(datetime.UTC)
    common = [
        x509.BasicConstraints(ca=False, path_length=None),
        x509.KeyUsage(True, *[False] * 8),
        x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.CLIENT_AUTH]),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key()),
    ]
    issuer, end, start = root.subject, now + datetime.timedelta(days=90), time.process_time()
    for block in blocks:
        request = x509.load_pem_x509_csr(block)
        if not request.is_signature_valid:
            raise SystemExit("a request is not valid")
        public_key = request.public_key()
        names = request.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        builder = x509.CertificateBuilder(issuer, request.subject, public_key, x509.random_serial_number(), now, end)
        for extension in [names, *common, x509.SubjectKeyIdentifier.from_public_key(public_key)]:
            builder = builder.add_extension(extension, critical=False)
        builder.sign(key, None).public_bytes(serialization.Encoding.PEM)
    rate = len(blocks) / (time.process_time() - start)
    print(f"cryptography  {rate:9.0f} a second of CPU")
    return rate


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pqsign", type=os.path.abspath)
    parser.add_argument("count", type=int)
    parser.add_argument("--peer", action="store_true")
    options, tuning = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        count = prepare(options.pqsign, options.count)
        for _ in range(ROUNDS):
            rate = ours(options.pqsign, count, tuning)
            if options.peer:
                print(f"pqsign is {rate / theirs():.2f} times as fast, by CPU time")


main()
