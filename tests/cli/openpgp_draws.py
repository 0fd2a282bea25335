"""
Draws certificates, signatures and clear texts, some with faults. pqsign may accept none that Sequoia refuses, none with
a fault that its manual names, and must accept each that has no fault.

Usage: openpgp_draws.py DRAWS [SEED]   in an empty directory
"""

import collections
import json
import random
import subprocess
import sys
import time
from pathlib import Path

import pysequoia as sq

sys.path.append(str(Path(__file__).resolve().parent.parent / "support"))
import openpgp as pgp
from openpgp import Key, packet, subpacket

DAY = 86400
NOW = int(time.time())
BORN, BOUND, SIGNED, LATER = (NOW - days * DAY for days in (100, 90, 50, 20))

OF_PRIMARY = ("expired", "expired since", "revoked", "retired since", "no direct", "user id expired", "critical")
OF_PRIMARY += ("foreign direct", "shortened")
OF_SUBKEY = ("subkey expired", "subkey expired since", "subkey revoked", "misplaced revocation", "unbound", "no back")
OF_SUBKEY += ("foreign back", "swapped", "foreign binding", "no flag", "unhashed flag", "flag withdrawn", "bound later")
OF_SUBKEY += ("binding expired", "critical binding", "back of other type", "weak binding")
OF_SIGNATURE = ("eddsa half", "ml-dsa half", "content", "other type", "weak digest", "unknown critical", "before key")
OF_SIGNATURE += ("critical notation", "future", "signature expired", "other issuer", "long", "short", "wrong signer")
FAULTS = OF_PRIMARY + OF_SUBKEY + OF_SIGNATURE
HARMLESS = ("expires later", "extended", "text", "unknown subpacket", "old user id", "other revoked", "third party")
HARMLESS += ("forged revocation", "by primary", "other digest", "padding")
UNJUDGED = ("flip in certificate", "flip in signature")  # by the manual; Sequoia alone says


def flipped(rng, content, start=0, end=None):
    changed = bytearray(content)
    changed[rng.randrange(start, end or len(content))] ^= 1 << rng.randrange(8)
    return bytes(changed)


class Case:
    def __init__(self, rng, traits):
        self.rng, self.traits = rng, traits
        self.primary, self.subkey, self.sibling, self.stranger = (Key(rng, BORN) for _ in range(4))
        self.by_primary = "by primary" in traits and not traits & set(OF_SUBKEY)

    def terms(self, **by_trait):
        return b"".join(value for trait, value in by_trait.items() if trait.replace("_", " ") in self.traits)

    def own_part(self):
        primary, has = self.primary, self.traits.__contains__
        flags = subpacket(pgp.FLAGS, b"\3" if self.by_primary else b"\1")
        lifetimes = {"expired": 30, "expired since": 80, "extended": 30, "expires later": 400}
        days = min((days for trait, days in lifetimes.items() if has(trait)), default=0)
        terms = flags + subpacket(pgp.KEY_LIFETIME, days * DAY) * bool(days)
        terms += self.terms(critical=subpacket(pgp.CRITICAL | 100, b"x"))

        def direct(when, terms, signer=primary):
            return packet(2, signer.sign(pgp.DIRECT, primary.form, when, terms, issuer=primary))

        def on_user_id(text, when, terms, kind=pgp.CERTIFICATION, signer=primary):
            return packet(2, signer.sign(kind, primary.form + pgp.user_id_form(text), when, terms))

        def revocation(reason, signer=primary):
            terms = subpacket(pgp.REASON, bytes([reason]))
            return packet(2, signer.sign(pgp.REVOCATION, primary.form, LATER, terms, issuer=primary))

        renewals = []
        if has("extended") and not self.traits & {*OF_PRIMARY}:
            renewals.append((BOUND, flags))
        if has("shortened"):
            renewals.append((BOUND + 1, flags + subpacket(pgp.KEY_LIFETIME, 30 * DAY)))
        part = packet(6, primary.body)
        for when, each in [(BORN, terms), *renewals] * (not has("no direct")):
            part += direct(when, each, self.stranger if has("foreign direct") else primary)
        part += self.terms(revoked=revocation(2), retired_since=revocation(3))
        part += self.terms(forged_revocation=revocation(2, self.stranger))

        brief = flags + subpacket(pgp.KEY_LIFETIME, 30 * DAY)
        part += packet(13, b"Ann")
        for when, each in [(BORN, brief)] if has("user id expired") else [(BORN, terms), *renewals]:
            part += on_user_id(b"Ann", when, each)
        part += self.terms(third_party=on_user_id(b"Ann", BOUND + 2, brief, signer=self.stranger))
        if has("old user id"):
            part += packet(13, b"Old") + on_user_id(b"Old", BORN, brief)
            part += on_user_id(b"Old", BOUND, b"", pgp.USER_ID_REVOCATION)
        return part

    def binding(self, when=BOUND, flags=b"\2"):
        primary, has = self.primary, self.traits.__contains__
        covered = primary.form + (self.sibling if has("swapped") else self.subkey).form
        back_signer = self.stranger if has("foreign back") else self.sibling if has("swapped") else self.subkey
        back_type = pgp.BINDING if has("back of other type") else pgp.BACK
        back = subpacket(pgp.EMBEDDED, back_signer.sign(back_type, covered, when, issuer=self.subkey))
        flag = subpacket(pgp.FLAGS, b"\x20" if has("no flag") else flags)
        terms = back * (not has("no back")) + flag * (not has("unhashed flag"))
        terms += self.terms(
            subkey_expired_since=subpacket(pgp.KEY_LIFETIME, 80 * DAY),
            subkey_expired=subpacket(pgp.KEY_LIFETIME, 30 * DAY),
            binding_expired=subpacket(pgp.LIFETIME, 10 * DAY),
            critical_binding=subpacket(pgp.CRITICAL | 101, b""),
        )
        signer = self.stranger if has("foreign binding") else primary
        digest = 11 if has("weak binding") else 10
        return packet(2, signer.sign(pgp.BINDING, covered, when, terms, flag * has("unhashed flag"), digest, primary))

    def certificate(self):
        primary, has = self.primary, self.traits.__contains__

        def revocation(key):
            return packet(2, primary.sign(pgp.SUBKEY_REVOCATION, primary.form + key.form, LATER))

        own = packet(14, self.subkey.body)
        own += self.binding(LATER if has("bound later") else BOUND) * (not has("unbound"))
        own += self.binding(LATER + 1, b"\x20") if has("flag withdrawn") else b""
        own += self.terms(subkey_revoked=revocation(self.subkey))
        other = primary.bind(self.sibling, BOUND)
        other += self.terms(other_revoked=revocation(self.sibling), misplaced_revocation=revocation(self.subkey))
        whole = self.own_part() + b"".join(self.rng.sample([own, other], 2)) + self.terms(padding=packet(21, b"pad"))
        return flipped(self.rng, whole) if has("flip in certificate") else whole

    def signature(self, data, kind):
        rng, has = self.rng, self.traits.__contains__
        key = self.primary if self.by_primary else self.subkey
        terms = self.terms(
            unknown_subpacket=subpacket(102, b"x"),
            unknown_critical=subpacket(pgp.CRITICAL | 102, b"x"),
            critical_notation=subpacket(pgp.CRITICAL | pgp.NOTATION, b"\x80\0\0\0\0\3\0\1a@bc"),
            signature_expired=subpacket(pgp.LIFETIME, DAY),
        )
        when = NOW + DAY if has("future") else BORN - DAY if has("before key") else SIGNED
        digest = (
            rng.choice([2, 11]) if has("weak digest") else rng.choice([8, 9, 12, 14]) if has("other digest") else 10
        )
        kind = rng.choice([2, 0x13, 0x40]) if has("other type") else kind
        signer = self.stranger if has("wrong signer") else key
        issuer = self.sibling if has("other issuer") else key
        body = signer.sign(kind, data + b"." * has("content"), when, terms, digest=digest, issuer=issuer)
        value = len(body) - 64 - 3309
        body = flipped(rng, body, value, value + 64) if has("eddsa half") else body
        body = flipped(rng, body, value + 64) if has("ml-dsa half") else body
        body = flipped(rng, body, 0, value) if has("flip in signature") else body
        return packet(2, body[:-1] if has("short") else body + b"\0" * has("long"))


def sequoia(certificate, content, signature=None):
    """What it takes to be signed, or None."""
    try:
        certificates = [sq.Cert.from_bytes(certificate)]
        result = sq.verify(
            bytes=content, store=lambda _: certificates, signature=signature and sq.Sig.from_bytes(signature)
        )
    except RuntimeError:
        return None
    return (content if signature else result.bytes) if result.valid_sigs else None


def pqsign(*words):
    result = subprocess.run(["pqsign", "verify", "--format=openpgp", *words], capture_output=True, check=False)
    assert result.returncode in (0, 1, 2), result
    return result


def draw_traits(rng, number):
    """Each fault comes alone first."""
    pool = (*FAULTS, *HARMLESS)
    if number < len(pool):
        return {pool[number]}
    faults = rng.sample(rng.choice([FAULTS, FAULTS, UNJUDGED]), rng.choice([0, 1, 1, 2]))
    return {*faults, *rng.sample(HARMLESS, rng.randrange(4))}


def detached(rng, draws, tally):
    cases = {}
    for number in range(draws):
        case = Case(rng, draw_traits(rng, number))
        content = b"one \ntwo\r\n" + rng.choice([b"", b"\n", b"three\rfour"])
        is_text = "text" in case.traits
        data = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n").replace(b"\n", b"\r\n") if is_text else content
        certificate, signature = case.certificate(), case.signature(data, pgp.TEXT if is_text else pgp.BINARY)
        name = f"case{number}"
        Path(f"{name}.pub").write_bytes(rng.choice([certificate, pgp.armour("PUBLIC KEY BLOCK", certificate)]))
        Path(f"{name}.sig").write_bytes(signature)
        Path(name).write_bytes(content)
        cases[name] = (case.traits, sequoia(certificate, content, signature) is not None)

    # A damaged certificate stops a job, so each of those has its own.
    alone = [name for name, (traits, _) in cases.items() if "flip in certificate" in traits]
    verdicts = {}
    for names in [[name] for name in alone] + [[name for name in cases if name not in alone]]:
        lines = pqsign("--json", *(word for name in names for word in ("-p", f"{name}.pub", name))).stdout.splitlines()
        verdicts |= {record["path"]: record for record in map(json.loads, lines)}
    for name, (traits, theirs) in cases.items():
        ours = verdicts.get(name, {}).get("status") == "ok"
        story = f"{name} {traits}: Sequoia {theirs}, pqsign {verdicts.get(name)}"
        assert theirs or not ours, story
        assert traits & set(UNJUDGED) and not traits & set(FAULTS) or ours == (not traits & set(FAULTS)), story
        tally["detached", theirs, ours] += 1


CHANGES = (
    (b"", b""),
    (b"\n", b"\r\n"),
    (b"alpha", b"alpha \t"),
    (b"alpha", b"- alpha"),
    (b"MESSAGE-----\n", b"MESSAGE-----\nHash: SHA512\n"),
    (b"MESSAGE-----\n", b"MESSAGE-----\nHash: forged\n"),
    (b"MESSAGE-----\n", b"MESSAGE-----\nComment: forged\n"),
    (b"MESSAGE-----\n\n", b"MESSAGE-----\n"),
    (b"MESSAGE-----\n\n", b"MESSAGE-----\n \n"),
    (b"-----BEGIN PGP SIGNED", b"forged\n-----BEGIN PGP SIGNED"),
    (b"END PGP SIGNATURE-----\n", b"END PGP SIGNATURE-----\nforged\n"),
    (b"alpha", b" alpha"),
    (b"alpha", b"alpha\0"),
    (b"alpha", b"alpha\x0b"),
    (b"alpha\n", b"alpha\r"),
    (b"alpha\n", b"alpha\r\r\n"),
    (b"alpha\n", b"alpha\n\n"),
    (b"- -dash", b"-dash"),
    (b"- -dash", b"- - -dash"),
    (b"- -----BEGIN", b"-----BEGIN"),
    (b"\n-----BEGIN PGP SIGNATURE", b"\n\n-----BEGIN PGP SIGNATURE"),
    (b"\n\n", b"\n- \n"),
)
HARMLESS_CHANGES = 5


def clear(rng, draws, tally):
    case = Case(rng, set())
    certificate = case.certificate()
    Path("clear.pub").write_bytes(certificate)
    for number in range(draws):
        lines = [b"alpha", b"-dash", b"", b"-----BEGIN PGP SIGNATURE-----", b"From here"]
        rng.shuffle(lines)
        text = b"".join(b"- " * line.startswith(b"-") + line + b"\n" for line in lines)
        signature = pgp.armour("SIGNATURE", case.signature(b"\r\n".join(lines), pgp.TEXT))
        whole = b"-----BEGIN PGP SIGNED MESSAGE-----\n\n" + text + signature
        changes = [CHANGES[number]] if number < len(CHANGES) else rng.sample(CHANGES, rng.randrange(3))
        for old, new in changes:
            whole = whole.replace(old, new)
        if number >= len(CHANGES) and not changes:
            whole = flipped(rng, whole, 0, len(whole) - len(signature) + 40)

        Path("clear").write_bytes(whole)
        ours, theirs = pqsign("-p", "clear.pub", "--clear", "clear", "-o", "-"), sequoia(certificate, whole)
        story = f"{changes}: {whole[:200]}: Sequoia {theirs}, pqsign {ours}"
        if ours.returncode == 0:
            assert theirs is not None and ours.stdout == b"\n".join(lines), story
        else:
            assert number >= HARMLESS_CHANGES and ours.returncode == 1 and ours.stdout == b"", story
        tally["clear", theirs is not None, ours.returncode == 0] += 1


def main(draws, seed="1"):
    rng, tally = random.Random(seed), collections.Counter()
    detached(rng, int(draws), tally)
    clear(rng, max(len(CHANGES), int(draws) // 3), tally)
    for (kind, theirs, ours), count in sorted(tally.items()):
        print(
            f"{kind}: Sequoia {'accepts' if theirs else 'refuses'}, pqsign {'accepts' if ours else 'refuses'}: {count}"
        )


main(*sys.argv[1:])
