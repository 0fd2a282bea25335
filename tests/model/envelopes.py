"""
Where signatures are kept, and what verifying them must find.

The model does no cryptography. It notes what each signature says when pqsign makes it (World.claims), and later looks
the bytes up. To add an envelope, derive a class from Envelope, and name it in ENVELOPES.
"""

import base64
import calendar
import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

from items import LeftOpen, file_item, parse_record, root_of, split_lines, stored_name
from key_forms import certificate, pem, within_pem
from outputs import Output, is_seal
from world import Claim, read, real, today


class Disagreement(Exception):
    """pqsign did what the model does not allow."""


@dataclass
class Findings:
    good: dict = field(default_factory=dict)  # by the name of each item, whether it is ok
    excused: set = field(default_factory=set)  # by --allow-extra or --ignore-missing
    vouched_for: bool = True  # False where the policy fails, or the envelope is absent
    may_be_empty: bool = False  # it succeeds even without an item
    named_often: str | None = None  # a name that may have several failures
    files_read: list = field(default_factory=list)  # beyond the job's own items


def note(world, signature, claim):
    if not signature:
        raise Disagreement(f"no signature was written for {claim}")
    if world.claims.setdefault(signature, claim) != claim:
        raise Disagreement(f"an older signature was left for {claim}")


def holds(world, job, signature, message):
    claim = world.claims.get(signature)
    return claim is not None and claim.key in job.keys and claim.message == message


def signature_in(record, name="signature"):
    return base64.b64decode(record.get(name, ""))


def flipped(rng, content):
    changed = bytearray(content)
    changed[rng.randrange(len(changed))] ^= 1 << rng.randrange(8)
    return bytes(changed)


def with_flipped(rng, record, name):
    return record | {name: base64.b64encode(flipped(rng, signature_in(record, name))).decode()}


class Envelope:
    sources = ("operands", "batch", "tree")  # what it can sign
    algorithms = ("ml-dsa-44", "ml-dsa-44", "falcon-512", "slh-dsa-sha2-128f")  # each as often as it is drawn
    example = None  # the words with which sign, given one more name, writes its file for the item `old` there
    flag = None  # the option that says where it is
    kind = None  # of the one file that signing writes there, if it does
    signature_kind = None  # of the file that it writes for each item, if it does
    confines = False  # whether a named item must lie within the root
    has_policy = False  # several keys, --meta, --threshold and --require
    expires = False  # --expires
    skips_blank_lines = False  # in verifying --lines
    names_files = False  # it is a signed list of names: --allow-extra and --ignore-missing, and no shards
    grows = False  # signing adds to it: --allow-extra, and no shards

    def option(self, job):
        return self.flag

    def format_words(self, world, job):
        """What else selects it, such as --format."""
        return []

    def stock_up(self, folder):
        """Puts whatever else it needs beside the keys."""

    def named_outputs(self, job):
        """What signing writes, apart from the items' signature files."""
        return [Output(job.at(job.envelope_path), self.kind)] if self.kind else []

    def named_inputs(self, job):
        """What verifying reads, apart from the items and their signature files."""
        return [job.at(job.envelope_path)] if self.kind else []

    def signature_file(self, job, item):
        return None

    def may_replace(self, world, job, older):
        """Asked about an older output of the same kind."""
        return True

    def left_to_sign(self, world, job, items):
        """None if what was signed before keeps the job from signing any."""
        return items

    def learn(self, world, job, signed, complete):
        """Checks what signing wrote for the items `signed`, and notes what the signatures say."""
        raise NotImplementedError

    def verify(self, world, job, items, all_items):
        """The Findings about `items`, which are this shard's part of `all_items`."""
        raise NotImplementedError

    def damage(self, rng, content):
        """A changed form of one of the envelope's files."""
        raise NotImplementedError


class Beside(Envelope):
    """FILE.sig. Another format with a file for each item changes these three, format_words() and damage()."""

    suffix = ".sig"
    signature_kind = "signature"
    example = ("old", "-o")

    def signature_file(self, job, item):
        return item.path and Path(f"{item.path}{self.suffix}")

    def learn(self, world, job, signed, complete):
        for item in signed:
            signature = read(self.signature_file(job, item))
            note(world, signature, Claim(job.keys[0], item.message))
            world.kinds[signature] = self.signature_kind

    def verify(self, world, job, items, all_items):
        return Findings({i.name: holds(world, job, read(self.signature_file(job, i)), i.message) for i in items})

    def damage(self, rng, content):
        return rng.choice([flipped(rng, content), content[:-1], content + b"x", b""])


class Mirrored(Beside):
    flag = "--signature-dir"

    def signature_file(self, job, item):
        return item.path and job.at(job.envelope_path) / (item.name + self.suffix)


class OneSigner(Beside):
    """A signature file that says whose it is, and that no other key's may replace."""

    def may_replace(self, world, job, older):
        return older in world.claims and world.claims[older].key == job.keys[0]


class Cms(OneSigner):
    algorithms = ("ml-dsa-44", "ml-dsa-44-ed25519", "falcon-512")
    suffix = ".p7s"
    signature_kind = "cms"
    example = ("--format=cms", "--cert=unused.crt", "old", "-o")

    def stock_up(self, folder):
        for path in list(folder.glob("*.pub")):
            path.with_suffix(".crt").write_bytes(certificate(path.read_bytes()))

    def format_words(self, world, job):
        return ["--format=cms"] + [f"--cert={world.keys / job.keys[0]}.crt"] * job.signing

    def damage(self, rng, content):
        """Nothing vouches for the certificates, so a flip is among the last bytes: attributes, or the signature."""
        return rng.choice([content[:-700] + flipped(rng, content[-700:]), content[:-1], content + b"x", b""])


class MirroredCms(Mirrored, Cms):
    pass


class Ssh(OneSigner):
    algorithms = ("ml-dsa-44-ed25519",)
    signature_kind = "ssh"
    example = ("--format=ssh", "old", "-o")

    def format_words(self, world, job):
        return ["--format=ssh"]

    def damage(self, rng, content):
        return rng.choice([pem(b"SSH SIGNATURE", flipped(rng, within_pem(content))), content[:-2], content + b"x", b""])


class OpenPgp(OneSigner):
    algorithms = ("openpgp",)
    signature_kind = "openpgp"
    example = ("--format=openpgp", "old", "-o")

    def format_words(self, world, job):
        return ["--format=openpgp"]


class MirroredOpenPgp(Mirrored, OpenPgp):
    pass


class SignatureList(Envelope):
    sources = ("operands", "batch", "tree", "lines", "jsonl")
    flag = "--signatures"
    kind = "list"
    example = ("old", "--signatures")

    def named_outputs(self, job):
        return [Output(job.at(job.envelope_path + ending), self.kind) for ending in ("", ".partial")]

    def may_replace(self, world, job, older):
        """A list for files is of another kind than one for lines."""
        signed = [record for record in map(json.loads, split_lines(older)) if "signature" in record]
        return self.kind != "list" or all(("path" in each) != (job.source in ("lines", "jsonl")) for each in signed)

    def entries(self, job):
        """The records for each name. A tree's names are exact, since a followed link gives a file a second one."""
        found = {}
        for record in map(json.loads, split_lines(read(job.at(job.envelope_path)))):
            name = record.get("path", record.get("line"))
            if "path" in record and (job.source != "tree" or "error" in record):
                name = stored_name(job, name)
            found.setdefault(name, []).append(record)
        return found

    def learn(self, world, job, signed, complete):
        if not signed and not complete:
            return
        entries = self.entries(job)
        has_signature = {name for name, records in entries.items() if "signature" in records[0]}
        if has_signature != {item.name for item in signed}:
            raise Disagreement(f"the list has signatures for {has_signature}")
        for item in signed:
            note(world, signature_in(entries[item.name][0]), Claim(job.keys[0], item.message))

    def verify(self, world, job, items, all_items):
        if read(job.at(job.envelope_path)) is None:
            return Findings(vouched_for=False)
        entries = self.entries(job)
        good = {}
        for item in items:
            records = entries.get(item.name, [])
            good[item.name] = len(records) == 1 and holds(world, job, signature_in(records[0]), item.message)
        if job.source not in ("operands", "batch"):
            good |= dict.fromkeys(entries.keys() - {item.name for item in all_items}, False)
        return Findings(good)

    def damage(self, rng, content):
        lines = split_lines(content)
        chosen = rng.randrange(len(lines))
        record = json.loads(lines[chosen])
        match rng.choice(["drop", "repeat", "shuffle", "flip"]):
            case "drop":
                del lines[chosen]
            case "repeat":
                lines.append(lines[chosen])
            case "shuffle":
                rng.shuffle(lines)
            case "flip" if "signature" in record:
                lines[chosen] = json.dumps(with_flipped(rng, record, "signature")).encode()
        return b"".join(line + b"\n" for line in lines)


class SignedRecords(SignatureList):
    """Each record holds its own signature, so verifying reads the output as its --jsonl."""

    sources = ("jsonl",)
    flag = "-o"
    kind = "records"
    example = ("--jsonl", "old", "-o")

    def named_inputs(self, job):
        return []

    def learn(self, world, job, signed, complete):
        if not signed and not complete:
            return
        records = [r for r in map(json.loads, split_lines(read(job.at(job.envelope_path)))) if "signature" in r]
        if [record["message"].encode() for record in records] != [item.message for item in signed]:
            raise Disagreement("the signed records are not those of the input")
        for record, item in zip(records, signed, strict=True):
            note(world, signature_in(record), Claim(job.keys[0], item.message))

    def verify(self, world, job, items, all_items):
        records = [parse_record(line) for line in split_lines(read(job.at(job.source_path)))]
        return Findings({i.name: holds(world, job, signature_in(records[i.name - 1]), i.message) for i in items})


class Tokens(SignedRecords):
    """JWS. A token holds its own message, so what it claims is only its key."""

    sources = ("lines",)
    algorithms = ("ml-dsa-44",)
    kind = "tokens"
    example = ("--format=jws", "--lines", "old", "-o")
    skips_blank_lines = True

    def format_words(self, world, job):
        return ["--format=jws"]

    def may_replace(self, world, job, older):
        return all(token in world.claims and world.claims[token].key == job.keys[0] for token in split_lines(older))

    @staticmethod
    def in_date(job, token):
        claims = parse_record(base64.urlsafe_b64decode(token.split(b".")[1] + b"=="))
        now = calendar.timegm((*map(int, (job.date or today()).split("-")), 0, 0, 0))
        return claims.get("nbf", now) <= now < claims.get("exp", now + 1)

    def learn(self, world, job, signed, complete):
        if not signed and not complete:
            return
        tokens = split_lines(read(job.at(job.envelope_path)))
        if [base64.urlsafe_b64decode(token.split(b".")[1] + b"==") for token in tokens] != [i.message for i in signed]:
            raise Disagreement("the payloads are not the lines of the input")
        for token in tokens:
            note(world, token, Claim(job.keys[0], token))

    def verify(self, world, job, items, all_items):
        return Findings(
            {i.name: holds(world, job, i.message, i.message) and self.in_date(job, i.message) for i in items}
        )

    def damage(self, rng, content):
        lines = split_lines(content)
        chosen = rng.randrange(len(lines))
        lines[chosen] = flipped(rng, lines[chosen])
        return b"".join(line + b"\n" for line in lines)


class SignedNames(Envelope):
    """One signed list of names and SHA-256 digests."""

    confines = True
    names_files = True

    def digests(self, world, job):
        """By name; None unless a trusted key signed the list."""
        raise NotImplementedError

    def meets_policy(self, world, job):
        return True

    def verify(self, world, job, items, all_items):
        digests = self.digests(world, job)
        if digests is None:
            return Findings(vouched_for=False)
        given = {item.name for item in items}
        found = Findings(vouched_for=self.meets_policy(world, job))
        for name in given & digests.keys() if job.source in ("operands", "batch") else digests:
            item = file_item(job, name, confined=True)
            gone = not item.path.exists() and (job.follow_links or real(item.path.parent).is_relative_to(root_of(job)))
            found.files_read += [item.path] * (gone or item.message is not None)
            if gone and job.ignore_missing:
                found.excused.add(name)
            else:
                found.good[name] = item.message is not None and sha256(item.message) == digests[name]
        for item in items:
            if item.name in digests:
                continue
            if job.allow_extra and job.source == "tree":
                found.excused.add(item.name)
            else:
                found.good[item.name] = False
        return found


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class Bundle(SignedNames):
    flag = "--bundle"
    kind = "bundle"
    example = ("old", "--bundle")
    has_policy = True
    expires = True

    def may_replace(self, world, job, older):
        own = {world.key_id(key) for key in job.keys}
        bundle = json.loads(older)
        is_attestation = b"urn:model:claim" in signature_in(bundle, "payload")
        signers = {signature["keyid"] for signature in bundle["signatures"]}
        return bool(signers) and signers <= own and is_attestation == isinstance(self, Attestation)

    def subjects(self, world, statement):
        """The SHA-256 digest of the content that it lists under each name."""
        return {subject["name"]: subject["digest"]["sha256"] for subject in statement["subject"]}

    def learn(self, world, job, signed, complete):
        if not complete:
            return
        bundle = json.loads(read(job.at(job.envelope_path)))
        payload = base64.b64decode(bundle["payload"])
        statement = json.loads(payload)
        if self.subjects(world, statement) != {item.name: sha256(item.message) for item in signed}:
            raise Disagreement(f"the bundle's subjects are {self.subjects(world, statement)}")
        expires = job.date and f"{job.date}T00:00:00Z"
        if statement["predicate"]["meta"] != job.meta or statement["predicate"].get("expires") != expires:
            raise Disagreement(f"the bundle's predicate is {statement['predicate']}")
        by_id = {signature["keyid"]: signature_in(signature, "sig") for signature in bundle["signatures"]}
        for key in job.keys:
            note(world, by_id.get(world.key_id(key)), Claim(key, payload))

    @staticmethod
    def opened(world, job):
        """The trusted keys that signed it, and the statement if there are any."""
        content = read(job.at(job.envelope_path))
        if content is None:
            return set(), None
        bundle = json.loads(content)
        payload = base64.b64decode(bundle["payload"])
        signatures = [signature_in(signature, "sig") for signature in bundle["signatures"]]
        signers = {world.claims[each].key for each in signatures if holds(world, job, each, payload)}
        return signers, json.loads(payload) if signers else None

    def digests(self, world, job):
        _, statement = self.opened(world, job)
        return statement and self.subjects(world, statement)

    def meets_policy(self, world, job):
        signers, statement = self.opened(world, job)
        if statement["predicate"].get("expires", "9999")[:10] <= (job.date or today()):
            return False
        if not signers.issuperset(job.keyring.required):
            return False
        return len(signers) >= job.threshold and job.meta.items() <= statement["predicate"]["meta"].items()

    def damage(self, rng, content):
        bundle = json.loads(content)
        signatures = bundle["signatures"]
        match rng.choice(["payload", "flip", "strip", "repeat"]):
            case "payload":
                bundle = with_flipped(rng, bundle, "payload")
            case "flip" if signatures:
                signatures[0] = with_flipped(rng, signatures[0], "sig")
            case "strip":
                del signatures[-1:]
            case "repeat":
                bundle["signatures"] = signatures[:1] * 2
        return json.dumps(bundle).encode()


class ParallelBundle(Bundle):
    """Python has no ParallelHash, so the model notes what each digest stood for when pqsign wrote it."""

    def format_words(self, world, job):
        return ["--digest=parallelhash256"] * job.signing

    @staticmethod
    def listed(statement):
        return {subject["name"]: subject["digest"]["parallelhash256"] for subject in statement["subject"]}

    def subjects(self, world, statement):
        return {name: sha256(world.claims[digest].message) for name, digest in self.listed(statement).items()}

    def learn(self, world, job, signed, complete):
        if complete:
            listed = self.listed(json.loads(signature_in(json.loads(read(job.at(job.envelope_path))), "payload")))
            for item in signed:
                note(world, listed.get(item.name), Claim("no key", item.message))
        super().learn(world, job, signed, complete)


class Attestation(Bundle):
    has_policy = False
    expires = False

    def stock_up(self, folder):
        (folder / "predicate").write_text('{"meta":{}}')

    def format_words(self, world, job):
        return ["--predicate-type=urn:model:claim"] + [f"--predicate={world.keys / 'predicate'}"] * job.signing


class Sums(SignedNames):
    """For verifying only: the list is written as sha256sum would, and signed as any file is."""

    flag = "--sums"

    def named_inputs(self, job):
        return [job.at(job.envelope_path + ending) for ending in ("", ".sig")]

    def digests(self, world, job):
        text, signature = map(read, self.named_inputs(job))
        if not holds(world, job, signature, text):
            return None
        return {line[66:].decode(): line[:64].decode() for line in split_lines(text)}

    def damage(self, rng, content):
        return flipped(rng, content)


def merkle_root(lines):
    if not lines:
        return hashlib.sha256().digest()
    if len(lines) == 1:
        return hashlib.sha256(b"\0" + lines[0]).digest()
    split = 1 << (len(lines) - 1).bit_length() - 1
    return hashlib.sha256(b"\1" + merkle_root(lines[:split]) + merkle_root(lines[split:])).digest()


class Seal(Envelope):
    sources = ("lines",)
    flag = "--seal"
    kind = "seal"
    example = ("--lines", "old", "--seal")
    has_policy = True
    grows = True

    @staticmethod
    def whole_lines(job):
        return read(job.at(job.source_path)).split(b"\n")[:-1]

    def history(self, world, job):
        """The Findings about the sealed lines, the last good line of the seal, and whether a bad one follows that."""
        lines, name = self.whole_lines(job), stored_name(job, job.envelope_path)
        found, sealed, last, flawed = Findings(named_often=name), 0, None, False
        content = read(job.at(job.envelope_path)) or b""
        for line in split_lines(content) if is_seal(content) else []:
            envelope = json.loads(line)
            payload = base64.b64decode(envelope["payload"])
            signatures = [signature_in(signature, "sig") for signature in envelope["signatures"]]
            signers = {world.claims[each].key for each in signatures if holds(world, job, each, payload)}
            checkpoint = json.loads(payload) if signers else None
            if checkpoint is None or checkpoint["size"] < sealed or line == last:
                flawed = True
                continue
            size = checkpoint["size"]
            if not job.signing and (len(signers) < job.threshold or not job.meta.items() <= checkpoint["meta"].items()):
                found.vouched_for = False
            good = not flawed and size <= len(lines) and merkle_root(lines[:size]).hex() == checkpoint["root"]
            found.good |= dict.fromkeys(range(sealed + 1, size + 1) or [name] * flawed, good)
            sealed, last, flawed = size, line, False
        return found, last and json.loads(last), flawed

    @staticmethod
    def checkpoint_in(envelope):
        return json.loads(base64.b64decode(envelope["payload"])) if envelope else {"size": 0}

    def left_to_sign(self, world, job, items):
        found, last, flawed = self.history(world, job)
        own_ids = {world.key_id(key) for key in job.keys}
        drops_a_key = last and any(signature["keyid"] not in own_ids for signature in last["signatures"])
        if flawed or not all(found.good.values()) or drops_a_key:
            return None
        if items and not self.whole_lines(job):
            if job.force:
                raise LeftOpen  # whether a file of another kind has been emptied by then
            return None
        return items[self.checkpoint_in(last)["size"] : len(self.whole_lines(job))]

    def learn(self, world, job, signed, complete):
        if not complete:
            return
        envelope = json.loads(split_lines(read(job.at(job.envelope_path)))[-1])
        payload = base64.b64decode(envelope["payload"])
        checkpoint, lines = json.loads(payload), self.whole_lines(job)
        if [checkpoint[name] for name in ("size", "root", "meta")] != [len(lines), merkle_root(lines).hex(), job.meta]:
            raise Disagreement(f"the last checkpoint is {checkpoint}")
        by_id = {signature["keyid"]: signature_in(signature, "sig") for signature in envelope["signatures"]}
        for key in job.keys:
            note(world, by_id.get(world.key_id(key)), Claim(key, payload))

    def verify(self, world, job, items, all_items):
        if read(job.at(job.envelope_path)) is None:
            return Findings(vouched_for=False)
        found, last, flawed = self.history(world, job)
        found.may_be_empty = True
        rest = range(self.checkpoint_in(last)["size"] + 1, len(self.whole_lines(job) if flawed else items) + 1)
        if flawed or not last:
            found.good |= dict.fromkeys(rest or [found.named_often], False)
        elif job.allow_extra:
            found.excused = set(rest)
        else:
            found.good |= dict.fromkeys(rest, False)
        return found

    def damage(self, rng, content):
        lines = split_lines(content)
        chosen = rng.randrange(len(lines))
        match rng.choice(["drop", "repeat", "reverse", "change", "change"]):
            case "drop":
                del lines[chosen]
            case "repeat":
                lines.append(lines[chosen])
            case "reverse":
                lines.reverse()
            case "change":
                lines[chosen] = Bundle().damage(rng, lines[chosen])
        return b"".join(line + b"\n" for line in lines)


ENVELOPES = (Beside(), Mirrored(), SignatureList(), SignedRecords(), Bundle(), Sums(), Seal())
ENVELOPES += (Cms(), MirroredCms(), Ssh(), Tokens(), Attestation(), ParallelBundle(), OpenPgp(), MirroredOpenPgp())
