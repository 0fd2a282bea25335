"""The other processes that the tests run."""

import os
import pathlib
import subprocess
import sys
import textwrap

REPOSITORY = pathlib.Path(__file__).parents[2]
BUILD = pathlib.Path(os.environ["PQSIGN"]).parent


def command(*arguments):
    return subprocess.run([os.environ["PQSIGN"], *arguments], capture_output=True, text=True, check=True).stdout


def python_line(code):
    return [sys.executable, "-B", "-c", textwrap.dedent(code)]


def python(code, before="", **variables):
    """`before` is for the shell that starts it."""
    line = ["bash", "-c", before + '\nexec "$@"', "bash", *python_line(code)]
    return subprocess.run(line, capture_output=True, text=True, timeout=300, check=False, env=os.environ | variables)


def python_with_stand_ins(code, **variables):
    """With the build of the module that has the toy format and a GPU that fails on demand."""
    return python(code, PYTHONPATH=str(BUILD / "python-with-stand-ins"), **variables)
