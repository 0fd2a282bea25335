"""Gives Python's values to a request's options, by what the library says of each. No option is named here."""

from __future__ import annotations

import contextlib
import datetime
import difflib
import functools
import numbers
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from . import _core
from .errors import Error

_NO_PATH = re.compile(rb"env:|fd:|-\Z")  # what the library would not take for a file's name


@dataclass(frozen=True)
class Option:
    """An option of a job, as the command's help describes it."""

    name: str
    value: str  # such as "FILE", "N" or "KEY=VALUE"; empty for a flag
    description: str
    is_operand: bool
    is_repeatable: bool


class Key:
    """What an option takes in place of a key's file."""

    _handle: _core.Key


@functools.cache
def options(job: str) -> tuple[Option, ...]:
    """The options of one of pqsign.JOBS, or of "sign tokens", "verify tokens" or "issue certificates"."""
    return tuple(Option(*each) for each in _core.Request(str.encode(job)).options())


@contextlib.contextmanager
def request_for(
    job: str, operands: Sequence[object], values: Mapping[str, object], keys: list[Key] | None = None
) -> Iterator[_core.Request]:
    """It adds to `keys` those that it is given. At the end, it wipes its copies of them and of passphrases."""
    named = {option.name: option for option in options(job) if not option.is_operand}
    request = _core.Request(job.encode())

    def give(option: Option, value: object) -> None:
        _give(request, option, value)
        if keys is not None and isinstance(value, Key):
            keys.append(value)

    try:
        for option, operand in _with_options(job, operands):
            give(option, operand)
        for name, value in values.items():
            if name not in named:
                meant = "".join(f"; did you mean {each}?" for each in difflib.get_close_matches(name, named, 1))
                raise TypeError(f"{job} has no option {name[:24]}{meant}")
            for each in _values_of(named[name], value):
                give(named[name], each)
        yield request
    finally:
        request.close()


def flag(name: str, value: object) -> bool:
    """A text is refused, since "no" would be true."""
    if not isinstance(value, numbers.Integral) and type(value).__name__ not in ("bool", "bool_"):
        raise TypeError(f"{name} must be True or False, and not a {type(value).__name__}")
    return bool(value)


def secret_bytes(text: str) -> bytes:
    """A text from os.environ gives the variable's own bytes. Python's error for any other would hold the text."""
    with contextlib.suppress(UnicodeEncodeError):
        return text.encode(errors="surrogateescape")
    raise ValueError("the text has a lone surrogate, and so no UTF-8")


def _with_options(job: str, operands: Sequence[object]) -> Iterator[tuple[Option, object]]:
    left = list(operands)
    for option in options(job):
        if option.is_operand:
            count = len(left) if option.is_repeatable else 1
            yield from ((option, operand) for operand in left[:count])
            del left[:count]
    if left:
        raise TypeError(f"{job} was given too many operands: name its options, as keywords")


def _values_of(option: Option, value: object) -> Iterable[object]:
    """None leaves an option out, unless it is a number, where it might have been meant as no limit."""
    if value is None and option.value != "N":
        return ()
    if isinstance(value, Mapping):
        if "=" not in option.value:
            raise TypeError(f"{option.name} takes no mapping")
        return [_pair(option, *pair) for pair in value.items()]
    if option.is_repeatable and isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return _members_of(option, value)
    return (value,)


def _members_of(option: Option, values: Iterable[object]) -> list[object]:
    """A glob that matched nothing, or a generator that is used up, must not lift a restriction."""
    members = list(values)
    if not members and (option.value in ("KEY", "KEYS", "CRL") or isinstance(values, Iterator)):
        raise Error(f"{option.name} is empty", hint="an option that is not needed is left out with None")
    return members


def _pair(option: Option, name: object, value: object) -> bytes:
    if not isinstance(name, str) or not isinstance(value, str):
        raise TypeError(f"the names and the values of {option.name} must be str")
    if "=" in name:
        raise ValueError(f"a name in {option.name} holds '='")
    return f"{name}={value}".encode()


def _give(request: _core.Request, option: Option, value: object) -> None:
    name = option.name.encode()
    if not option.value:
        if flag(option.name, value):
            request.give_flag(name)
    elif option.value == "FROM":
        request.give_secret(name, secret_bytes(value) if isinstance(value, str) else value)
    elif isinstance(value, Key):
        request.give_key(name, value._handle)
    else:
        request.give(name, _number(option, value) if option.value == "N" else _text(option, value))


def _number(option: Option, value: object) -> bytes:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{option.name} must be a number, and not a {type(value).__name__}")
    if not float(value) > 0:
        raise ValueError(f"{option.name} must be above 0")
    return str(value).encode()


def _text(option: Option, value: object) -> bytes:
    if isinstance(value, datetime.datetime) and value.utcoffset() is None:
        raise ValueError(f"{option.name} needs a time with its zone")
    if option.value == "WHEN" and isinstance(value, datetime.date):
        return value.isoformat().encode()
    if option.value == "WHEN" and isinstance(value, datetime.timedelta):
        if value < datetime.timedelta():
            raise ValueError(f"{option.name} takes no negative span: give the datetime")
        return f"{value // datetime.timedelta(seconds=1)}s".encode()
    if isinstance(value, str) and option.value == "TEXT":
        return value.encode()
    if isinstance(value, os.PathLike) and _NO_PATH.match(os.fsencode(value)):
        return b"./" + os.fsencode(value)  # which pathlib drops
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsencode(value)
    raise TypeError(f"{option.name} takes a {option.value}, as a str or a path, and not a {type(value).__name__}")
