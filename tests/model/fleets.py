"""
An authority's life: records get certificates under drawn profiles, serials are revoked, and certificates and CMS
signatures are verified. The model is pqsign-cert(1).
"""

import base64
import json
from dataclasses import dataclass

from envelopes import Disagreement
from lives import Life
from profiles import PURPOSES, allows, draw_identity, draw_profile

STEPS = 10


@dataclass
class Issued:
    serial: str
    subject: str
    purposes: list
    der: bytes


def escaped(value):
    """Every byte but a star, which may not be."""
    return "".join("*" if byte == ord("*") else f"\\{byte:02x}" for byte in value.encode())


def subject_text(subject):
    return ",".join(f"{kind}={escaped(value)}" for kind, value in reversed(subject))


class Fleet(Life):
    def __init__(self, random, setting, top, log):
        super().__init__(random, setting, top, log)
        self.issued = []
        self.lists = {}  # by its file, the number and the serials of each

    def note(self, command, succeeds):
        self.outcomes.append((command, "Fleet", "succeeds" if succeeds else "fails"))
        return succeeds

    def as_authority(self, command):
        return ["cert", command, "--device=cpu", "-k", self.key("p1", "key"), *["--cert=ca"] * (command != "create")]

    def play(self):
        self.top.mkdir()
        (self.top / "app").write_text("app")
        self.run(True, *self.as_authority("create"), "--subject=OU=Root", "--ca", "--expires=52w", "-o", "ca")
        for _ in range(STEPS):
            steps = [self.revoke_some, self.verify_one, self.sign_file] * 2
            self.random.choice([self.issue, *steps] if self.issued else [self.issue])()

    def issue(self):
        profile = draw_profile(self.random)
        asked = [draw_identity(self.random, profile) for _ in range(8)]
        key = "".join((self.setting.keys / "p2.pub").read_text().splitlines()[1:-1])
        records = [
            {"public_key_base64": key, "subject": subject_text(subject), "names": list(map(":".join, names))}
            for subject, names in asked
        ]
        (self.top / "profile").write_text(json.dumps(profile))
        (self.top / "records").write_text("".join(json.dumps(record) + "\n" for record in records))
        allowed = [allows(profile, *each) for each in asked]
        result = self.run(None, *self.as_authority("issue"), "--profile=profile", "--jsonl=records")
        answers = [json.loads(line) for line in result.stdout.splitlines()]
        if ["serial" in answer for answer in answers] != allowed or (result.returncode == 0) != all(allowed):
            raise Disagreement(f"under {profile}, of {asked}, just these should be issued: {allowed}")
        for answer in answers:
            if self.note("issue", "serial" in answer):
                der = base64.b64decode(answer["certificate_base64"])
                self.issued.append(Issued(answer["serial"], answer["subject"], profile["purposes"], der))

    def revoke_some(self):
        serials = {each.serial for each in self.random.sample(self.issued, self.random.randint(0, 1))}
        (self.top / "serials").write_text("# lost\n" + "\n".join(serials))
        previous, output = self.random.choice([None, *self.lists, *self.lists]), self.random.choice("xy")
        number, kept = self.lists.get(previous, (0, set()))
        older_number, older = self.lists.get(output, (0, set()))
        follows = self.note("crl", number + 1 > older_number and older <= kept | serials)
        words = ["--serials=serials", f"--previous={previous}" if previous else "--first", "--expires=1d", "-o", output]
        self.run(follows, *self.as_authority("crl"), *words)
        if follows:
            self.lists[output] = (number + 1, kept | serials)

    def draw_check(self):
        """A certificate, the options that judge it, and whether it stands under them."""
        certificate = self.random.choice(self.issued)
        (self.top / "certificate").write_bytes(certificate.der)
        lists = self.random.sample(list(self.lists), self.random.randint(0, len(self.lists)))
        is_late = self.random.random() < 0.1
        words = ["--device=cpu", "--ca=ca", *(f"--crl={name}" for name in lists), *["--at=2d"] * is_late]
        return certificate, words, not is_late and not any(certificate.serial in self.lists[name][1] for name in lists)

    def verify_one(self):
        certificate, words, stands = self.draw_check()
        purpose = self.random.choice([*PURPOSES, *certificate.purposes * 4])
        is_good = self.note("verify", stands and purpose in certificate.purposes)
        (self.top / "answer").write_text(json.dumps({"certificate_base64": base64.b64encode(certificate.der).decode()}))
        given = self.random.choice(["certificate", "--jsonl=answer"])
        self.run(is_good, "cert", "verify", *words, f"--purpose={purpose}", given)

    def sign_file(self):
        certificate, words, stands = self.draw_check()
        signs = certificate.purposes != ["ca"]
        self.run(signs, *self.signing(["p2"]), "--format=cms", "--cert=certificate", "app")
        signer = self.random.choice([certificate] * 4 + self.issued[:1]).subject or "CN=nobody"
        if signs:
            is_good = stands and "code-signing" in certificate.purposes and signer == certificate.subject
            self.run(self.note("cms", is_good), "verify", "--format=cms", *words, f"--signer={signer}", "app")
