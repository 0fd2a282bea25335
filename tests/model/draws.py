"""One draw: a tree or a stream is made, signed, perhaps tampered with, and verified."""

import base64
import json
import os
from dataclasses import replace

from cosigning import cosign
from envelopes import ENVELOPES, Attestation, Beside, Bundle, Mirrored, SignedRecords, Sums, Tokens, sha256
from items import split_lines, trees_meant
from job import Job
from keyrings import draw_keyring
from model import perform
from tamperings import files_below, tamper_with_envelope, tamper_with_files, tamper_with_stream
from world import KEYS, World, put, read, real

NAMES = ("app", "x", "[x]", "[a,b]", "++", "-x", "--force", "two words", "é", "a=b", "*", "read.md", ".hidden", "x.sig")
NAMES += ("1", "-1", "-q1")
NO_OPTIONS = {"-x", "-1", "-q1"}
FOLDERS = ("", "", "", "lib/", "lib/deep/", "doc/", "[d]/")
COMMENTS = ("# 1.txt", "#", " ")  # what a manifest skips, and what a file may be called
DATES = ("2001-01-01", "2998-01-01", "2999-01-01")
DATED_CLAIMS = (b'{"exp":1000000000}', b'{"nbf":1000000000}', b'{"nbf":1,"exp":32460000000}', b'{"nbf":32460000000}')
GLOBS = ("*.md", "doc", "/app", "lib/*", "x", "[[]*", "*.sig")


class Draw:
    def __init__(self, rng, stock, top, log):
        self.rng = rng
        self.log = log
        self.rarity = rng.choice([1, 1, 1, 0.5])  # in some draws, rare things are common enough to meet
        self.outcomes = []
        self.envelope = rng.choice(ENVELOPES)
        self.world = world = World(stock, top, rng.choice(self.envelope.algorithms))
        self.source = rng.choice(self.envelope.sources + ("tree",) * ("tree" in self.envelope.sources))
        self.is_stream = self.source in ("lines", "jsonl")
        self.stream = world.out / "stream"
        self.keys = rng.sample(KEYS[:2], rng.choice([1, 2]) if self.envelope.has_policy else 1)
        self.meta = {"version": "1"} if self.envelope.has_policy and self.chance(0.7) else {}
        self.expires = rng.choice(DATES) if self.envelope.expires and self.chance(0.3) else None
        self.excludes = rng.sample(GLOBS, rng.choice([0, 0, 1, 2]))
        self.follow_links = self.chance(0.3)
        self.names = []
        self.contents = []  # the files that were drawn, as against those that pqsign writes
        self.place = None  # of the envelope
        if self.envelope.flag is not None:
            self.place = (world.tree if self.chance(0.4) and not self.is_stream else world.out) / "signed"

    def chance(self, probability):
        return self.rng.random() < probability**self.rarity

    def perform(self, job):
        outcome = perform(self.world, job, self.log)
        self.outcomes.append((job.command, type(job.envelope).__name__, outcome))
        return outcome

    def play(self):
        self.make_stream() if self.is_stream else self.make_tree()
        if isinstance(self.envelope, Bundle) and self.chance(0.1):
            self.sign_another_type()
        if not self.sign():
            return
        while self.envelope.grows and self.chance(0.6):
            put(self.stream, read(self.stream) + b"text more\n" * self.rng.randrange(3))
            if not self.sign():
                return
        if self.chance(0.25):
            self.tamper_with_input()
            if self.chance(0.3):
                self.keys = [self.rng.choice(KEYS)]
            if not self.sign():
                return
        for _ in range(self.rng.choice([0, 0, 1, 1, 2])):
            self.tamper()
        while isinstance(self.envelope, Bundle) and "to folder" not in self.names and self.chance(0.6):
            self.cosign()
        for _ in range(2):
            self.verify()

    # --- What is signed

    def make_tree(self):
        rng, world = self.rng, self.world
        names = {rng.choice(FOLDERS) + rng.choice(NAMES) for _ in range(rng.choice([0, 1, 2, 3, 4, 5, 6, 7]))}
        self.names = sorted(names)
        for name in self.names:
            put(world.tree / name, b"" if self.chance(0.1) else f"content {rng.randrange(20)}\n".encode())
        put(world.outside / "blob", b"blob\n")
        put(world.outside / "folder" / "weights", b"weights\n")
        self.contents = files_below(world.tree) + files_below(world.outside)

        links = [("to outside", world.outside / "blob", 0.15), ("dangling", world.tree / "nothing", 0.03)]
        links += [("to inside", world.tree / name, 0.2) for name in self.names[:1] if not name.endswith(".sig")]
        if self.source == "tree":
            links += [("to folder", world.outside / "folder", 0.1), ("lib/loop", world.tree, 0.02)]
        for name, target, probability in links:
            if self.chance(probability * (2 if self.follow_links else 1)):
                put(world.tree / name, target)
                self.names.append(name)

    def make_stream(self):
        odd = [b"", b'{"id":1}'] if self.source == "jsonl" else [b"", b"text \xff\0", b"text \r"]
        odds = 0.1
        if isinstance(self.envelope, Tokens):
            odd, odds = odd + list(DATED_CLAIMS) * 2, 0.25
        lines = [
            self.rng.choice(odd) if self.chance(odds) else json.dumps({"message": f"text {number % 4}"}).encode()
            for number in range(self.rng.randrange(7))
        ]
        put(self.stream, b"\n".join(lines) + b"\n" * bool(lines and self.chance(0.8)))

    # --- How it is typed

    def spell(self, path, start):
        """One of the ways to name a path from the directory `start`."""
        world = self.world
        spellings = [os.path.relpath(path, real(start))] * 4 + [
            str(path),
            f"{world.outside}/../{path.relative_to(world.top)}",
        ]
        if path.is_relative_to(world.tree):
            linked = world.top / "link" / path.relative_to(world.tree)
            spellings += [str(linked), os.path.relpath(linked, real(start))]
            spellings.append(os.path.relpath(world.top, real(start)) + f"/tree/{path.relative_to(world.tree)}")
        spelling = self.rng.choice(spellings)
        return "./" + spelling if not spelling.startswith("/") and self.chance(0.15) else spelling

    def option_value(self, path, cwd):
        spelling = self.spell(path, cwd)
        return "./" + spelling if spelling.startswith("-") else spelling

    def new_job(self, command, keys, source, place):
        world = self.world
        cwd = self.rng.choice([world.top, world.top, world.tree, world.top / "link"])
        job = Job(command, cwd, keys, self.envelope, place and self.option_value(place, cwd), source=source)
        job.keyring = draw_keyring(self.rng, world, job)
        if source in ("lines", "jsonl"):
            job.source_path = self.option_value(self.stream, cwd)
        elif source == "tree":
            job.source_path = self.option_value(world.tree, cwd)
            job.excludes = self.excludes if self.chance(0.9) else []
            job.follow_links = self.follow_links != self.chance(0.05)
            if self.chance(0.2):
                self.name_tree_from_root(job)
        else:
            job.root = self.option_value(world.tree, cwd) if cwd == world.top else None
            if source is not None:
                self.name_files(job)
        return job

    def name_tree_from_root(self, job):
        """From the top, the same name may also lead to another tree."""
        world = self.world
        root = world.out if job.cwd == world.top and self.chance(0.5) else world.top
        if root == world.out and self.chance(0.5):
            put(world.out / "tree" / "app", b"forged\n")
        job.root, job.source_path = self.option_value(root, job.cwd), "tree"

    def name_files(self, job):
        world = self.world
        names = [name for name in self.names if job.signing or self.chance(0.8)]
        if job.source == "operands" and self.chance(0.3):  # as a glob would, with all that has appeared since
            names = [str(path.relative_to(world.tree)) for path in files_below(world.tree)]
        if not names or self.chance(0.05):
            names.append("absent")
        if self.chance(0.15):
            names.append(self.rng.choice(names))
        self.rng.shuffle(names)
        job.names = [self.spell(world.tree / name, world.tree) for name in names]
        if job.source == "operands" and NO_OPTIONS & set(job.names) and self.chance(0.3):
            job.ends_options = False
        if job.source == "batch":
            self.write_manifest(job)

    def write_manifest(self, job):
        world = self.world
        ending = self.rng.choice(["\n", "\r\n", "\0"])
        lines = list(job.names)
        if ending != "\0" and self.chance(0.4):
            job.comment = (self.rng.randint(0, len(lines)), self.rng.choice(COMMENTS))
            lines.insert(*job.comment)
            if self.chance(0.5):  # it counts only in the root
                put(self.rng.choice([world.tree, world.tree, world.out]) / job.comment[1], b"forged\n")
        put(world.out / "manifest", "".join(line + ending for line in lines).encode())
        job.source_path = self.option_value(world.out / "manifest", job.cwd)

    # --- What is in the way

    def obstacle(self):
        stock = self.world.stock
        return self.rng.choice([b"", b"notes\n", b"{}\n", self.world.key_files["unused.key"], *stock.older.values()])

    def precious_file(self, job):
        """A file that a slip of the hand may name as an output."""
        world = self.world
        files = [*job.keyring.files, world.keys / "unused.key", world.keys / "unused.pub", *self.contents[:3]]
        files += [job.at(typed) for typed in (job.source_path, job.envelope_path) if typed and job.at(typed).is_file()]
        return real(self.rng.choice(files))

    def add_report(self, job):
        world = self.world
        if not self.chance(0.25) or len(trees_meant(job)) > 1:
            return
        path = self.rng.choice([world.out / "report", world.out / "report.md", world.tree / "report"])
        if self.chance(0.25):
            path = self.precious_file(job)
        elif path.parent == world.out and self.chance(0.15):
            put(path, self.precious_file(job))
        elif path.parent == world.out and self.chance(0.4):
            put(path, self.obstacle())
        job.report = self.option_value(path, job.cwd)
        job.force = job.force or self.chance(0.3)

    def obstruct(self, job):
        outputs = [output.path for output in self.envelope.named_outputs(job)]
        if outputs and self.chance(0.3):
            job.envelope_path = self.option_value(self.precious_file(job), job.cwd)
        elif outputs:
            put(real(self.rng.choice(outputs)), self.obstacle())
        elif self.names:
            folder = self.place if isinstance(self.envelope, Mirrored) else self.world.tree
            put(folder / (self.rng.choice(self.names) + self.envelope.suffix), self.obstacle())
        job.force = self.chance(0.4)

    # --- The steps

    def sign(self):
        """False if the draw cannot go on, because the envelope's place holds something else."""
        if isinstance(self.envelope, Sums):
            return self.sign_sums()
        has_shards = not self.envelope.names_files and not self.envelope.grows
        parts = self.rng.choice([2, 3, 4]) if has_shards and self.chance(0.25) else 1
        in_pieces = parts > 1 and self.envelope.kind is not None
        pieces = [self.place.with_name(f"part{part}") for part in range(parts)] if in_pieces else [self.place] * parts
        if in_pieces and self.chance(0.8):
            self.excludes = [*self.excludes, "part?"]
        first = self.new_job("sign", self.keys, self.source, self.place)
        for part, place in enumerate(pieces):
            job = replace(first, meta=self.meta, date=self.expires, shard=(part, parts) if parts > 1 else None)
            job.envelope_path = place and self.option_value(place, job.cwd)
            job.resume = isinstance(self.envelope, Beside) and self.chance(0.2)
            if self.envelope.kind and not place.exists() and self.chance(0.2):
                put(place, self.world.stock.older[self.envelope.kind])
            if self.chance(0.2 / parts):
                self.obstruct(job)
            self.add_report(job)
            if self.perform(job) == "open":
                return False
        if self.envelope.kind is None:
            return True
        if any(read(piece) and self.world.kinds.get(read(piece)) != self.envelope.kind for piece in pieces):
            return False
        if in_pieces:
            put(self.place, b"".join(read(piece) or b"" for piece in pieces))
            self.world.kinds[read(self.place)] = self.envelope.kind
        return bool(read(self.place)) and self.has_own_type()

    def has_own_type(self):
        """The model reads a bundle only as the type that it is."""
        if not isinstance(self.envelope, Bundle):
            return True
        is_attestation = b"urn:model:claim" in base64.b64decode(json.loads(read(self.place))["payload"])
        return is_attestation == isinstance(self.envelope, Attestation)

    def sign_another_type(self):
        job = self.new_job("sign", self.keys, self.source, self.place)
        job.envelope = Bundle() if isinstance(self.envelope, Attestation) else Attestation()
        self.perform(job)

    def cosign(self):
        keys = self.rng.sample(KEYS, self.rng.choice([1, 2, 3, 3]))
        check = self.new_job("verify", keys, "tree", self.place)
        if self.world.kinds.get(read(self.place), "bundle") == "bundle":
            self.outcomes.append(("add", type(self.envelope).__name__, cosign(self.world, check, self.log)))

    def sign_sums(self):
        files = [(name, read(self.world.tree / name)) for name in self.names]
        text = "".join(f"{sha256(content)}  {name}\n" for name, content in files if content is not None)
        put(self.place, text.encode())
        job = Job("sign", self.place.parent, self.keys, Beside(), source="operands", names=[self.place.name])
        job.keyring = draw_keyring(self.rng, self.world, job)
        return self.perform(job) == "succeeds" and bool(text)

    def tamper_with_input(self):
        if self.is_stream:
            return self.log.note(tamper_with_stream(self.rng, self.stream))
        new_names = ["new", "lib/new", "new.sig", "app.sig", "[x]", "++"]
        if isinstance(self.envelope, Mirrored):
            new_names += ["signed/install.sh", "signed/orphan.sig"]
        return self.log.note(tamper_with_files(self.rng, self.world, self.contents, new_names))

    def tamper(self):
        if isinstance(self.envelope, SignedRecords):
            damaged = self.chance(0.4) and b"\n\n" not in b"\n" + read(self.place) and split_lines(read(self.place))
            if damaged:
                put(self.place, self.envelope.damage(self.rng, read(self.place)))
            self.log.note("damage a record" if damaged else tamper_with_stream(self.rng, self.place))
        elif self.chance(0.6):
            self.tamper_with_input()
        else:
            files = [self.place]
            if isinstance(self.envelope, Beside):
                kind = self.envelope.signature_kind
                files = [path for path in files_below(self.world.top) if self.world.kinds.get(read(path)) == kind]
            self.log.note(tamper_with_envelope(self.rng, self.envelope, files))

    def verify(self):
        rng, envelope = self.rng, self.envelope
        trusted = self.keys if self.chance(0.6) else rng.sample(KEYS, rng.choice([1, 2, 2, 3]))
        source = self.source
        if not self.is_stream and "to folder" not in self.names and self.chance(0.3):
            source = rng.choice(["operands", "batch", "tree"] + [None] * envelope.names_files)
        job = self.new_job("verify", trusted, source, self.place)
        if isinstance(envelope, SignedRecords):
            job.source_path, job.envelope_path = job.envelope_path, None
        if envelope.names_files:
            job.allow_extra = self.chance(0.3)
            job.ignore_missing = self.chance(0.3)
        elif envelope.grows:
            job.allow_extra = self.chance(0.3)
        elif self.chance(0.25):
            job.shard = (rng.randrange(3), 3)
        if envelope.has_policy:
            job.threshold = rng.choice([1, 1, 1, len(self.keys), 2])
            job.meta = rng.choice([{}, {}, self.meta, self.meta, {"version": "2"}, self.meta | {"channel": "stable"}])
        if (envelope.expires or isinstance(envelope, Tokens)) and not job.keyring.fixes_date and self.chance(0.3):
            job.date = rng.choice(DATES)
        if self.chance(0.02):
            job.emptied = rng.choice(["--exclude", "--context", "--report"])
        self.add_report(job)
        self.perform(job)
