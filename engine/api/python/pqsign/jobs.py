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
from .requests import request_for


def run(
    job: str,
    /,
    *operands: Path,
    device: str = "auto",
    threads: int = 0,
    stop: threading.Event | None = None,
    **options: object,
) -> Outcome:
    """Does one of pqsign.JOBS, and raises Error unless the command would exit with 0. Setting `stop` is like Ctrl-C."""
    devices = engine(device, threads)
    if options.keys() & {"streams", "batch_size"}:  # the job then opens devices of its own
        options |= {"device": device} | ({"threads": threads} if threads else {})
    try:
        with request_for(job, operands, options) as request:
            code, message, hint, handle = _core.run(devices, request, None if stop is None else stop.is_set)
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
    files: Path | Iterable[Path] = (),
    **options: Any,  # noqa: ANN401
) -> Outcome:
    """The job "verify", with its keys first. A mismatch raises InvalidSignature, and any other failure Error."""
    names = list(_each(files))
    if not names and files != () and options.get("tree") is None:  # with a bundle, that would mean all that it lists
        raise Error(
            "files is empty", "incomplete", Outcome(0, 0, ()), "to verify all that a bundle lists, leave it out"
        )
    return run("verify", *names, public_key=keys, **_less_empty_context(options))


def _each(files: Path | Iterable[Path]) -> Iterable[Path]:
    return [files] if isinstance(files, str | bytes | os.PathLike) else files


def _less_empty_context(options: dict[str, Any]) -> dict[str, Any]:
    """As in a batch, the empty context is none at all."""
    return {name: value for name, value in options.items() if name != "context" or value not in ("", b"")}
