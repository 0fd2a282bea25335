"""The engines of this process. Each is opened once, so that a GPU is started once."""

import functools
import operator
import os

from . import _core


def engine(device: str, threads: int = 0) -> _core.Engine:
    if not isinstance(device, str):
        raise TypeError(f'device must be a str such as "auto", "cpu" or "cuda", and not a {type(device).__name__}')
    if operator.index(threads) < 0:
        raise TypeError("threads must be a count, or 0 for every core")
    return _opened(device, threads)


@functools.cache
def _opened(device: str, threads: int) -> _core.Engine:
    return _core.Engine(device.encode(), threads)


os.register_at_fork(after_in_child=_opened.cache_clear)
