"""
A release's life: a trust file is changed and handed over, while bundles are signed, stamped, merged and verified, and
records move to other keys. The model is pqsign-trust(1), on names and years.
"""

import copy
import json
import shlex
import subprocess
from dataclasses import dataclass, field

from envelopes import Disagreement

POST_QUANTUM = ("p1", "p2", "p3", "p4")
CLASSICAL = ("e1", "e2")
PEOPLE = ("ann", "ben", "cy")
YEARS = (2018, 2020, 2022)
ALWAYS = 0  # a revocation without a date
STEPS = 14


@dataclass
class Setting:
    """What is made once for all the lives."""

    pqsign: str
    keys: object  # their folder
    authorities: dict  # by name, the folder and the address of each


def set_up(pqsign, folder, make_authority):
    keys = folder / "lives"
    keys.mkdir()
    for key in POST_QUANTUM + CLASSICAL:
        algorithm = "ed25519" if key in CLASSICAL else "ml-dsa-44"
        subprocess.run([pqsign, "keygen", "-q", "--device=cpu", "--alg", algorithm, "-o", keys / key], check=True)
    servers = {name: make_authority(keys / name) for name in ("trusted", "stranger")}
    return Setting(pqsign, keys, {name: (server.folder, server.serve()) for name, server in servers.items()})


@dataclass
class Trust:
    threshold: int
    serial: int = 1
    owners: dict = field(default_factory=dict)  # by key
    required: set = field(default_factory=set)
    revoked: dict = field(default_factory=dict)  # by key, the year

    def has_post_quantum(self, person):
        return any(self.owners.get(key) == person for key in POST_QUANTUM)

    def counts(self, key, stamps):
        if key not in self.revoked:
            return key in self.owners
        return key in self.owners and stamps.get("trusted", 9999) < self.revoked[key]

    def signers(self, signatures):
        """Those who count, if they are enough. `signatures` has, for each key, the year of each authority's stamp."""
        keys = {key for key, stamps in signatures.items() if self.counts(key, stamps)}
        keys = {key for key in keys if key in POST_QUANTUM or not self.has_post_quantum(self.owners[key])}
        people = {self.owners[key] for key in keys}
        is_safe = keys & set(POST_QUANTUM) or not any(map(self.has_post_quantum, PEOPLE))
        return people if is_safe and len(people) >= self.threshold and self.required <= people else None

    def succeeds(self, older):
        kept = all(self.revoked.get(key, 9999) <= year for key, year in older.revoked.items())
        return kept and self.serial > older.serial


class Life:
    def __init__(self, random, setting, top, log):
        self.random, self.setting, self.top, self.log = random, setting, top, log
        self.outcomes = []
        self.trust = Trust(random.choice((1, 1, 2)))
        self.signatures = {}

    def run(self, succeeds, *words):
        """A command that fails may change no file."""
        before = self.files()
        self.log.lines.append(f"$ pqsign {shlex.join(map(str, words))}")
        result = subprocess.run([self.setting.pqsign, *words], cwd=self.top, capture_output=True, check=False)
        self.log.result(result)
        if succeeds is not None and (result.returncode == 0) != bool(succeeds):
            raise Disagreement(f"the status is {result.returncode}")
        if succeeds is not None and not succeeds and self.files() != before:
            raise Disagreement("a command that failed has changed a file")
        return result

    def files(self):
        return {path: path.read_bytes() for path in self.top.iterdir()}

    def note(self, command, succeeds):
        self.outcomes.append((command, "Life", "succeeds" if succeeds else "fails"))
        return succeeds

    def key(self, name, half):
        return f"{self.setting.keys / name}.{half}"

    def some_keys(self, most):
        return self.random.sample(POST_QUANTUM + CLASSICAL, self.random.randint(1, most))

    def signing(self, keys):
        return ["sign", "--device=cpu", *(f"--key={self.key(key, 'key')}" for key in keys)]

    def play(self):
        self.top.mkdir()
        (self.top / "app").write_text("app")
        self.run(True, "trust", "init", "trust", "--name=acme", f"--threshold={self.trust.threshold}")
        self.run(True, "trust", "add", "trust", "--timestamps", self.setting.authorities["trusted"][0] / "root.crt")
        self.trust.serial += 1
        for _ in range(5):
            self.add_key()
        self.publish()
        self.release()

        steps = [self.add_key, self.revoke, self.release, self.cosign, self.stamp, self.update, self.resign]
        for _ in range(STEPS):
            self.random.choice(steps + [self.verify] * 3)()

    def publish(self):
        """A user takes the file as it is now. It is also the older file that may be offered again."""
        self.first, self.users = copy.deepcopy(self.trust), copy.deepcopy(self.trust)
        for name in ("first", "users"):
            (self.top / name).write_bytes((self.top / "trust").read_bytes())

    def change(self, edit):
        before = copy.deepcopy(self.trust)
        edit()
        self.trust.serial += self.trust != before
        if json.loads((self.top / "trust").read_bytes())["serial"] != self.trust.serial:
            raise Disagreement(f"the serial should be {self.trust.serial}")

    def add_key(self):
        [key], person, required = self.some_keys(1), self.random.choice(PEOPLE), self.random.random() < 0.1
        allowed = self.trust.owners.get(key, person) == person and key not in self.trust.revoked
        self.run(allowed, "trust", "add", "trust", person, self.key(key, "pub"), *["--required"] * required)

        def edit():
            self.trust.owners[key] = person
            self.trust.required |= {person} if required else set()

        if allowed:
            self.change(edit)

    def revoke(self):
        [key], year = self.some_keys(1), self.random.choice((ALWAYS, *YEARS))
        self.run(True, "trust", "revoke", "trust", self.key(key, "pub"), *[f"--since={year}-01-01"] * (year != ALWAYS))
        self.change(lambda: self.trust.revoked.update({key: min(year, self.trust.revoked.get(key, year))}))

    def release(self):
        self.signatures = {key: {} for key in self.some_keys(4)}
        self.run(True, *self.signing(self.signatures), "app", "--bundle=release", "--force")

    def cosign(self):
        """Two people sign copies, and the copies are merged."""
        earlier = [f"--public-key={self.key(key, 'pub')}" for key in self.signatures]
        keys = self.random.sample(POST_QUANTUM + CLASSICAL, 2)
        for key in keys:
            (self.top / key).write_bytes((self.top / "release").read_bytes())
            self.run(True, *self.signing([key]), *earlier, "--add", "--bundle", key)
        self.run(True, "merge", "--device=cpu", "-o", "release", *keys)
        self.signatures = {key: {} for key in keys} | self.signatures

    def stamp(self):
        name, year = self.random.choice(("trusted", "trusted", "stranger")), self.random.choice(YEARS) - 1
        url = f"{self.setting.authorities[name][1]}/at/{year}0601000000Z"
        self.run(True, "timestamp", "--device=cpu", "--timestamp", url, "release")
        for stamps in self.signatures.values():
            stamps.setdefault(name, year)

    def verify(self):
        people = self.trust.signers(self.signatures)
        words = ["verify", "--device=cpu", "--trust=trust", "--bundle=release", "--json"]
        result = self.run(self.note("verify", people), *words)
        if people and set(json.loads(result.stdout)["signers"]) != people:
            raise Disagreement(f"the signers should be {people}")

    def update(self):
        name, offered = self.random.choice([("trust", self.trust)] * 3 + [("first", self.first)])
        signatures = {key: {} for key in self.some_keys(6)}
        self.run(True, *self.signing(signatures), name, "--bundle=offer", "--meta=trust=acme", "--force")
        accepted = self.users.signers(signatures) and offered.signers(signatures) and offered.succeeds(self.users)
        self.run(self.note("update", accepted), "trust", "update", "users", name, "--bundle=offer")
        if accepted:
            self.users = copy.deepcopy(offered)

    def resign(self):
        """Records by any keys, some of them changed since, are moved from one key to another."""
        old, new = self.random.sample(POST_QUANTUM, 2)
        (self.top / "record").write_text('{"message":"genuine"}\n')
        lines, movable = [], []
        for key in self.random.choices((old, old, *POST_QUANTUM), k=3):
            line = self.run(True, *self.signing([key]), "--jsonl=record").stdout
            is_changed = self.random.random() < 0.2
            lines.append(line.replace(b"genuine", b"changed") if is_changed else line)
            movable.append(key in (old, new) and not is_changed)
        (self.top / "records").write_bytes(b"".join(lines))

        words = [*self.signing([new]), "--resign", "-p", self.key(old, "pub"), "--jsonl=records", "-o", "records"]
        status = self.run(None, *words).returncode
        verdicts = self.run(None, "verify", "--device=cpu", "-p", self.key(new, "pub"), "--jsonl=records", "--json")
        moved = [json.loads(line)["status"] == "ok" for line in verdicts.stdout.splitlines()]
        after = (self.top / "records").read_bytes().splitlines(keepends=True)
        kept = all(ok or line == later for ok, line, later in zip(movable, lines, after, strict=True))
        if moved != movable or not kept or (status == 0) != self.note("resign", all(movable)):
            raise Disagreement(f"just these should have moved: {movable}")
