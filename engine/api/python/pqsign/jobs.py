"""Whole jobs, as the command does them. pqsign(1) explains each option."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable
from typing import Any

from . import _core
from .engines import engine
from .errors import Error, error_for
from .keys import Path, PrivateKey, PublicKey
from .outcomes import Outcome, outcome_of
from .requests import Key, request_for

_LEFT_OUT: Iterable[Path] = iter(())  # empty, and unlike () no caller's


def run(
    job: str,
    /,
    *operands: Path | PublicKey,
    device: str = "auto",
    threads: int = 0,
    stop: threading.Event | None = None,
    **options: object,
) -> Outcome:
    """Does one of pqsign.JOBS, and raises Error unless the command would exit with 0. Setting `stop` is like Ctrl-C."""
    devices = engine(device, threads)
    if options.keys() & {"streams", "batch_size"}:  # the job then opens devices of its own
        options |= {"device": device} | ({"threads": threads} if threads else {})
    if stop is not None and not hasattr(stop, "is_set"):
        raise TypeError(f"stop must be a threading.Event, and not a {type(stop).__name__}")
    keys: list[Key] = []

    def should_stop() -> bool:
        return (stop is not None and stop.is_set()) or any(key._handle.is_closed for key in keys)

    try:
        if should_stop():
            raise Error("interrupted", "interrupted", hint="`stop` was set before the job began")
        with request_for(job, operands, options, keys) as request:
            code, message, hint, handle = _core.run(devices, request, should_stop)
    except Error as error:
        error.outcome = Outcome(0, 0, ())
        raise

    outcome = outcome_of(handle)
    if code != 0:
        raise error_for(code, message, hint, outcome)
    return outcome


def sign_files(
    keys: Path | PrivateKey | Iterable[Path | PrivateKey],
    files: Path | Iterable[Path] = (),
    **options: Any,  # noqa: ANN401
) -> Outcome:
    """The job "sign", with its keys first. Raises Error unless every item was signed."""
    return run("sign", *_each(files), key=keys, **_less_empty_context(options))


def verify_files(
    keys: Path | PublicKey | Iterable[Path | PublicKey],
    files: Path | Iterable[Path] = _LEFT_OUT,
    **options: Any,  # noqa: ANN401
) -> Outcome:
    """The job "verify", with its keys first. A mismatch raises InvalidSignature, and any other failure Error."""
    names = list(_each(files))
    if not names and files is not _LEFT_OUT and options.get("tree") is None:  # a bundle would stand for all it lists
        raise Error(
            "files is empty", "incomplete", Outcome(0, 0, ()), "to verify all that a bundle lists, leave it out"
        )
    return run("verify", *names, public_key=keys, **_less_empty_context(options))


def _each(files: Path | Iterable[Path]) -> Iterable[Path]:
    return [files] if isinstance(files, str | bytes | os.PathLike) else files


def _less_empty_context(options: dict[str, Any]) -> dict[str, Any]:
    """As in a batch, the empty context is none at all."""
    return {name: value for name, value in options.items() if name != "context" or value not in ("", b"")}
