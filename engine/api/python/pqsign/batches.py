"""What goes into a batch, and what comes out."""

from __future__ import annotations

import array
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Protocol, TypeAlias, cast, overload

from . import _core
from .results import ArrowResult, memory_for

if TYPE_CHECKING:
    from typing_extensions import Buffer


class ArrowArray(Protocol):
    def __arrow_c_array__(self, requested_schema: None = None) -> tuple[object, object]: ...


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: None = None) -> object: ...


Batch: TypeAlias = "Iterable[Buffer] | Buffer | ArrowArray | ArrowStream"

_LARGEST_ARROW_BUFFER = 2**31 - 1  # that a view can point into


class Verdicts(ArrowResult[bool]):
    """Whether each signature is valid. `buffer` has a byte for each, 1 or 0."""

    def __init__(self, count: int) -> None:
        self.buffer = bytearray(count)

    def __len__(self) -> int:
        return len(self.buffer)

    def _at(self, index: int) -> bool:
        return self.buffer[index] != 0

    @overload
    def __getitem__(self, index: int) -> bool: ...
    @overload
    def __getitem__(self, index: slice) -> Verdicts: ...
    def __getitem__(self, index: int | slice) -> bool | Verdicts:
        if not isinstance(index, slice):
            return super().__getitem__(index)
        part = Verdicts(0)
        part.buffer = self.buffer[index]
        return part

    def all(self, axis: None = None, out: None = None) -> bool:
        """Whether there is a signature, and every one is valid. The arguments are those that numpy.all() gives."""
        if axis not in (None, 0) or out is not None:
            raise TypeError("all() takes no argument")
        return len(self.buffer) > 0 and 0 not in self.buffer

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return _core.export_arrow("b", len(self), [None, _core.bits_of(self.buffer)])


class ByteStrings(ArrowResult[bytes]):
    """Signatures, ciphertexts or secrets. Item i is the first `sizes[i]` bytes at `i * width` in `buffer`."""

    def __init__(self, count: int, width: int, buffer: Buffer | None = None) -> None:
        self.width = width
        self.buffer = memory_for(count * width, buffer)[: count * width]
        self.sizes = memoryview(array.array("L", [width]) * count)  # size_t

    def __len__(self) -> int:
        return len(self.sizes)

    def _at(self, index: int) -> bytes:
        return bytes(self.buffer[index * self.width : index * self.width + self.sizes[index]])

    def __reduce__(self) -> tuple[type[list[bytes]], tuple[list[bytes]]]:
        return list, (list(self),)

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        """An array of fixed_size_binary or, where the sizes vary, of binary_view."""
        if self.sizes.tobytes() == array.array("L", [self.width]).tobytes() * len(self):
            return _core.export_arrow(f"w:{self.width}", len(self), [None, self.buffer])
        rows = _LARGEST_ARROW_BUFFER // self.width
        parts = [self.buffer[row * self.width : (row + rows) * self.width] for row in range(0, len(self), rows)]
        views = _core.views_of(self.buffer, self.sizes, self.width, rows)
        return _core.export_arrow("vz", len(self), [None, views, *parts, array.array("q", map(len, parts))])


def items_of(batch: Iterable[str] | Batch, what: str, may_be_text: bool = False) -> _core.Items:
    """Points to each item, which an error calls `what`. It copies only those that a generator could use again."""
    if type(batch) is list or type(batch) is tuple:
        return _core.Items(tuple(batch), what, may_be_text)
    if isinstance(batch, ByteStrings):
        return _core.Items(batch.buffer, what, len(batch), batch.sizes)
    if isinstance(batch, str | Mapping | set | frozenset):
        raise TypeError(f"a batch is a sequence of bytes, and not a {type(batch).__name__}: give a list")
    if (arrow := _arrow_items(batch)) is not None:
        return arrow

    try:
        rows = memoryview(batch)  # type: ignore[arg-type]
    except (TypeError, ValueError, BufferError):
        rows = None
    if isinstance(batch, Iterable) and (rows is None or (rows.ndim, rows.format) == (1, "O")):
        return _core.Items(tuple(_lasting(batch, what)), what, may_be_text)
    if rows is None or rows.ndim != 2:
        raise TypeError("a batch is a sequence of bytes, or a two-dimensional buffer with a row of bytes for each item")
    return _core.Items(cast("Buffer", batch), what, len(rows), None)  # not `rows`, which would hide a mask


def _arrow_items(batch: object) -> _core.Items | None:
    try:
        if hasattr(batch, "__arrow_c_array__"):
            return _core.Items(*batch.__arrow_c_array__())
        if hasattr(batch, "__arrow_c_stream__"):
            return _core.Items(batch.__arrow_c_stream__())
    except ImportError:  # pandas has these only with pyarrow
        pass
    return None


def _lasting(items: Iterable[object], what: str) -> Iterator[bytes | str]:
    for item in items:
        yield item if isinstance(item, bytes | str) else _core.copy_of(item, what)
