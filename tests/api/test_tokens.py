import json
import operator
import resource

import numpy as np
import pqsign
import pyarrow as pa
import pytest
from jwcrypto import jwk, jws
from programs import command

PAYLOADS = [b"a", b"ab", b"abc", b"two\nlines", bytes(range(256)), bytes(100_000)]


def jwk_of(key):
    return jwk.JWK.from_json(pqsign.run("pubkey", key=key, format="jwk").text)


def test_jwcrypto_verifies_the_tokens(key):
    theirs = jwk_of(key)
    for text, payload in zip(key.sign_tokens(PAYLOADS, header={"cty": "bytes"}), PAYLOADS, strict=True):
        token = jws.JWS()
        token.allowed_algs = ["ML-DSA-44"]
        token.deserialize(text, theirs)
        assert token.payload == payload
        assert token.jose_header == {"alg": "ML-DSA-44", "kid": theirs.thumbprint(), "cty": "bytes"}


def test_they_are_the_commands_tokens(key, project):
    key.save("k")
    lines = [b"%d" % 7**number for number in range(600)]
    (project / "in").write_bytes(b"".join(line + b"\n" for line in lines))
    theirs = command("sign", "-k", "k.key", "--format", "jws", "--lines", "in", "--deterministic").split()
    assert key.sign_tokens(lines, deterministic=True, threads=3) == theirs
    verdicts = pqsign.verify_tokens("k.pub", theirs, threads=3)
    assert verdicts.all() and verdicts.payloads == lines
    assert [each.line for each in verdicts.outcome.verdicts] == list(range(1, 601))


def test_only_an_accepted_token_gives_its_payload(key):
    other, stranger = (pqsign.PrivateKey.generate("ml-dsa-44") for _ in range(2))
    (first,), (second,), (third,) = (each.sign_tokens([b"mine"]) for each in (key, other, stranger))
    header, _, signature = first.split(".")
    tokens = [first, f"{header}.eW91cnM.{signature}", "", second.encode(), third, "eyJhbGciOiJub25lIn0.eW91cnM."]

    verdicts = pqsign.verify_tokens([key.public_key, other.public_key], tokens)
    assert verdicts == [True, False, False, True, False, False]
    assert verdicts.payloads == pa.array(verdicts.payloads).to_pylist() == [b"mine", None, None, b"mine", None, None]
    details = verdicts.outcome.verdicts
    assert [each.key_id for each in details] == [key.key_id, None, None, other.key_id, None, None]
    assert "'none'" in details[5].reason

    revoked = key.public_key.verify_tokens([first], revoked=key.public_key)
    assert revoked == [False] and revoked.payloads == [None]
    assert not key.public_key.verify_tokens([]).all()
    with pytest.raises(pqsign.Error, match="public_key is empty"):
        pqsign.verify_tokens([], tokens)


def test_a_token_is_held_to_its_dates(key):
    claims = [{"exp": 1000}, {"nbf": 4e9}, {"exp": 4e9}]
    tokens = key.sign_tokens([f" {json.dumps(each)}\n".encode() for each in claims], header={"typ": "JWT"})
    assert key.public_key.verify_tokens(tokens) == [False, False, True]
    assert key.public_key.verify_tokens(tokens, at="2100-01-01") == [False, True, False]
    with pytest.raises(pqsign.Error, match="index 1"):
        key.sign_tokens([b"{}", b"not JSON"], header={"typ": "JWT"})


def test_tokens_are_an_arrow_array_and_their_memory_can_be_used_again(key):
    tokens = key.sign_tokens(pa.array(PAYLOADS))
    array = pa.array(tokens)
    array.validate(full=True)
    assert (array.to_pylist(), array.buffers()[-1].address) == (list(tokens), pa.py_buffer(tokens.buffer).address)
    assert key.public_key.verify_tokens(array[1:]).payloads == PAYLOADS[1:]

    again = key.sign_tokens([b"short"], out=tokens.buffer)
    assert again.buffer.obj is tokens.buffer.obj and key.public_key.verify_tokens(again).all()
    with pytest.raises(ValueError, match="needs"):
        key.sign_tokens([b"short"], out=bytearray(100))
    assert len(pa.array(key.sign_tokens([]))) == 0


@pytest.mark.parametrize(
    ("words", "options"),
    [("alg", {"header": {"alg": "none"}}), ("context", {"context": "orders"}), ("no token", {"format": "raw"})],
)
def test_what_a_token_cannot_have_is_refused(key, words, options):
    with pytest.raises(pqsign.Error, match=words):
        key.sign_tokens([b"one"], **options)


def test_many_keys_take_one_descriptor(project):
    pqsign.run("keygen", output="k", alg="ml-dsa-44", count=300)
    pems = [
        pem + "-----END PUBLIC KEY-----"
        for pem in (project / "k.pub").read_text().split("-----END PUBLIC KEY-----")[:-1]
    ]
    last = pqsign.PrivateKey.parse("-----BEGIN" + (project / "k.key").read_text().split("-----BEGIN")[-1])
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, before[1]))
    try:
        assert pqsign.verify_tokens(map(pqsign.PublicKey.parse, pems), last.sign_tokens([b"one"])).all()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
def test_dates_are_not_hidden_by_a_wide_encoding(key, encoding):
    payload = ' {"exp": 1}'.encode(encoding)
    assert json.loads(payload) == {"exp": 1}
    token = jws.JWS(payload)
    token.allowed_algs = ["ML-DSA-44"]
    key_pair = jwk.JWK.from_pem(key.pem().encode())
    token.add_signature(key_pair, protected={"alg": "ML-DSA-44"})
    verdicts = key.public_key.verify_tokens([token.serialize(compact=True)])
    assert verdicts == [False] and "not in UTF-8" in verdicts.outcome.verdicts[0].reason
    with pytest.raises(pqsign.Error, match="not in UTF-8"):
        key.sign_tokens([payload])


def test_a_text_that_has_no_utf8_fails_alone(key):
    assert key.public_key.verify_tokens([*key.sign_tokens([b"a"]), "\ud800"]) == [True, False]


def test_nothing_about_a_refused_token_is_true(key):
    assert key.public_key.verify_tokens(key.sign_tokens([b"a"])).outcome
    outcome = key.public_key.verify_tokens(["forged"]).outcome
    for each in (outcome, outcome.verdicts[0], outcome.verdicts[0].status):
        assert not (each or any(each != false for false in (False, np.False_)))
        with pytest.raises(TypeError):
            operator.ne(each, 0)
