"""Draws profiles and what might be asked of them, and says by regular expressions what pqsign-cert(1) allows."""

import ipaddress
import re

# Each pattern, with what it allows and with near misses.
SUBJECTS = {
    "CN=*": [[("CN", "d1")], [("CN", "é 2")], [("CN", "a,b")], [("CN", "10.0.0.1")], [("CN", "bank.com")]],
    "CN=dev-*,O=Acme": [
        [("O", "Acme"), ("CN", "dev-1")],
        [("CN", "dev-1"), ("O", "Acme")],
        [("O", "ACME"), ("CN", "dev-1")],
        [("O", "Acme"), ("CN", "dev-")],
        [("O", "Acme"), ("CN", "dev-1"), ("CN", "admin")],
        [("O", "Acme"), ("OU", "admins"), ("CN", "dev-1")],
    ],
    "CN=a*b*c": [[("CN", "a1b2c")], [("CN", "abc")], [("CN", "abbbc")], [("CN", "a1b2cd")]],
    "": [[]],
}
NAMES = {
    "dns:*.example.com": [
        *("d1.example.com", "D1.Example.COM", "a.b.example.com", "example.com", "d1.example.com.evil.org"),
        *("*.example.com", "d1.example.com."),
    ],
    "dns:web-*.Example.org": ["web-1.example.org", "web1.example.org", "xweb-1.example.org", "web-1.xexample.org"],
    "email:*@example.com": ["a.b@example.com", "a@EXAMPLE.com", "a@evil.org@example.com", "a@b.example.com"],
    "uri:spiffe://*.org/ns/*": [
        *("spiffe://a.org/ns/x.y", "SPIFFE://A.org/ns/x", "spiffe://a.org/NS/x", "spiffe://a.org/ns/x/y"),
        *("spiffe://a.org/ns/..", "spiffe://a.b.org/ns/x", "spiffe://evil/.org/ns/x", "spiffe://a.org:1/ns/x"),
    ],
    "ip:10.0.*.*": ["10.0.0.1", "10.0.255.9", "10.1.0.1", "::ffff:10.0.0.1"],
    "ip:fd00::/9": ["fd00::1", "fd7f::1", "fd80::1", "253.0.0.1"],
}
INSERTS = ("\0", "\0.example.com", "*", ".", " ", "  ", "\n", "=", "/O=x", "@", "%2e", "\u202e", "x", "X")
PURPOSES = ("client", "server", "code-signing", "ca")

LABEL = r"[a-z0-9]([a-z0-9-]*[a-z0-9])?"
HOST = rf"({LABEL}\.)*{LABEL}"


def draw_profile(chance):
    profile = {"expires": "1d", "purposes": chance.sample(PURPOSES, chance.choice((1, 1, 2)))}
    fields = {"subject": chance.sample(list(SUBJECTS), 2), "names": chance.sample(list(NAMES), 3)}
    if chance.random() < 0.2:
        del fields[chance.choice(list(fields))]
    return profile | fields


def draw_identity(chance, profile):
    """A subject, in a certificate's order, and pairs of a kind and a name."""

    def near(table, patterns):
        pattern = chance.choice(patterns if patterns and chance.random() < 0.9 else list(table))
        return pattern, table[pattern][0] if chance.random() < 0.5 else chance.choice(table[pattern])

    def spoiled(text):
        at = chance.randint(0, len(text))
        return text[:at] + chance.choice(INSERTS) + text[at:] if chance.random() < 0.15 else text

    subject = [(kind, spoiled(value)) for kind, value in near(SUBJECTS, profile.get("subject", [""]))[1]]
    names = []
    for _ in range(chance.choice((0, 1, 1, 2))):
        pattern, name = near(NAMES, profile.get("names"))
        kind = pattern.split(":")[0]
        names.append((kind, name if kind == "ip" else spoiled(name)))
    return subject, names


def as_written(kind, name):
    """With hosts and schemes in lower case."""
    caseless = {"dns": r"(?s).*", "email": r"(?s)@.*", "uri": r"^[^/]*//[^/]*", "ip": "^"}[kind]
    return re.sub(caseless, lambda found: found[0].lower(), name)


def fits(pattern, value, star):
    return re.fullmatch(star.join(map(re.escape, pattern.split("*"))), value) is not None


def subject_fits(pattern, subject):
    wanted = [part.split("=") for part in reversed(pattern.split(",")) if part]
    return len(wanted) == len(subject) and all(
        kind == wanted_kind and fits(text, value, "[^=*]+") and value.isprintable() and value == " ".join(value.split())
        for (wanted_kind, text), (kind, value) in zip(wanted, subject, strict=True)
    )


def name_fits(pattern, kind, name):
    wanted_kind, text = pattern.split(":", 1)
    if kind != wanted_kind:
        return False
    if kind == "ip":
        return ipaddress.ip_address(name) in ipaddress.ip_network(text.replace("*.*", "0.0/16"))
    text, name = as_written(kind, text), as_written(kind, name)
    if kind == "dns":
        return fits(text, name, "[^.]+") and re.fullmatch(HOST, name) is not None
    if kind == "email":
        return fits(text, name, r"[\w.+'-]+")
    segment = r"(?!\.\.?$)[A-Za-z0-9._~+-]+"
    return re.fullmatch(rf"spiffe://{LABEL}\.org/ns/{segment}", name) is not None


def allows(profile, subject, names):
    if not any(subject_fits(pattern, subject) for pattern in profile.get("subject", [""])):
        return False
    if not all(any(name_fits(pattern, *name) for pattern in profile.get("names", [])) for name in names):
        return False
    if not subject and (not names or "ca" in profile["purposes"]):
        return False
    if "server" not in profile["purposes"] or any(kind == "dns" for kind, _ in names):
        return True
    return bool(names) and all(" " in value or ("ip", value) in names for kind, value in subject if kind == "CN")
