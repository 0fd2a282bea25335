"""Batches of tokens, each of which holds its payload and its signature."""

from __future__ import annotations

import array
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from . import _core
from .batches import Batch, Verdicts, items_of
from .engines import engine
from .errors import error_for
from .outcomes import BatchOutcome, Outcome, outcome_of
from .requests import request_for
from .results import ArrowResult, Copied, memory_for

if TYPE_CHECKING:
    from typing_extensions import Buffer

    from .keys import Path, PublicKey

LAST_CODE_WITH_VERDICTS = 3  # PQSIGN_INCOMPLETE


class Tokens(ArrowResult[str]):
    """Token i lies in `buffer` from `offsets[i]` up to `offsets[i + 1]`."""

    def __init__(self, buffer: memoryview, offsets: memoryview) -> None:
        self.buffer = buffer
        self.offsets = offsets

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def _at(self, index: int) -> str:
        return str(self.buffer[self.offsets[index] : self.offsets[index + 1]], "utf-8")

    def __reduce__(self) -> tuple[type[list[str]], tuple[list[str]]]:
        return list, (list(self),)

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return _core.export_arrow("U", len(self), [None, self.offsets, self.buffer])


class Payloads(ArrowResult[bytes | None]):
    """That of each token that was accepted, and None for any other."""

    def __init__(self, handle: _core.Outcome, accepted: bytes) -> None:
        self._handle = handle
        self._accepted = accepted

    def __len__(self) -> int:
        return len(self._accepted)

    def _at(self, index: int) -> bytes | None:
        return self._handle.payload(index)

    def _part(self, indices: range) -> Copied[bytes | None]:
        return Copied([self._at(index) for index in indices])

    def __reduce__(self) -> tuple[type[Copied[bytes | None]], tuple[list[bytes | None]]]:
        return Copied, (list(self),)

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        offsets = array.array("q", [0]) * (len(self) + 1)
        joined = self._handle.joined_payloads(offsets)
        return _core.export_arrow("Z", len(self), [_core.bits_of(self._accepted), offsets, joined])


class TokenVerdicts(Verdicts):
    """Whether each token is accepted. `payloads` has what they say, and `outcome.verdicts` why any is not."""

    def __init__(self, accepted: bytearray, handle: _core.Outcome) -> None:
        self.buffer = accepted
        self.payloads = Payloads(handle, bytes(accepted))
        self.outcome: Outcome = outcome_of(handle, BatchOutcome)


def sign_tokens(
    key: _core.Key,
    payloads: Batch,
    devices: _core.Engine,
    flags: int,
    out: Buffer | None,
    options: Mapping[str, object],
) -> Tokens:
    items = items_of(payloads, "a payload")
    offsets = memory_for(8 * (len(items) + 1)).cast("q")
    with request_for("sign tokens", (), options) as request:
        _core.measure_tokens(devices, key, request, items, offsets)
        size = offsets[-1]
        buffer = memory_for(size, out)
        _core.sign_tokens(devices, key, request, items, flags, offsets, buffer[:size])
    return Tokens(buffer, offsets.toreadonly())


def verify_tokens(
    keys: Path | PublicKey | Iterable[Path | PublicKey],
    tokens: Iterable[str] | Batch,
    device: str = "auto",
    *,
    threads: int = 0,
    **options: object,
) -> TokenVerdicts:
    """Says of each token whether `pqsign verify` would accept it, under these keys and with these options."""
    items = items_of(tokens, "a token", may_be_text=True)
    accepted = bytearray(len(items))
    with request_for("verify tokens", (), dict(public_key=keys, **options)) as request:
        code, message, hint, handle = _core.verify_tokens(engine(device, threads), request, items, accepted)
    if code > LAST_CODE_WITH_VERDICTS:
        raise error_for(code, message, hint)
    return TokenVerdicts(accepted, handle)
