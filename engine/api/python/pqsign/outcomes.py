"""What a job says of each item."""

from __future__ import annotations

import enum
import json
import numbers
import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from . import _core
from .results import Copied, Result


def _equals_truth(judged: object, other: object) -> bool:
    """Each of these equals its own truth value, or else `verdict != False` would always hold."""
    if type(other).__name__ in ("bool", "bool_"):  # NumPy's too
        return bool(judged) == bool(other)
    if isinstance(other, numbers.Number):
        raise TypeError(f"a {type(judged).__name__} is no number: use it as a truth value")
    return False


class Status(enum.Enum):
    """As pqsign.h numbers them. Only OK is true."""

    INVALID = 0
    OK = 1
    MISSING = 2
    EXTRA = 3
    ERROR = 4

    def __bool__(self) -> bool:
        return self is Status.OK

    def __eq__(self, other: object) -> bool:
        return self is other or _equals_truth(self, other)

    def __hash__(self) -> int:
        return hash(self.name)


@dataclass(frozen=True)
class Verdict:
    """What the command's --json says of an item. It is true only if its status is OK."""

    status: Status
    path: str | None
    line: int | None
    last_line: int | None  # if it is about all the lines from `line` to this one
    id: object  # a record's own
    reason: str | None
    hint: str | None
    key_id: str | None

    def __bool__(self) -> bool:
        return bool(self.status)

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other) if isinstance(other, Verdict) else _equals_truth(self, other)

    def __hash__(self) -> int:
        return hash((self.status, self.path, self.line))


class _JobVerdicts(Result[Verdict]):
    def __init__(self, handle: _core.Outcome, indices: range) -> None:
        self._handle = handle
        self._indices = indices

    def __len__(self) -> int:
        return len(self._indices)

    def _at(self, index: int) -> Verdict:
        status, path, line, last_line, id, reason, hint, key_id = self._handle.verdict(self._indices[index])
        return Verdict(
            status=Status(status),
            path=os.fsdecode(path) or None,
            line=line or None,
            last_line=last_line or None,
            id=json.loads(id) if id else None,
            reason=reason or None,
            hint=hint or None,
            key_id=key_id or None,
        )

    def _part(self, indices: range) -> _JobVerdicts:
        first, step = self._indices.start, self._indices.step
        return _JobVerdicts(
            self._handle, range(first + indices.start * step, first + indices.stop * step, indices.step * step)
        )

    def __reduce__(self) -> tuple[type[Copied[Verdict]], tuple[list[Verdict]]]:
        return Copied, (list(self),)


@dataclass(frozen=True)
class Outcome:
    """What a job did."""

    ok: int  # items that were done
    not_checked: int  # items that ignore_missing or allow_extra excused
    failures: tuple[str, ...]  # "NAME: REASON" for each
    remarks: tuple[str, ...] = field(default=(), compare=False)  # what else the command's summary would say
    verdicts: Sequence[Verdict] = field(default=(), compare=False, repr=False)
    text: str = field(default="", compare=False, repr=False)  # what a job such as "pubkey" has found


class BatchOutcome(Outcome):
    """A batch raises nothing for an item that fails, so this is true only if there are items, and none has failed."""

    def __bool__(self) -> bool:
        return 0 < self.ok == len(self.verdicts)

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) if isinstance(other, Outcome) else _equals_truth(self, other)

    __hash__ = Outcome.__hash__


def outcome_of(handle: _core.Outcome, kind: type[Outcome] = Outcome) -> Outcome:
    verdicts = _JobVerdicts(handle, range(handle.verdicts))
    return kind(handle.ok, handle.not_checked, tuple(handle.failures), tuple(handle.remarks), verdicts, handle.text)
