"""One draw of a log that rotates: it is written, rotated, sealed, perhaps tampered with, and audited."""

import gzip
import json
import shlex
from dataclasses import dataclass
from datetime import UTC, datetime

from envelopes import Disagreement
from world import KEYS, World


@dataclass(eq=False)
class LogFile:
    content: bytes = b""
    is_packed: bool = False


@dataclass
class Generation:
    file: LogFile
    sealed: bytes = b""
    state: str = "open"  # or closed, or gap
    ended: int | None = None  # on which day
    has_seal: bool = True


class Rotations:
    def __init__(self, rng, stock, top, log):
        self.rng = rng
        self.log = log
        self.outcomes = []
        self.world = World(stock, top, "ml-dsa-44")
        self.folder = self.world.tree
        self.day = 0
        self.files = [LogFile()]  # the live log, and then app.log.1 and so on
        self.generations = []

    def path_of(self, file):
        age = self.files.index(file)
        return self.folder / ("app.log" + f".{age}" * (age > 0) + ".gz" * file.is_packed)

    def put(self, file, content):
        file.content = content
        self.path_of(file).write_bytes(gzip.compress(content) if file.is_packed else content)

    def run(self, expected, command, *words):
        words = [command, "--device=cpu", "--seal-dir", "../out/seals", *map(str, words)]
        self.log.note(f"on day {self.day} the model expects {expected} from: pqsign {shlex.join(words)}")
        result = self.world.run(words, self.folder, {"SOURCE_DATE_EPOCH": str(self.day * 86400)})
        self.log.result(result)
        if result.returncode not in expected:
            raise Disagreement(f"the status is {result.returncode}")
        self.outcomes.append((command, "Rotations", "fails" if result.returncode else "succeeds"))
        return result.stdout

    def play(self):
        self.put(self.files[0], b"")
        self.seal()
        for _ in range(self.rng.randrange(1, 11)):
            self.day += 1
            step = self.rng.choices([self.write, self.rotate, self.seal, self.forge], [3, 3, 2, 0.3])[0]
            step()
        if self.rng.random() < 0.8:
            self.seal()
        for _ in range(self.rng.choice([0, 0, 1, 2])):
            self.rng.choice([self.write, self.lose_log, self.lose_generation, self.edit_old_log])()
        self.audit()

    # --- What happens

    def write(self):
        live = self.files[0]
        self.put(live, live.content + b"day %d %d\n" % (self.day, self.rng.getrandbits(32)))
        self.log.note("write")

    def rotate(self):
        paths = [self.path_of(file) for file in self.files]
        self.files.insert(0, LogFile())
        for path, file in reversed(list(zip(paths, self.files[1:], strict=True))):
            path.rename(self.path_of(file))
        self.put(self.files[0], b"")
        self.log.note("rotate")

    def forge(self):
        """The sealer runs at once, before the forgery can be rotated."""
        newest = self.generations[-1]
        if newest.file is self.files[0] and newest.sealed:
            self.put(newest.file, b"%d " % self.day + newest.file.content)
            self.log.note("forge")
            self.seal()

    def seal(self):
        status = 0
        if not self.generations:
            self.generations.append(Generation(self.files[0]))
        while (newest := self.generations[-1]).state == "open":
            age = self.files.index(newest.file)
            if not newest.file.content.startswith(newest.sealed):
                newest.state, newest.ended, status = "gap", self.day, 1
                self.generations.append(Generation(self.files[0]))
                continue
            newest.sealed = newest.file.content
            if age == 0:
                break
            newest.state, newest.ended = "closed", self.day
            self.generations.append(Generation(self.files[age - 1]))
        if len(self.generations) > 1 and self.generations[-2].state == "gap":
            status = 1
        self.run([status], "sign", "-k", f"../keys/{KEYS[0]}.key", "--lines", "app.log", "--linger", "0.001")

    def old_file(self):
        return self.rng.choice(self.files[1:] or [None])

    def lose_log(self):
        if len(self.files) > 1:
            self.path_of(self.files[-1]).unlink()
            self.files.pop()
            self.log.note("lose the oldest log")

    def lose_generation(self):
        self.lose_log()
        oldest = next(generation for generation in self.generations if generation.has_seal)
        if oldest.state != "open":
            oldest.has_seal = False
            (self.world.out / "seals" / f"{self.generations.index(oldest) + 1:06}.seal").unlink()
            self.log.note("lose the oldest seal")

    def edit_old_log(self):
        if (file := self.old_file()) is not None:
            self.put(file, b"edited\n" + file.content)
            self.log.note(f"edit {self.path_of(file).name}")

    # --- What the audit must find

    def is_sound(self, since, allow_extra):
        """Whether the logs can be given to the generations one to one."""
        *older, newest = self.generations

        def fits_all(logs):
            for generation in reversed(older):
                is_excusable = since is not None and generation.ended < since
                successor = self.generations[self.generations.index(generation) + 1]
                if successor.has_seal and generation.state == "gap":
                    return False
                if generation.has_seal and generation.sealed in logs:
                    logs.remove(generation.sealed)
                elif not is_excusable:
                    return False
            return not logs

        logs = [file.content for file in self.files]

        def may_be_newest(index):
            """The live log comes first, and is taken by its name. Another must be one that no older seal covers."""
            if index > 0 and logs[0].startswith(newest.sealed):
                return False
            if index > 0 and logs.count(logs[index]) <= sum(
                old.has_seal and old.sealed == logs[index] for old in older
            ):
                return False
            may_have_tail = allow_extra and (index == 0 or newest.sealed)
            return logs[index] == newest.sealed or may_have_tail and logs[index].startswith(newest.sealed)

        return any(may_be_newest(index) and fits_all(logs[:index] + logs[index + 1 :]) for index in range(len(logs)))

    def audit(self):
        for file in self.files[1:]:
            if self.rng.random() < 0.5:
                self.path_of(file).unlink()
                file.is_packed = True
                self.put(file, file.content)
        since = self.rng.choice([None, self.rng.randrange(self.day + 2), self.day + 1])
        allow_extra = self.rng.random() < 0.4
        names = [self.path_of(file).name for file in self.rng.sample(self.files, len(self.files))]
        words = ["-p", f"../keys/{KEYS[0]}.pub", "--json", *["--allow-extra"] * allow_extra, *names]
        if since is not None:
            words += ["--ignore-missing", "--since", datetime.fromtimestamp(since * 86400, UTC).date()]
        output = self.run([0] if self.is_sound(since, allow_extra) else [1, 3], "verify", *words)
        contents = {self.path_of(file).name: file.content for file in self.files}
        for record in map(json.loads, output.splitlines()):
            if record["status"] != "ok":
                continue
            generation, content = self.generations[record["generation"] - 1], contents[record["path"]]
            if record["generation"] > 1 and self.generations[record["generation"] - 2].state == "gap":
                raise Disagreement(f"{record['path']} is ok, though it follows a gap")
            if generation.sealed != (content[: len(generation.sealed)] if generation.state == "open" else content):
                raise Disagreement(f"{record['path']} is not generation {record['generation']}")
