"""Whole jobs on files, as `pqsign sign` and `pqsign verify` do them. pqsign(1) explains each argument."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from . import _core
from .errors import Outcome, error_for
from .keys import Path, as_bytes

if TYPE_CHECKING:
    from typing_extensions import Buffer

Paths = Path | Iterable[Path]


def sign_files(
    keys: Paths,
    files: Paths = (),
    *,
    tree: Path | None = None,
    exclude: Paths = (),
    follow_links: bool = False,
    root: Path | None = None,
    signature_dir: Path | None = None,
    signatures: Path | None = None,
    bundle: Path | None = None,
    meta: Mapping[str, str] | None = None,
    context: str | None = None,
    passphrase: str | Buffer | None = None,
    force: bool = False,
    device: str = "auto",
    threads: int = 0,
) -> Outcome:
    """Signs the files, or the tree, with the private keys in `keys`. Raises Error unless every one was signed."""
    return _run(
        _core.sign_files,
        lists={"keys": keys, "files": files, "excludes": exclude, "meta": _pairs(meta), "revoked": ()},
        paths={"tree": tree, "root": root, "signature_dir": signature_dir, "signatures": signatures, "bundle": bundle},
        texts={"context": context, "devices": device, "passphrase": passphrase},
        others={"threads": threads, "follow_links": bool(follow_links), "force": bool(force)},
    )


def verify_files(
    keys: Paths,
    files: Paths = (),
    *,
    tree: Path | None = None,
    exclude: Paths = (),
    follow_links: bool = False,
    root: Path | None = None,
    signature_dir: Path | None = None,
    signatures: Path | None = None,
    bundle: Path | None = None,
    require: Mapping[str, str] | None = None,
    threshold: int = 1,
    revoked: Paths = (),
    ignore_missing: bool = False,
    allow_extra: bool = False,
    context: str | None = None,
    device: str = "auto",
    threads: int = 0,
) -> Outcome:
    """Verifies under the public keys in `keys`. A mismatch raises InvalidSignature, and any other failure Error."""
    return _run(
        _core.verify_files,
        lists={"keys": keys, "files": files, "excludes": exclude, "meta": _pairs(require), "revoked": revoked},
        paths={"tree": tree, "root": root, "signature_dir": signature_dir, "signatures": signatures, "bundle": bundle},
        texts={"context": context, "devices": device, "passphrase": None},
        others={
            "threads": threads,
            "threshold": threshold,
            "follow_links": bool(follow_links),
            "ignore_missing": bool(ignore_missing),
            "allow_extra": bool(allow_extra),
        },
    )


def _pairs(values: Mapping[str, str] | None) -> list[bytes]:
    if any("=" in name for name in values or {}):
        raise ValueError("a name in meta or require holds '='")
    return [str.encode(name) + b"=" + str.encode(value) for name, value in (values or {}).items()]


def _encoded(paths: Paths) -> list[bytes]:
    return [os.fsencode(path) for path in ([paths] if isinstance(paths, str | bytes | os.PathLike) else paths)]


def _run(
    job: Callable[[dict[str, object]], _core.JobResult],
    lists: Mapping[str, Paths],
    paths: Mapping[str, Path | None],
    texts: Mapping[str, str | Buffer | None],
    others: Mapping[str, int],
) -> Outcome:
    fields: dict[str, object] = {
        "threshold": 1,
        "force": False,
        "ignore_missing": False,
        "allow_extra": False,
        **others,
    }
    fields |= {name: _encoded(given) for name, given in lists.items()}
    fields |= {name: None if path is None else os.fsencode(path) for name, path in paths.items()}
    fields |= {name: as_bytes(text) for name, text in texts.items()}
    code, message, ok, not_checked, failures = job(fields)
    outcome = Outcome(ok, not_checked, tuple(failures))
    if code != 0:
        raise error_for(code, message, outcome)
    return outcome
