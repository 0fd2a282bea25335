"""A writer, the sealer and logrotate go through 50 rotations, with kills. Then the history is tampered with.

Usage: rotation_draws.py MODE [SEED]   in a directory that has the key pair k

The seed fixes what the writer, logrotate and the killer do, and in which order. How far the sealer has come at each of
their steps is left to the machine, and no outcome depends on it.
"""

import base64
import gzip
import json
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

ROTATIONS = 50
MODES = {
    "create": ["create"],
    "compress": ["nocreate", "compress"],
    "delaycompress": ["create", "compress", "delaycompress"],
    "dateext": ["create", "compress", "dateext", "olddir old"],
    "cron": ["create", "compress"],
    "copytruncate": ["copytruncate", "compress"],
}
LOG, SEALS = Path("logs/app.log"), Path("seals")
SIGN = ["pqsign", "sign", "-k", "k.key", "--lines", LOG, "--seal-dir", SEALS, "--old-logs", "logs/old"]


def content_of(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def store(path, content):
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)


def logs():
    return sorted(LOG.parent.rglob("app.log*"))


def seal_of(generation):
    return SEALS / f"{generation:06}.seal"


def last_checkpoint(seal):
    lines = seal.read_bytes().split(b"\n")[:-1] if seal.exists() else []
    return json.loads(base64.b64decode(json.loads(lines[-1])["payload"])) if lines else {}


def audit():
    words = ["pqsign", "verify", "-p", "k.pub", "--seal-dir", SEALS, "--json", *logs()]
    result = subprocess.run(words, capture_output=True, check=False)
    return result.returncode, [json.loads(line) for line in result.stdout.splitlines()]


class Sealer:
    def __init__(self):
        self.process = None

    def start(self):
        # No writer here is slow for so long, even on a crowded machine.
        self.process = self.process or subprocess.Popen([*SIGN, "-q", "--follow", "--every", "0.02", "--linger", "600"])

    def kill(self):
        if self.process:
            self.process.kill()
            assert self.process.wait() == -signal.SIGKILL
        self.process = None

    def wait_until(self, holds):
        """The bound only ends a test that has already failed."""
        self.start()
        deadline = time.monotonic() + 120
        while not holds():
            assert self.process.poll() is None and time.monotonic() < deadline
            time.sleep(0.01)


class Story:
    def __init__(self, mode, rng):
        self.mode, self.rng = mode, rng
        self.sealer = Sealer()
        self.written = [b""]  # to each generation
        self.count = 0

    def write(self, file, generation):
        for _ in range(self.rng.randrange(1, 4)):
            self.count += 1
            text = b"".join(b"burst %d line %d\n" % (self.count, line) for line in range(self.rng.choice([1, 3, 200])))
            cut = self.rng.randrange(len(text))
            for part in (text[:cut], text[cut:]):
                file.write(part)
                time.sleep(self.rng.random() / 100)
            self.written[generation] += text

    def disturb(self):
        if self.mode == "cron":
            return
        if self.rng.random() < 0.15:
            self.sealer.kill()
        elif self.rng.random() < 0.7:
            self.sealer.start()

    def start_logrotate(self, day):
        rules = [*MODES[self.mode], "rotate 99", f"dateformat -2027{day:04}"]
        Path("rules").write_text("\n".join([f'"{LOG.absolute()}" {{', *rules, "}\n"]))
        Path("state").unlink(missing_ok=True)
        return subprocess.Popen(["logrotate", "--force", "--state", "state", "rules"])

    def run_from_cron(self):
        with subprocess.Popen([*SIGN, "-q", "--linger", "0.01"]) as run:
            if self.rng.random() < 0.3:
                time.sleep(self.rng.random() / 10)
                run.kill()
        assert run.returncode in (0, -signal.SIGKILL)

    def catch_up(self):
        """So that the next rotation meets a sealer that is following the log, and not one that is behind."""
        if self.mode == "copytruncate":
            content = LOG.read_bytes()
            self.sealer.wait_until(lambda: last_checkpoint(max(SEALS.iterdir())).get("size") == content.count(b"\n"))
        else:
            self.sealer.wait_until(lambda: last_checkpoint(seal_of(len(self.written))))

    def live_a_day(self, day):
        rng = self.rng
        file = LOG.open("ab", buffering=0)
        if rng.random() < 0.8:
            self.write(file, -1)
        self.disturb()
        if self.mode == "cron" and rng.random() < 0.6:
            self.run_from_cron()
        elif self.mode != "cron" and rng.random() < 0.2:
            self.catch_up()
        if self.mode != "copytruncate" and self.written[-1] and rng.random() < 0.2:
            file.write(b"last words")
            self.written[-1] += b"last words"

        with self.start_logrotate(day) as logrotate:
            if self.mode == "copytruncate" and day > ROTATIONS / 2:
                self.write(file, -1)
            self.disturb()
        assert logrotate.returncode == 0
        self.written.append(b"")
        if self.mode in ("create", "delaycompress") and rng.random() < 0.5:
            with LOG.open("ab", buffering=0) as new:
                self.write(new, -1)
            self.disturb()
            self.write(file, -2)
        file.close()

    def play(self):
        LOG.touch()
        subprocess.run([*SIGN, "-q"], check=True)
        try:
            for day in range(ROTATIONS):
                self.live_a_day(day)
        finally:
            self.sealer.kill()
        with LOG.open("ab", buffering=0) as file:
            self.write(file, -1)
        return subprocess.run([*SIGN, "-q"], check=False).returncode


def check_copytruncate(status, written):
    """Lines are lost only if they are written during a rotation, which the second half of the story does."""
    endings = [last_checkpoint(seal) for seal in sorted(SEALS.iterdir())]
    gaps = {ending["generation"] for ending in endings if ending.get("gap")}
    verdict, records = audit()
    assert verdict == (1 if gaps else 0) and status in (0, verdict), (verdict, status, gaps, records)
    assert len([record for record in records if "there is a gap" in record.get("reason", "")]) == len(gaps)
    sound = {record["generation"]: Path(record["path"]) for record in records if record["status"] == "ok"}
    assert sound.keys() == set(range(1, len(endings) + 1)) - gaps - {gap + 1 for gap in gaps}
    for generation in range(1, ROTATIONS // 2 + 1):
        assert content_of(sound[generation]) == written[generation - 1]


def tamper(rng, paths):
    """`paths` are the logs of generations 1 and up."""
    for index, path in enumerate(paths):
        seal, spare = seal_of(index + 1), path.with_name("app.log.spare" + path.suffix)
        other = paths[index - 1] if index > 0 else paths[1]
        kept = {each: each.read_bytes() for each in (path, other, seal)}
        lines = content_of(path).splitlines(keepends=True)
        how = rng.choice(["edit", "drop", "drop with its seal", "repeat", "move lines" if lines else "edit"])
        match how:
            case "edit":
                lines.insert(at := rng.randrange(len(lines) or 1), b"forged\n")
                store(path, b"".join(lines[: at + 1] + lines[at + 2 :]))
            case "drop":
                path.unlink()
            case "drop with its seal":
                path.unlink()
                seal.unlink()
            case "repeat":
                shutil.copy(path, spare)
            case "move lines":
                store(other, content_of(other) + lines[0])
                store(path, b"".join(lines[1:]))
        # Moving a log's one line into an empty one only swaps their names.
        is_swap = how == "move lines" and len(lines) == 1 and content_of(other) == lines[0]
        assert is_swap or audit()[0] in (1, 3), (how, path)
        spare.unlink(missing_ok=True)
        for each, content in kept.items():
            each.write_bytes(content)
    assert audit()[0] == 0

    LOG.write_bytes(b"replaced\n")
    assert subprocess.run([*SIGN, "-q"], check=False).returncode == 1
    assert audit()[0] == 1


def main(mode, seed="9162"):
    rng = random.Random(f"{mode} {seed}")
    (LOG.parent / "old").mkdir(parents=True, mode=0o755)
    story = Story(mode, rng)
    status = story.play()
    if mode == "copytruncate":
        return check_copytruncate(status, story.written)

    verdict, records = audit()
    assert (status, verdict) == (0, 0), (status, [record for record in records if record["status"] != "ok"])
    assert [record["generation"] for record in records] == list(range(1, ROTATIONS + 2))
    paths = [Path(record["path"]) for record in records]
    assert [content_of(path) for path in paths] == story.written
    return tamper(rng, paths)


main(*sys.argv[1:])
