"""pyHanko as a CMS peer, and asn1crypto to rewrite a signature in ways that no signer would."""

import asyncio
import sys
from pathlib import Path

from asn1crypto import cms
from pyhanko.keys import load_cert_from_pemder
from pyhanko.sign import signers
from pyhanko.sign.validation import async_validate_detached_cms
from pyhanko_certvalidator import ValidationContext


def sign(key, certificate, file):
    signer = signers.SimpleSigner.load(key, certificate)
    signed = asyncio.run(signer.async_sign_general_data(Path(file).read_bytes(), "sha512", detached=True))
    Path(file + ".p7s").write_bytes(signed.dump())


def verify(certificate, file):
    signed = cms.ContentInfo.load(Path(file + ".p7s").read_bytes(), strict=True)
    context = ValidationContext(trust_roots=[load_cert_from_pemder(certificate)])
    status = asyncio.run(async_validate_detached_cms(Path(file).read_bytes(), signed["content"], context))
    sys.exit(0 if status.intact and status.valid and status.trusted else 1)


def extract_attributes(signature, file):
    """Writes the signed attributes as FILE, and their bare signature as FILE.sig."""
    signer = cms.ContentInfo.load(Path(signature).read_bytes())["content"]["signer_infos"][0]
    Path(file).write_bytes(signer["signed_attrs"].untag().dump())
    Path(file + ".sig").write_bytes(signer["signature"].native)


def without_attributes(model, file):
    """Writes FILE.p7s like the model, but with FILE.sig as a signature on the content itself."""
    signed = cms.ContentInfo.load(Path(model).read_bytes())
    signer = signed["content"]["signer_infos"][0]
    signer["signed_attrs"] = None
    signer["signature"] = Path(file + ".sig").read_bytes()
    Path(file + ".p7s").write_bytes(signed.dump(force=True))


def add_unsigned(signature, name):
    """Gives the signer a countersignature or a time stamp, which here only have the right form."""
    signed = cms.ContentInfo.load(Path(signature).read_bytes())
    signer = signed["content"]["signer_infos"][0]
    value = signer.copy() if name == "counter_signature" else signed.copy()
    signer["unsigned_attrs"] = [{"type": name, "values": [value]}]
    Path(signature).write_bytes(signed.dump())


globals()[sys.argv[1].replace("-", "_")](*sys.argv[2:])
