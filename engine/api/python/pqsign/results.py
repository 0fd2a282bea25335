"""What every result of a batch has in common."""

from __future__ import annotations

import contextlib
import mmap
import sys
import types
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn, TypeVar, overload

from . import _core

if TYPE_CHECKING:
    from typing_extensions import Buffer

_Item = TypeVar("_Item")
_HUGE_PAGE = 2 << 20


class Result(Sequence[_Item]):
    """A result for each item of a batch, and so no one truth value."""

    def _at(self, index: int) -> _Item:
        raise NotImplementedError

    def _part(self, indices: range) -> Sequence[_Item]:
        return [self._at(index) for index in indices]

    @overload
    def __getitem__(self, index: int) -> _Item: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[_Item]: ...
    def __getitem__(self, index: int | slice) -> _Item | Sequence[_Item]:
        chosen = range(len(self))[index]
        return self._part(chosen) if isinstance(chosen, range) else self._at(chosen)

    def __eq__(self, other: object) -> bool:
        """Comparing with a truth value is an error, or else `verdicts != False` would always hold."""
        if isinstance(other, list | tuple | Result):
            return list(self) == list(other)
        if isinstance(other, int | float):
            self.__bool__()
        return NotImplemented

    __hash__ = None  # type: ignore[assignment]

    def __bool__(self) -> NoReturn:
        raise TypeError("a batch has a result for each item, and no one truth value: look at each, or use all()")

    def __array__(self, dtype: None = None, copy: bool | None = None) -> object:
        """Only NumPy calls it. Its own type for bytes would drop the zeros at the end of each."""
        items = list(self)
        has_bytes = any(isinstance(item, bytes) for item in items)
        return sys.modules["numpy"].array(items, dtype=object if dtype is None and has_bytes else dtype)

    def __repr__(self) -> str:
        return f"<pqsign.{type(self).__name__} of {len(self)}>"


class ArrowResult(Result[_Item]):
    """One that is an Arrow array too."""

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        raise NotImplementedError

    def __arrow_array__(self, type: object = None) -> object:
        """Only pyarrow calls it, in preference to the above, and may want another type."""
        array = sys.modules["pyarrow"].array(types.SimpleNamespace(__arrow_c_array__=self.__arrow_c_array__))
        return array if type is None else array.cast(type)


class Copied(Result[_Item]):
    """Some results, apart from their batch."""

    def __init__(self, items: list[_Item]) -> None:
        self._items = items

    def __len__(self) -> int:
        return len(self._items)

    def _at(self, index: int) -> _Item:
        return self._items[index]

    def _part(self, indices: range) -> Copied[_Item]:
        return Copied([self._items[index] for index in indices])


def memory_for(size: int, out: Buffer | None = None) -> memoryview:
    """The bytes of `out`, or else zeros that are not touched until the threads fill them, in large pages."""
    if out is not None:
        _core.check_output(out)
        view = memoryview(out)
        if view.nbytes < size:
            raise ValueError(f"the output has {view.nbytes} bytes, and needs {size}")
        return view.cast("B") if view.nbytes else memoryview(bytearray())
    if size < _HUGE_PAGE:
        return memoryview(bytearray(size))
    memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    with contextlib.suppress(OSError):  # only advice
        memory.madvise(mmap.MADV_HUGEPAGE)
    return memoryview(memory)
