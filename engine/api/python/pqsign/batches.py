"""What goes into a batch, and what comes out."""

from __future__ import annotations

import contextlib
import mmap
import struct
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NoReturn, TypeVar, overload

from . import _core

if TYPE_CHECKING:
    from typing_extensions import Buffer

_Item = TypeVar("_Item")
_HUGE_PAGE = 2 << 20


class _Result(Sequence[_Item]):
    """A result for each item of a batch, and so no one truth value."""

    def _at(self, index: int) -> _Item:
        raise NotImplementedError

    @overload
    def __getitem__(self, index: int) -> _Item: ...
    @overload
    def __getitem__(self, index: slice) -> list[_Item]: ...
    def __getitem__(self, index: int | slice) -> _Item | list[_Item]:
        chosen = range(len(self))[index]
        return [self._at(each) for each in chosen] if isinstance(chosen, range) else self._at(chosen)

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, list | tuple | _Result) else NotImplemented

    __hash__ = None  # type: ignore[assignment]

    def __bool__(self) -> NoReturn:
        raise TypeError("a batch has a result for each item, and no one truth value: look at each, or use all()")

    def __repr__(self) -> str:
        return f"<pqsign.{type(self).__name__} of {len(self)}>"


class Verdicts(_Result[bool]):
    """Whether each signature is valid. `buffer` has a byte for each, 1 or 0."""

    def __init__(self, count: int) -> None:
        self.buffer = bytearray(count)

    def __len__(self) -> int:
        return len(self.buffer)

    def _at(self, index: int) -> bool:
        return self.buffer[index] != 0

    def all(self) -> bool:
        """Whether there is a signature, and every one is valid. It is much quicker than the built-in all()."""
        return len(self.buffer) > 0 and 0 not in self.buffer


class ByteStrings(_Result[bytes]):
    """Signatures, ciphertexts or secrets. Item i is the first `sizes[i]` bytes at `i * width` in `buffer`."""

    def __init__(self, count: int, width: int, buffer: Buffer | None = None) -> None:
        self.width = width
        self.buffer = memoryview(_allocate(count * width) if buffer is None else buffer).cast("B")
        self.sizes = memoryview(bytearray(struct.pack("L", width)) * count).cast("L")  # size_t

    def __len__(self) -> int:
        return len(self.sizes)

    def _at(self, index: int) -> bytes:
        return bytes(self.buffer[index * self.width : index * self.width + self.sizes[index]])

    def __reduce__(self) -> tuple[type[list[bytes]], tuple[list[bytes]]]:
        return list, (list(self),)


def _allocate(size: int) -> Buffer:
    """Zeros that are not touched until the threads fill them, in pages large enough to fault in quickly."""
    if size < _HUGE_PAGE:
        return bytearray(size)
    memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    with contextlib.suppress(OSError):  # only advice
        memory.madvise(mmap.MADV_HUGEPAGE)
    return memory


def items_of(batch: Iterable[Buffer] | Buffer) -> _core.Items:
    """Points to each item, and copies none."""
    if isinstance(batch, ByteStrings):
        return _core.Items(batch.buffer, len(batch), batch.sizes)
    if isinstance(batch, str):
        raise TypeError("a batch is a sequence of bytes, and not a str")
    try:
        rows = memoryview(batch)  # type: ignore[arg-type]
    except TypeError:
        return _core.Items(tuple(batch))  # type: ignore[arg-type]
    if rows.ndim != 2 or rows.itemsize != 1 or not rows.c_contiguous:
        raise TypeError(
            "a batch is a sequence of bytes, or a contiguous two-dimensional buffer with a row of bytes for each item"
        )
    return _core.Items(rows, len(rows), None)
