"""Post-quantum signatures and shared secrets, in batches, on SIMD cores or a GPU.

Every call releases the GIL, and threads may share keys. See pqsign-python(3).
"""

import itertools

from . import _core
from .batches import ByteStrings, Verdicts
from .errors import Error, InvalidSignature, Outcome
from .jobs import sign_files, verify_files
from .keys import PrivateKey, PublicKey

__all__ = [
    "ALGORITHMS",
    "ByteStrings",
    "Error",
    "InvalidSignature",
    "Outcome",
    "PrivateKey",
    "PublicKey",
    "Verdicts",
    "sign_files",
    "verify_files",
]

__version__: str = _core.version()
ALGORITHMS: tuple[str, ...] = tuple(iter(map(_core.algorithm, itertools.count()).__next__, None))
