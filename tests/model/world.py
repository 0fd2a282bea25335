"""The folder in which a draw happens, and the record of what each signature in it really says."""

import base64
import hashlib
import os
import shutil
import stat
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

KEYS = ("a", "b", "stranger")


@dataclass(frozen=True)
class Claim:
    """What a signature says: that this key signed these bytes."""

    key: str
    message: bytes


class Stock:
    """What is made once for all the draws: the keys of each algorithm, and an older output of each kind."""

    def __init__(self, pqsign, folder, envelopes):
        self.pqsign = pqsign
        self.key_files = {}  # by algorithm, then by file name
        self.older = {}  # by kind
        for envelope in envelopes:
            for algorithm in envelope.algorithms:
                if algorithm not in self.key_files:
                    self.make_keys(folder / algorithm, algorithm, envelopes)
        for envelope in envelopes:
            self.make_older(folder / envelope.algorithms[0], envelope)

    def run(self, folder, *words):
        subprocess.run([self.pqsign, *words, "-q", "--device=cpu"], cwd=folder, check=True)

    def make_keys(self, folder, algorithm, envelopes):
        folder.mkdir()
        is_openpgp = algorithm == "openpgp"
        words = ("--format=openpgp", "--user-id=someone") if is_openpgp else ("--alg", algorithm)
        for key in (*KEYS, "unused"):
            self.run(folder, "keygen", *words, "-o", key)
        for envelope in [] if is_openpgp else envelopes:
            envelope.stock_up(folder)
        self.key_files[algorithm] = {path.name: path.read_bytes() for path in folder.iterdir()}

    def make_older(self, folder, envelope):
        (folder / "old").write_bytes(b'{"message":"old"}\n')
        examples = dict.fromkeys(("report", "report.md"), ("old", "--report"))
        for kind, words in (examples | {envelope.kind or envelope.signature_kind: envelope.example}).items():
            if words and kind not in self.older:
                self.run(folder, "sign", "-k", "unused.key", *words, kind)
                self.older[kind] = (folder / kind).read_bytes()


class World:
    """
    keys/      the key pairs          tree/     what is signed        link -> tree
    outside/   where links may lead   out/      outputs and lists
    """

    def __init__(self, stock, top, algorithm):
        self.stock = stock
        self.key_files = stock.key_files[algorithm]
        self.top = top
        self.keys, self.tree, self.outside, self.out = (top / name for name in ("keys", "tree", "outside", "out"))
        self.claims = {}  # by signature
        self.kinds = {content: kind for kind, content in stock.older.items()}  # of what pqsign has written
        for folder in (self.keys, self.tree, self.outside, self.out):
            folder.mkdir(parents=True)
        (top / "link").symlink_to("tree")
        for name, content in self.key_files.items():
            (self.keys / name).write_bytes(content)

    def key_id(self, key):
        der = base64.b64decode(b"".join(self.key_files[f"{key}.pub"].splitlines()[1:-1]))
        return hashlib.sha256(der).hexdigest()

    def snapshot(self):
        """Everything about each name that no bystander may see change."""
        found = {}
        for folder, folders, files in os.walk(self.top):
            for name in folders + files:
                path = Path(folder, name)
                status = path.lstat()
                if stat.S_ISREG(status.st_mode):
                    found[path] = (status.st_ino, status.st_mode, path.read_bytes())
                else:
                    found[path] = (status.st_ino, status.st_mode, None)
        return found

    def run(self, words, cwd, environment):
        # Like a shell, this leaves the working directory's own link in $PWD.
        return subprocess.run(
            [self.stock.pqsign, *words],
            cwd=cwd,
            env=os.environ | environment | {"PWD": str(cwd)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=300,
            check=False,
        )


def today():
    return time.strftime("%F", time.gmtime())


def read(path):
    """The content of a regular file, or None."""
    return path.read_bytes() if path is not None and path.is_file() else None


def remove(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def put(path, content):
    """Puts bytes, or a link to a Path, in the place of whatever is there."""
    remove(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Path):
        path.symlink_to(os.path.relpath(content, path.parent))
    else:
        path.write_bytes(content)


def real(path):
    return Path(os.path.realpath(path))


def entry(path):
    """The one spelling of a name in a directory. Unlike real(), it tells a link from what the link leads to."""
    return real(path.parent) / path.name
