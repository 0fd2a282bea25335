"""How a job is given its keys. To add a way, derive a class from KeyFiles, and name it in SIGNING or VERIFYING."""

import base64
import os
from pathlib import Path

from key_forms import certificate, forms_of, within_pem
from world import KEYS, put


class KeyFiles:
    usable = True  # if not, the job must be refused
    words = ()  # further options
    required = ()  # the keys that must have signed
    fixes_date = False  # it has chosen the job's --at, or that there is none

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


def restricting_list(rng, world, keys):
    """The keys in mixed forms, saved in one of the usual ways."""
    text = b"".join(rng.choice(forms_of(world.key_files[f"{key}.pub"])) for key in keys)
    saved = [text, text, text.replace(b"\n", b"\r\n"), text.decode().encode("utf-16")]
    return rng.choice([*saved, base64.b64encode(text), base64.encodebytes(text)])


def perhaps_withdraw_signer(rng, job):
    """The job's first key has mostly signed, and only a signer's loss shows whether a key was withdrawn."""
    if rng.random() < 0.5:
        job.keys = [key for key in KEYS if key != job.keys[0]]


class Revoking(KeyFiles):
    """Every key is trusted, and all but the job's are revoked."""

    listed = staticmethod(restricting_list)

    def __init__(self, rng, world, job):
        perhaps_withdraw_signer(rng, job)
        revoked = world.keys / "revoked"
        others = [key for key in (*KEYS, "unused") if key not in job.keys]
        put(revoked, self.listed(rng, world, rng.sample(others, len(others))))
        self.files = [world.keys / f"{key}.pub" for key in KEYS]
        self.values = [os.path.relpath(path, job.cwd) for path in self.files]
        self.files.append(revoked)
        self.words = ("--revoked", os.path.relpath(revoked, job.cwd))
        self.environment = {}


class RevokingOpenPgp(Revoking):
    @staticmethod
    def listed(rng, world, keys):
        armoured = [world.key_files[key + rng.choice([".pub", ".key"])] for key in keys]
        return b"".join(rng.choice([text, text.replace(b"\n", b"\r\n"), within_pem(text)]) for text in armoured)


class Requiring(KeyFiles):
    """Of a bundle, some of the job's keys are required."""

    def __init__(self, rng, world, job):
        super().__init__(rng, world, job)
        if job.envelope.kind != "bundle":
            return
        self.required = rng.sample(job.keys, rng.randint(1, len(job.keys)))
        self.files.append(world.keys / "required")
        put(self.files[-1], restricting_list(rng, world, self.required))
        self.words = ("--require-key", os.path.relpath(self.files[-1], job.cwd))


class Certified(KeyFiles):
    """Every key has a certificate in one file, and only those of the job's keys are valid at the job's time."""

    fixes_date = True

    # By the value of --at: a period that holds then, and two that do not.
    PERIODS = (
        (None, ("2002-01-01", "2997-01-01"), ("2000-01-01", "2002-01-01"), ("2997-01-01", "3000-01-01")),
        ("2001-01-01", ("2000-01-01", "2001-01-01"), ("1999-01-01", "2000-12-31"), ("2001-01-02", "3000-01-01")),
        ("2998-01-01", ("2998-01-01", "3000-01-01"), ("2000-01-01", "2997-12-31"), ("2998-01-02", "3000-01-01")),
    )

    def __init__(self, rng, world, job):
        perhaps_withdraw_signer(rng, job)
        job.date, valid, *lapsed = rng.choice(self.PERIODS)
        periods = [(key, valid) for key in job.keys]
        periods += [(key, rng.choice(lapsed)) for key in KEYS if key not in job.keys or rng.random() < 0.3]
        rng.shuffle(periods)
        self.files = [world.keys / "certified"]
        self.values = [os.path.relpath(self.files[0], job.cwd)]
        self.environment = {}
        put(self.files[0], b"".join(certificate(world.key_files[f"{key}.pub"], period) for key, period in periods))


class AllowedSigners(KeyFiles):
    """Of SSH signatures: every key has lines in OpenSSH's file, and only the job's keys have one that allows it."""

    ALLOWING = (b"ann", b"bob,a*", b'a?n namespaces="git,f*"', b'ann valid-after="20000101Z"')
    BARRING = (b"bob", b"*,!ann", b'ann namespaces="git"', b'ann valid-before="20000101Z"', b"# ann")

    def __init__(self, rng, world, job):
        self.environment = {}
        perhaps_withdraw_signer(rng, job)
        terms = [(rng.choice(self.ALLOWING), key) for key in job.keys]
        terms += [(rng.choice(self.BARRING), key) for key in KEYS]
        rng.shuffle(terms)
        self.files = [world.keys / "allowed_signers"]
        self.values = []
        self.words = ("--allowed-signers", os.path.relpath(self.files[0], job.cwd), "--principal", "ann")
        lines = [start + b" " + rng.choice(forms_of(world.key_files[f"{key}.pub"])[-2:]) for start, key in terms]
        put(self.files[0], b"".join(lines))


# With the weight of each.
SIGNING = {KeyFiles: 30, Variables: 5, Misspelt: 1, Helpers: 1}
VERIFYING = {KeyFiles: 60, Variables: 5, Misspelt: 1, TrustFile: 12, DamagedTrustFile: 2, Revoking: 20}
VERIFYING |= {Requiring: 12, Certified: 16}


def draw_keyring(rng, world, job):
    ways = SIGNING if job.signing else VERIFYING
    if not job.signing and job.envelope.signature_kind == "ssh":
        ways = ways | {AllowedSigners: 60}
    if job.envelope.signature_kind == "openpgp":
        ways = {way: ways.get(way, 0) for way in (KeyFiles, Variables, Misspelt, TrustFile, DamagedTrustFile)}
        ways[RevokingOpenPgp] = 0 if job.signing else 20
    return rng.choices(list(ways), list(ways.values()))[0](rng, world, job)
