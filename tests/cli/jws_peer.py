"""jwcrypto as a JWS peer. Payloads and tokens pass a line at a time, through the standard streams."""

import sys
from pathlib import Path

from jwcrypto import jwk, jws


def keygen(alg, name):
    key = jwk.JWK.generate(kty="AKP", alg=alg)
    Path(name + ".key").write_text(key.export_private())
    Path(name + ".pub").write_text(key.export_public())


def thumbprint(path):
    print(jwk.JWK.from_json(Path(path).read_text()).thumbprint())


def sign(path):
    key = jwk.JWK.from_json(Path(path).read_text())
    for line in sys.stdin.buffer:
        token = jws.JWS(line.removesuffix(b"\n"))
        token.allowed_algs = [key["alg"]]
        token.add_signature(key, protected={"alg": key["alg"]})
        print(token.serialize(compact=True))


def verify(path):
    key = jwk.JWK.from_json(Path(path).read_text())
    for line in sys.stdin:
        token = jws.JWS()
        token.allowed_algs = [key["alg"]]
        try:
            token.deserialize(line.strip(), key)
        except jws.InvalidJWSSignature:
            sys.exit("the signature does not match")
        sys.stdout.buffer.write(token.payload + b"\n")


{"keygen": keygen, "thumbprint": thumbprint, "sign": sign, "verify": verify}[sys.argv[1]](*sys.argv[2:])
