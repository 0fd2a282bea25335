"""How a call fails."""

from dataclasses import dataclass

# The names of pqsign.h's codes, in their order.
_KINDS = ("ok", "mismatch", "item", "incomplete", "request", "key", "input", "refused", "system", "device", "memory")


@dataclass(frozen=True)
class Outcome:
    """What a job on files did."""

    ok: int  # files that were signed, or verified
    not_checked: int  # files that ignore_missing or allow_extra excused
    failures: tuple[str, ...]  # "NAME: REASON" for each


class Error(Exception):
    """A call failed. `kind` says how, and for a job on files `outcome` says what became of each."""

    def __init__(self, message: str, kind: str = "request", outcome: Outcome | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.outcome = outcome


class InvalidSignature(Error):
    """A signature, a digest or a policy does not match."""


def error_for(code: int, message: str, outcome: Outcome | None = None) -> Exception:
    """The exception for a code of the C API."""
    kind = _KINDS[code]
    if kind == "memory":
        return MemoryError(message)
    return (InvalidSignature if kind == "mismatch" else Error)(message, kind, outcome)
