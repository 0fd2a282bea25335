"""Verifies a bundle with securesystemslib, then prints it with one more signature.

Usage: dsse_peer.py BUNDLE PUBLIC_KEY KEY_ID PRIVATE_KEY
"""

import json
import sys
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from securesystemslib.dsse import Envelope
from securesystemslib.signer import CryptoSigner, SSlibKey

bundle, public_path, key_id, private_path = sys.argv[1:]
envelope = Envelope.from_dict(json.loads(Path(bundle).read_text()))
public = serialization.load_pem_public_key(Path(public_path).read_bytes())
envelope.verify([SSlibKey.from_crypto(public, keyid=key_id)], threshold=1)
private = serialization.load_pem_private_key(Path(private_path).read_bytes(), None)
envelope.sign(CryptoSigner(private))
print(json.dumps(envelope.to_dict()))
