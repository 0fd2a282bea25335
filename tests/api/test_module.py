import array
import concurrent.futures
import datetime
import hashlib
import json
import multiprocessing
import os
import pickle
import threading

import agreement
import numpy as np
import pqsign
import pytest
from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import mldsa
from programs import command

MESSAGES = [b"", b"one", bytearray(b"two"), memoryview(b"three"), bytes(100_000)]


@pytest.mark.parametrize("algorithm", ["ml-dsa-44", "ml-dsa-65", "ml-dsa-87"])
def test_cryptography_verifies_what_the_module_signs_and_the_reverse(algorithm):
    ours = pqsign.PrivateKey.generate(algorithm)
    theirs = serialization.load_pem_private_key(ours.pem().encode(), None)
    their_public = serialization.load_pem_public_key(ours.public_key.pem().encode())
    for message, signature in zip(MESSAGES, ours.sign_batch(MESSAGES, b"context"), strict=True):
        their_public.verify(signature, bytes(message), b"context")
        with pytest.raises(InvalidSignature):
            their_public.verify(signature, bytes(message))
    signatures = [theirs.sign(bytes(message), b"context") for message in MESSAGES]
    assert ours.public_key.verify_batch(MESSAGES, signatures, b"context") == [True] * len(MESSAGES)
    assert ours.public_key.verify_batch(MESSAGES, signatures) == [False] * len(MESSAGES)


@pytest.mark.parametrize("algorithm", [name for name in pqsign.ALGORITHMS if not name.endswith("s")])
def test_a_key_survives_its_files_and_the_command_reads_them(algorithm, tmp_path):
    made = pqsign.PrivateKey.generate(algorithm)
    made.save(tmp_path / "k")
    assert (tmp_path / "k.key").stat().st_mode & 0o777 == 0o600
    assert pqsign.PrivateKey.load(tmp_path / "k.key").public_key == made.public_key
    assert pqsign.PublicKey.load(tmp_path / "k.pub").algorithm == algorithm
    assert command("pubkey", "-k", tmp_path / "k.key") == made.public_key.pem()


def test_an_encrypted_key_needs_its_passphrase(key):
    pem = key.pem("two words")
    assert pqsign.PrivateKey.parse(pem, b"two words").key_id == key.key_id
    for wrong in (None, "other"):
        with pytest.raises(pqsign.Error, match="passphrase"):
            pqsign.PrivateKey.parse(pem, wrong)


def test_a_key_is_read_as_the_command_reads_it(key, tmp_path):
    key.save(tmp_path / "k")
    jwk = json.loads(command("pubkey", "-k", tmp_path / "k.key", "--format", "jwk"))
    assert pqsign.PublicKey.parse(json.dumps({"keys": [{"kty": "RSA"}, jwk]})) == key.public_key
    with pytest.raises(pqsign.Error, match="not for signatures"):
        pqsign.PublicKey.parse(json.dumps(jwk | {"use": "enc"}))


@pytest.mark.parametrize(("year", "valid"), [(2001, False), (2999, True)])
def test_a_certificate_counts_only_within_its_dates(key, year, valid):
    theirs = serialization.load_pem_private_key(key.pem().encode(), None)
    name = x509.Name.from_rfc4514_string("CN=k")
    start, end = (datetime.datetime(each, 1, 1, tzinfo=datetime.timezone.utc) for each in (2000, year))
    certificate = x509.CertificateBuilder(name, name, theirs.public_key(), 1, start, end).sign(theirs, None)
    public = pqsign.PublicKey.parse(certificate.public_bytes(serialization.Encoding.PEM))
    assert public.verify_batch([b"one"], [key.sign(b"one")]) == [valid]
    if not valid:
        with pytest.raises(pqsign.InvalidSignature, match="expired"):
            public.verify(b"one", key.sign(b"one"))


def test_a_result_is_no_truth_value(key):
    signatures = key.sign_batch([b"one", b"two"])
    verdicts = key.public_key.verify_batch([b"one", b"2"], signatures)
    assert (list(verdicts), verdicts[-1], verdicts[:1], verdicts.all()) == ([True, False], False, [True], False)
    for result in (signatures, verdicts):
        with pytest.raises(TypeError):
            bool(result)
    assert key.public_key.verify_batch([b"one", b"two"], signatures).all()
    assert not key.public_key.verify_batch([], key.sign_batch([])).all()


def test_no_slice_or_comparison_of_verdicts_passes_by_mistake(key):
    verdicts = key.public_key.verify_batch([b"forged"] * 2, key.sign_batch([b"good"] * 2))
    for mistake in (lambda: verdicts[:1], lambda: verdicts[::-1][:1], lambda: verdicts != False):  # noqa: E712
        with pytest.raises(TypeError):
            bool(mistake())
    assert not verdicts[:0].all()
    assert not np.all(verdicts)
    assert np.all(key.public_key.verify_batch([b"one"], key.sign_batch([b"one"])))


def test_mu_is_that_of_the_standard(key):
    theirs = serialization.load_der_private_key(key.der(), None)
    tr = hashlib.shake_256(key.public_key.raw()).digest(64)
    expected = [hashlib.shake_256(tr + b"\0\3ctx" + bytes(message)).digest(64) for message in MESSAGES]
    mu = key.public_key.mu_batch(MESSAGES, b"ctx")
    assert mu == expected
    for message, signature in zip(MESSAGES, key.sign_mu_batch(mu), strict=True):
        theirs.public_key().verify(signature, bytes(message), b"ctx")
    signatures = [theirs.sign_mu(each) for each in expected]
    assert key.public_key.verify_mu_batch(mu, signatures).all()
    assert key.public_key.verify_mu_batch(mu, signatures[::-1]) == [False, False, True, False, False]
    assert key.sign_mu(mu[1], deterministic=True) == key.sign(b"one", b"ctx", deterministic=True)


def test_seeds_and_raw_keys_are_those_of_cryptography():
    theirs = mldsa.MLDSA65PrivateKey.generate()
    ours = pqsign.PrivateKey.from_seed("ml-dsa-65", theirs.private_bytes_raw())
    assert ours.seed() == theirs.private_bytes_raw()
    assert ours.public_key.raw() == theirs.public_key().public_bytes_raw()
    assert serialization.load_der_public_key(ours.public_key.der()) == theirs.public_key()


@pytest.mark.parametrize("algorithm", [name for name in pqsign.ALGORITHMS if not name.endswith("s")])
def test_a_key_survives_each_of_its_forms(algorithm):
    made = pqsign.PrivateKey.generate(algorithm)
    from_raw = pqsign.PrivateKey.from_raw(algorithm, made.raw())
    copies = [from_raw, pqsign.PrivateKey.parse(made.der()), pqsign.PrivateKey.parse(from_raw.pem())]
    if not algorithm.startswith(("falcon", "slh-dsa")):
        copies.append(pqsign.PrivateKey.from_seed(algorithm, made.seed()))
    assert [(each.key_id, each.raw()) for each in copies] == [(made.key_id, made.raw())] * len(copies)
    public = made.public_key
    assert pqsign.PublicKey.from_raw(algorithm, public.raw()) == pqsign.PublicKey.parse(public.der()) == public


def test_verifying_one_signature_raises(key):
    signature = key.sign(b"one")
    key.public_key.verify(b"one", signature)
    for wrong in (signature[:-1], b"", key.sign(b"two")):
        with pytest.raises(pqsign.InvalidSignature):
            key.public_key.verify(b"one", wrong)


def test_the_rows_of_a_buffer_are_messages(key):
    rows = memoryview(os.urandom(1000 * 32)).cast("B", (1000, 32))
    first = key.sign_batch(rows, deterministic=True)
    assert first[999] == key.sign(rows.tobytes()[-32:], deterministic=True)
    again = key.sign_batch(rows, out=first.buffer)
    assert again.buffer.obj is first.buffer.obj
    assert key.public_key.verify_batch(rows, again.buffer.cast("B", (1000, again.width))).all()


def test_each_of_very_many_rows_keeps_its_place(key):
    count = 300_000
    rows = memoryview(array.array("Q", range(count))).cast("B").cast("B", (count, 8))
    signed = [0, 131_071, 131_072, 262_145, count - 1]  # about where one thread's share of the rows ends
    made = key.sign_batch([rows[index : index + 1].tobytes() for index in signed])
    signatures = pqsign.ByteStrings(count, made.width)
    signatures.sizes[:] = array.array("L", [0]) * count
    for index, signature in zip(signed, made, strict=True):
        signatures.buffer[index * made.width : (index + 1) * made.width] = signature
        signatures.sizes[index] = made.width
    verdicts = key.public_key.verify_batch(rows, signatures)
    assert [index for index, valid in enumerate(verdicts.buffer) if valid] == signed


def test_a_device_that_is_named_agrees_with_the_default():
    agreement.check("cpu:portable", 40)


def test_signatures_of_many_lengths_stay_whole():
    key = pqsign.PrivateKey.generate("falcon-512")
    signatures = key.sign_batch([b"one"] * 50)
    assert len({len(signature) for signature in signatures}) > 1
    dirty = key.sign_batch([b"one"] * 50, out=bytearray(b"\xff" * len(signatures.buffer)))
    assert dirty.buffer == b"".join(signature.ljust(dirty.width, b"\0") for signature in dirty)
    for given in (signatures, list(signatures), pickle.loads(pickle.dumps(signatures))):
        assert key.public_key.verify_batch([b"one"] * 50, given).all()


def test_secrets_agree():
    key = pqsign.PrivateKey.generate("ml-kem-768")
    ciphertexts, secrets = key.public_key.encapsulate_batch(20)
    assert key.decapsulate_batch(ciphertexts) == secrets
    assert len(set(secrets)) == 20
    ciphertext, secret = key.public_key.encapsulate()
    assert key.decapsulate(ciphertext) == secret


@pytest.mark.parametrize(
    ("raised", "misuse"),
    [
        (TypeError, lambda key: key.sign("text")),
        (TypeError, lambda key: key.sign(None)),
        (TypeError, lambda key: key.sign_batch(b"bytes")),
        (TypeError, lambda key: key.sign_batch("text")),
        (TypeError, lambda key: key.sign_batch(7)),
        (TypeError, lambda key: key.sign_batch([b"one", 2])),
        (TypeError, lambda key: key.sign_batch(memoryview(array.array("I", [1, 2])).cast("B").cast("I", (1, 2)))),
        (TypeError, lambda key: key.sign(b"one", "context")),
        (TypeError, lambda key: key.sign_batch([b"one"], device=0)),
        (TypeError, lambda key: key.sign_batch([b"one"], threads=-1)),
        (TypeError, lambda key: pqsign.PrivateKey(b"bytes")),
        (TypeError, lambda key: pqsign.PublicKey.parse(None)),
        (TypeError, lambda key: pickle.dumps(key)),
        (TypeError, lambda key: key.sign(memoryview(b"strided")[::2])),
        (TypeError, lambda key: key.sign(b"one", None)),
        (TypeError, lambda key: key.sign_batch([b"one"], self_check=None)),
        (TypeError, lambda key: key.sign(b"one", deterministic="no")),
        (TypeError, lambda key: key.sign_batch({b"name": b"message"})),
        (TypeError, lambda key: key.sign_batch({b"one", b"two"})),
        (TypeError, lambda key: key.sign_batch([b"one"], out=np.zeros(605, np.uint32))),
        (pqsign.Error, lambda key: key.sign_mu(bytes(63))),
        (pqsign.Error, lambda key: key.public_key.verify_mu(bytes(63), bytes(2420))),
        (pqsign.Error, lambda key: pqsign.PrivateKey.generate("slh-dsa-sha2-128f").public_key.mu(b"one")),
        (pqsign.Error, lambda key: pqsign.PrivateKey.from_seed("ml-dsa-44", b"")),
        (pqsign.Error, lambda key: pqsign.PrivateKey.from_raw("ml-dsa-44", key.seed())),
        (pqsign.Error, lambda key: pqsign.PrivateKey.from_raw("ml-dsa-44", b"\1" + key.raw()[:-1])),
        (pqsign.Error, lambda key: pqsign.PrivateKey.from_raw("ml-dsa-44", key.raw()).seed()),
        (pqsign.Error, lambda key: pqsign.PublicKey.from_raw("ml-dsa-65", key.public_key.raw())),
        (BufferError, lambda key: key.sign_batch([b"one"], out=bytes(2420))),
        (ValueError, lambda key: key.sign_batch([b"one"], out=bytearray(2419))),
        (ValueError, lambda key: key.public_key.verify_batch([b"one"], [])),
        (ValueError, lambda key: pqsign.PublicKey.load("a\0b")),
        (pqsign.Error, lambda key: key.sign(b"one", bytes(256))),
        (pqsign.Error, lambda key: key.sign_batch([b"one"], device="abacus")),
        (pqsign.Error, lambda key: key.public_key.encapsulate()),
        (pqsign.Error, lambda key: key.decapsulate(b"short")),
        (pqsign.Error, lambda key: pqsign.PrivateKey.generate("rsa")),
        (pqsign.Error, lambda key: pqsign.PrivateKey.parse(key.public_key.pem())),
        (
            pqsign.Error,
            lambda key: pqsign.PublicKey.parse(key.public_key.pem() + pqsign.PrivateKey.generate().public_key.pem()),
        ),
        (pqsign.Error, lambda key: pqsign.PublicKey.load(b"no such \xff file")),
    ],
)
def test_misuse_raises(key, raised, misuse):
    with pytest.raises(raised):
        misuse(key)


def test_a_closed_key_refuses_and_its_public_half_goes_on():
    with pqsign.PrivateKey.generate("ml-dsa-44") as key:
        signature = key.sign(b"one")
    with pytest.raises(pqsign.Error, match="closed"):
        key.sign(b"one")
    key.public_key.verify(b"one", signature)


def test_threads_share_a_key(key):
    def round_trip(number):
        messages = [b"%d" % number] * 40
        return key.public_key.verify_batch(messages, key.sign_batch(messages)).all()

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert list(pool.map(round_trip, range(32))) == [True] * 32


def test_a_call_that_waits_does_not_hold_the_gil(key, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=(tmp_path / "pipe").write_text, args=(key.public_key.pem(),))
    writer.start()
    assert pqsign.PublicKey.load(tmp_path / "pipe") == key.public_key
    writer.join()


def test_a_forked_child_signs_with_randomness_of_its_own(key):
    key.sign(b"one")
    context = multiprocessing.get_context("fork")
    queue = context.SimpleQueue()
    child = context.Process(target=lambda: queue.put(key.sign(b"one")))
    child.start()
    child.join()
    assert child.exitcode == 0
    signature = queue.get()
    key.public_key.verify(b"one", signature)
    assert signature != key.sign(b"one")
