"""How a job is given its keys. To add a way, derive a class from KeyFiles, and name it in SIGNING or VERIFYING."""

import os
from pathlib import Path

from world import KEYS, put


class KeyFiles:
    usable = True  # if not, the job must be refused
    words = ()  # further options

    def __init__(self, rng, world, job):
        self.files = [world.keys / (key + (".key" if job.signing else ".pub")) for key in job.keys]  # the job's inputs
        self.values = [os.path.relpath(path, job.cwd) for path in self.files]  # of -k or -p
        self.environment = {}


class Misspelt(KeyFiles):
    usable = False

    def __init__(self, rng, world, job):
        super().__init__(rng, world, job)
        self.values[-1] += "s"
        self.files.pop()


class Variables(KeyFiles):
    def __init__(self, rng, world, job):
        super().__init__(rng, world, job)
        self.environment = {f"KEY{number}": path.read_text() for number, path in enumerate(self.files)}
        self.values = [f"env:{name}" for name in self.environment]
        self.files = []


class Helpers(KeyFiles):
    def __init__(self, rng, world, job):
        folders = (Path(__file__).resolve().parent.parent / "support/key_helpers", Path(world.stock.pqsign).parent)
        self.environment = {"PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]])}
        options = f"accepts={rng.choice(['mu+message', 'message'])},max_in_flight={rng.choice([1, 8])}"
        self.values = [f"test:{world.keys / key},{options}" for key in job.keys]
        self.files = []


class TrustFile(KeyFiles):
    """All the keys in one file, where those that are not trusted are commented out."""

    def __init__(self, rng, world, job):
        blocks = [
            self.block(rng, world.key_files[f"{key}.pub"], key in job.keys) for key in rng.sample(KEYS, len(KEYS))
        ]
        self.files = [world.keys / "trusted"]
        self.values = [os.path.relpath(self.files[0], job.cwd)]
        self.environment = {}
        put(self.files[0], b"".join(self.arrange(rng, world, blocks)))

    @staticmethod
    def block(rng, pem, trusted):
        if trusted:
            return pem
        lines = rng.choice([pem.splitlines(), [pem.replace(b"\n", b"")]])
        return b"".join(b"# " + line + b"\n" for line in lines)

    def arrange(self, rng, world, blocks):
        return blocks


class DamagedTrustFile(TrustFile):
    usable = False

    def arrange(self, rng, world, blocks):
        lines = world.key_files["unused.pub"].splitlines(keepends=True)
        del lines[rng.choice([0, 3, -1])]
        blocks.insert(rng.randrange(len(blocks) + 1), b"".join(lines))
        return blocks


class Revoking(KeyFiles):
    """Every key is trusted, and all but the job's are revoked, by their files' contents or by their ids."""

    def __init__(self, rng, world, job):
        entries = [
            rng.choice([world.key_files[f"{key}.pub"], f"{world.key_id(key)}\n".encode()])
            for key in (*KEYS, "unused")
            if key not in job.keys
        ]
        revoked = world.keys / "revoked"
        put(revoked, b"".join(entries))
        self.files = [world.keys / f"{key}.pub" for key in KEYS]
        self.values = [os.path.relpath(path, job.cwd) for path in self.files]
        self.files.append(revoked)
        self.words = ("--revoked", os.path.relpath(revoked, job.cwd))
        self.environment = {}


# With the weight of each.
SIGNING = {KeyFiles: 30, Variables: 5, Misspelt: 1, Helpers: 1}
VERIFYING = {KeyFiles: 60, Variables: 5, Misspelt: 1, TrustFile: 12, DamagedTrustFile: 2, Revoking: 12}


def draw_keyring(rng, world, job):
    ways = SIGNING if job.signing else VERIFYING
    return rng.choices(list(ways), list(ways.values()))[0](rng, world, job)
