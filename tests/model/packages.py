"""One draw: packages and a clear text are signed by one key after another, copied and changed, and verified."""

import hashlib
import json
import struct
from dataclasses import dataclass, replace

from envelopes import Disagreement, flipped
from world import KEYS, World, put, read


def header(region, entries):
    """Each entry is a tag, a type and one string."""
    index, data = b"", b""
    for tag, kind, text in entries:
        index += struct.pack(">4I", tag, kind, len(data), 1)
        data += text + b"\0"
    count = len(entries) + 1
    index = struct.pack(">4I", region, 7, len(data), 16) + index
    data += struct.pack(">2IiI", region, 7, -16 * count, 16)
    return b"\x8e\xad\xe8\x01\0\0\0\0" + struct.pack(">2I", count, len(data)) + index + data


def package(payload):
    """Its front, and then the part that is signed."""
    main = header(63, [(1000, 6, b"name"), (5092, 8, hashlib.sha256(payload).hexdigest().encode())])
    front = b"\xed\xab\xee\xdb\4".ljust(79, b"\0") + b"\5" + bytes(16)
    front += header(62, [(273, 6, hashlib.sha256(main).hexdigest().encode())])
    return front + bytes(-len(front) % 8), main + payload


@dataclass(frozen=True)
class Signed:
    """What the model knows of a file that holds its own signatures."""

    content: bytes
    signers: frozenset = frozenset()
    intact: bool = True
    signatures: frozenset = (
        frozenset()
    )  # of a package, each as its key and something that tells it from that key's others


class Packages:
    def __init__(self, rng, stock, top, log):
        self.rng, self.log, self.outcomes = rng, log, []
        self.world = World(stock, top, "openpgp")
        self.known = {}  # by path
        self.text, self.clear = None, self.world.out / "clear"

    def play(self):
        for name in self.rng.sample(["a.rpm", "b.rpm", "noarch/c.rpm", "d.bin"], self.rng.randint(1, 3)):
            front, rest = package(self.rng.randbytes(self.rng.choice([1, 100, 100000])))
            put(self.world.tree / name, front + rest)
            self.known[self.world.tree / name] = Signed(rest)
        put(self.world.tree / "index.xml", b"<index/>\n")
        self.sign()
        for _ in range(7):
            self.rng.choice([self.sign, self.sign, self.verify, self.verify, self.change, self.sign_text])()
        self.verify()

    def below(self, folder):
        return {path: known for path, known in self.known.items() if path.is_relative_to(folder)}

    def folder(self):
        return self.rng.choice([each for each in (self.world.tree, self.world.outside) if self.below(each)])

    def some_keys(self, option, ending):
        keys = frozenset(self.rng.sample(KEYS, self.rng.choice([1, 1, 2])))
        return keys, [word for key in sorted(keys) for word in (option, f"keys/{key}{ending}")]

    def run(self, words, good, changes=()):
        """`good` says of each item's name whether it must be ok, and `changes` are the only files that may change."""
        before = self.world.snapshot()
        result = self.world.run([*words, "--device=cpu", "--json"], self.world.top, {})
        self.log.note(f"pqsign {words}: {good}")
        self.log.result(result)
        found = {record["path"]: record["status"] == "ok" for record in map(json.loads, result.stdout.splitlines())}
        if (result.returncode == 0) != all(good.values()) or found not in (
            good,
            {} if result.returncode == 2 else None,
        ):
            raise Disagreement(f"the verdicts are {found}")
        after = self.world.snapshot()
        changed = {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}
        if {path for path in changed if not path.is_dir()} != set(changes):
            raise Disagreement(f"these have changed: {changed}")

    def sign(self):
        source = self.folder()
        keys, words = self.some_keys("-k", ".key")
        target = source if source == self.world.outside or self.rng.random() < 0.5 else self.world.outside
        words += ["--in-place"] if target == source else ["--signature-dir", str(target)]
        mode = self.rng.choice(["", "", "--force", "--resign", "--resume" if target == source else ""])
        earlier, more = self.some_keys("-p", ".pub") if mode == "--resign" else (None, [])
        words += [mode] * bool(mode) + more

        good, written = {}, {}
        for path, known in self.below(source).items():
            name = path.relative_to(source)
            kept = frozenset(each for each in known.signatures if each[0] not in keys)
            new = replace(known, signers=known.signers | keys, signatures=kept | {(key, object()) for key in keys})
            older = self.known.get(target / name)
            may_replace = (
                target == source
                or not older
                or mode == "--force"
                or older.signers & keys
                and all(each in kept or each[0] in keys for each in older.signatures)
            )
            vouched_for = earlier is None or known.signers & (earlier | keys)
            good[str(name)] = bool(known.intact and may_replace and vouched_for)
            is_done = target == source and mode in ("--resume", "--resign") and keys <= known.signers
            if good[str(name)] and not is_done:
                written[target / name] = new
        self.run(["sign", "--format=rpm", "--tree", str(source), *words], good, written)
        self.known |= written
        for path, known in written.items():
            if not read(path).endswith(known.content):
                raise Disagreement(f"the header or the payload of {path} has changed")

    def change(self):
        path = self.rng.choice(sorted(self.known))
        known, content = self.known[path], read(path)
        if known.intact:
            start = len(content) - len(known.content)
            changed = [content[:start] + flipped(self.rng, content[start:]), content[:-1], content + b"x"]
            put(path, self.rng.choice(changed))
            self.known[path] = replace(known, intact=False)
            self.log.note(f"change {path}")

    def policy(self):
        """Its words, and whether a Signed meets it."""
        trusted, words = self.some_keys("-p", ".pub")
        revoked, more = self.some_keys("--revoked", ".pub") if self.rng.random() < 0.3 else (set(), [])
        threshold = self.rng.choice([1, 1, 2])
        words += [*more, f"--threshold={threshold}"]
        return words, lambda known: known.intact and len(known.signers & trusted - revoked) >= threshold

    def verify(self):
        folder, (words, is_met) = self.folder(), self.policy()
        good = {str(path.relative_to(folder)): is_met(known) for path, known in self.below(folder).items()}
        self.run(["verify", "--format=rpm", "--tree", str(folder), *words], good)

    def sign_text(self):
        keys, words = self.some_keys("-k", ".key")
        content = b"".join(self.rng.choices([b"line", b"\n", b"- x", b"-----", b"From y"], k=self.rng.randrange(6)))
        put(self.world.out / "text", content)
        writable = bool(content) and (not self.text or self.text.signers <= keys)
        command = ["sign", "--format=openpgp", "--clear", "out/text", "-o", "out/clear"]
        self.run(command + words, {"out/text": writable}, [self.clear] * writable)
        if writable:
            self.text = Signed(content, keys)
        if not self.text:
            return
        if self.text.intact and self.rng.random() < 0.3:
            put(self.clear, read(self.clear).replace(b"\n\n", b"\n\nforged\n", 1))
            self.text = replace(self.text, intact=False)

        (words, is_met), shown = self.policy(), self.world.out / "shown"
        command = ["verify", "--format=openpgp", "--clear", "out/clear", "-o", "out/shown"]
        self.run(command + words, {"out/clear": is_met(self.text)}, [shown] * is_met(self.text))
        if read(shown) not in (None, self.text.content):
            raise Disagreement(f"the text is {read(shown)}")
        shown.unlink(missing_ok=True)
