"""The engines of this process. Each is opened once, so that a GPU is started once."""

import functools
import os

from . import _core


@functools.cache
def engine(device: str, threads: int = 0) -> _core.Engine:
    return _core.Engine(str.encode(device), threads)


os.register_at_fork(after_in_child=engine.cache_clear)
