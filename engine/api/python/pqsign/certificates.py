"""Batches of certificates."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from . import _core
from .batches import Batch, items_of
from .errors import error_for
from .outcomes import BatchOutcome, Outcome, outcome_of
from .requests import request_for
from .results import Copied
from .tokens import LAST_CODE_WITH_VERDICTS, Payloads


class Certificates(Payloads):
    """That of each request, in DER, or None where `outcome.verdicts` says why it has none."""

    def __init__(self, handle: _core.Outcome, issued: bytes) -> None:
        super().__init__(handle, issued)
        self.outcome: Outcome = outcome_of(handle, BatchOutcome)

    def __reduce__(self) -> tuple[Any, ...]:
        return Copied, (list(self),), {"outcome": self.outcome}


def issue_certificates(
    key: _core.Key, requests: Iterable[str] | Batch, devices: _core.Engine, flags: int, options: Mapping[str, object]
) -> Certificates:
    items = items_of(requests, "a request", may_be_text=True)
    issued = bytearray(len(items))
    with request_for("issue certificates", (), options) as request:
        code, message, hint, handle = _core.issue_certificates(devices, key, request, items, flags, issued)
    if code > LAST_CODE_WITH_VERDICTS:
        raise error_for(code, message, hint)
    return Certificates(handle, bytes(issued))
