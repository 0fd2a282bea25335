"""How a call fails, or warns."""

from __future__ import annotations

import sys
import warnings

from .outcomes import Outcome

# The names of pqsign.h's codes, in their order.
_KINDS = (
    *("ok", "mismatch", "item", "incomplete"),
    *("request", "key", "input", "refused", "system", "device", "memory", "interrupted"),
)


class Error(Exception):
    """A call failed. `kind` says how, `hint` what to do, and for a job `outcome` says what became of each item."""

    def __init__(self, message: str, kind: str = "request", outcome: Outcome | None = None, hint: str = "") -> None:
        super().__init__(message)
        self.kind = kind
        self.outcome = outcome
        self.hint = hint
        if hint:
            self.__notes__ = [f"hint: {hint}"]


class InvalidSignature(Error):
    """A signature, a digest or a policy does not match."""


class Notice(RuntimeWarning):
    """Something that the command would warn of, such as a GPU that has failed and is no longer used."""


def error_for(code: int, message: str, hint: str, outcome: Outcome | None = None) -> Exception:
    """The exception for a code of the C API."""
    kind = _KINDS[code]
    if kind == "memory":
        return MemoryError(message)
    return (InvalidSignature if kind == "mismatch" else Error)(message, kind, outcome, hint)


def warn(message: str, hint: str) -> None:
    """Warns at the line that called the package."""
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(f"{message}; {hint}" if hint else message, Notice, stacklevel=level)
