"""One run of sign or verify, as a user would type it."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Job:
    command: str  # sign or verify
    cwd: Path
    keys: list
    envelope: object  # of envelopes.py
    envelope_path: str | None = None  # the value of the envelope's option
    keyring: object = None  # of keyrings.py

    source: str | None = None  # operands, batch, tree, lines or jsonl; None is all that a bundle or checksum list names
    source_path: str | None = None
    names: list = field(default_factory=list)  # the operands, or the manifest's paths
    comment: tuple | None = None  # how many of those come before the manifest's comment line, and its text
    root: str | None = None
    excludes: list = field(default_factory=list)
    follow_links: bool = False
    shard: tuple | None = None

    meta: dict = field(default_factory=dict)  # --meta in signing, --require in verifying
    date: str | None = None  # --expires in signing, --at in verifying
    threshold: int = 1
    allow_extra: bool = False
    ignore_missing: bool = False

    report: str | None = None
    force: bool = False
    resume: bool = False
    emptied: str | None = None  # an option whose value was left out, as an unset variable does it
    ends_options: bool = True  # with --, where an operand begins with a dash

    @property
    def signing(self):
        return self.command == "sign"

    def at(self, typed):
        return self.cwd / typed

    def words(self, world):
        words = [self.command, "--device=cpu", *self.envelope.format_words(world, self)]
        for value in self.keyring.values:
            words += ["-k" if self.signing else "-p", value]
        words += self.keyring.words
        if self.source_path is not None:
            words += [f"--{self.source}", self.source_path]
        if self.envelope_path is not None:
            words += [self.envelope.option(self), self.envelope_path]
        for option, values in (
            ("-C", [self.root]),
            ("--exclude", self.excludes),
            ("--shard", [self.shard and f"{self.shard[0]}/{self.shard[1]}"]),
            ("--meta" if self.signing else "--require", [f"{key}={value}" for key, value in self.meta.items()]),
            ("--expires" if self.signing else "--at", [self.date]),
            ("--threshold", [str(self.threshold) if self.threshold > 1 else None]),
            ("--report", [self.report]),
        ):
            words += [word for value in values if value is not None for word in (option, value)]
        for flag in ("follow_links", "allow_extra", "ignore_missing", "force", "resume"):
            if getattr(self, flag):
                words.append("--" + flag.replace("_", "-"))
        words += [self.emptied] * bool(self.emptied) + ["--json"]
        if self.source == "operands":
            dashes = self.ends_options and any(name.startswith("-") for name in self.names)
            words += ["--"] * dashes + self.names
        return words
