"""Post-quantum signatures and shared secrets, in batches, on SIMD cores or a GPU.

Every call releases the GIL, and threads may share keys. See pqsign-python(3).
"""

import itertools

from . import _core
from .batches import ByteStrings, Verdicts
from .certificates import Certificates
from .errors import Error, InvalidSignature, Notice
from .jobs import run, sign_files, verify_files
from .keys import PrivateKey, PublicKey
from .outcomes import Outcome, Status, Verdict
from .requests import Option, options
from .tokens import Tokens, TokenVerdicts, verify_tokens

__all__ = [
    "ALGORITHMS",
    "JOBS",
    "ByteStrings",
    "Certificates",
    "Error",
    "InvalidSignature",
    "Notice",
    "Option",
    "Outcome",
    "PrivateKey",
    "PublicKey",
    "Status",
    "TokenVerdicts",
    "Tokens",
    "Verdict",
    "Verdicts",
    "options",
    "run",
    "sign_files",
    "verify_files",
    "verify_tokens",
]

__version__: str = _core.version()
ALGORITHMS: tuple[str, ...] = tuple(iter(map(_core.algorithm, itertools.count()).__next__, None))
JOBS: tuple[str, ...] = tuple(iter(map(_core.request_name, itertools.count()).__next__, None))
