"""Only bytes are messages, whatever object brings them."""

import io
import os
import random

import numpy as np
import pqsign
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cryptography.hazmat.primitives import serialization
from programs import REPOSITORY, python

TYPES = [
    "u1",
    "u1",
    "u1",
    "i1",
    "?",
    "<u2",
    ">u4",
    "f8",
    "S1",
    "S3",
    "U2",
    "V1",
    "O",
    "M8[s]",
    "u1,u1",
    np.dtypes.StringDType(),
]
REFUSALS = (TypeError, ValueError, BufferError, pqsign.Error)


def draw_array(draws):
    """Of any type, shape and stride."""
    shape = [draws.randrange(5) for _ in range(draws.choice([0, 1, 1, 2, 2, 2, 3]))]
    array = np.frombuffer(draws.randbytes(int(np.prod(shape))), "u1").reshape(shape).astype(draws.choice(TYPES))
    for _ in range(draws.randrange(3) if shape else 0):
        array = draws.choice(
            [
                array.T,
                array[::2],
                array[::-1],
                array[..., 1:],
                np.asfortranarray(array),
                np.broadcast_to(array, (2, *array.shape)),
            ]
        )
    return array


def meant_bytes(array):
    assert array.dtype == np.uint8 and array.ndim > 0, "it is not bytes, and was not refused"
    return array.tobytes()


def meant_batch(array):
    if array.size == 0 and array.dtype != np.uint8:
        return []
    if array.dtype == "S1" or array.dtype == "S3":
        pytest.fail("padded strings were not refused")
    assert array.ndim == 2
    return [meant_bytes(row) for row in array]


def test_any_buffer_is_refused_or_signed_as_the_caller_meant(key):
    public, theirs = key.public_key, serialization.load_pem_private_key(key.pem().encode(), None)
    verify = theirs.public_key().verify
    good = key.sign(b"one")

    def check_batch(array, signatures):
        for message, signature in zip(meant_batch(array), signatures, strict=True):
            verify(signature, message)

    def check_tokens(array, tokens):
        assert public.verify_tokens(tokens).payloads == meant_batch(array)

    def check_refusals(array, verdicts):
        assert verdicts == [False] * len(meant_batch(array))

    # Each function, and what must hold of its result.
    uses = {
        "message": (key.sign, lambda array, signature: verify(signature, meant_bytes(array))),
        "context": (
            lambda array: key.sign(b"one", array),
            lambda array, signature: verify(signature, b"one", meant_bytes(array)),
        ),
        "batch": (key.sign_batch, check_batch),
        "item": (lambda array: key.sign_batch([array]), lambda array, made: verify(made[0], meant_bytes(array))),
        "yielded": (
            lambda array: key.sign_batch(iter([array])),
            lambda array, made: verify(made[0], meant_bytes(array)),
        ),
        "tokens": (key.sign_tokens, check_tokens),
        "mu": (public.mu, lambda array, mu: verify(key.sign_mu(mu), meant_bytes(array))),
        "mu batch": (public.mu_batch, lambda array, mu: check_batch(array, key.sign_mu_batch(mu))),
        "verified": (
            lambda array: public.verify_batch([array], [theirs.sign(array.tobytes() if array.dtype == "u1" else b"")]),
            lambda array, verdicts: (
                verify(key.sign(meant_bytes(array)), array.tobytes()) or verdicts.all() or pytest.fail("refused")
            ),
        ),
        "verified batch": (lambda array: public.verify_batch(array, [good] * len(array)), check_refusals),
        "signatures": (lambda array: public.verify_batch([b"one"] * len(array), array), check_refusals),
        "verified tokens": (public.verify_tokens, check_refusals),
    }
    draws = random.Random(31)
    for name, (call, check) in uses.items():
        accepted = 0
        for _ in range(300):
            array = draw_array(draws)
            try:
                result = call(array)
            except REFUSALS:
                continue
            if name == "verified tokens" and array.dtype.kind in "OT":  # texts, which a token may be
                assert not any(result)
                continue
            check(array, result)
            accepted += 1
        assert 5 < accepted < 200, name


def test_no_buffer_of_another_type_is_a_key_a_mu_or_a_ciphertext(key):
    kem = pqsign.PrivateKey.generate("ml-kem-512")
    uses = [
        (key.seed(), lambda data: pqsign.PrivateKey.from_seed("ml-dsa-44", data)),
        (key.public_key.raw(), lambda data: pqsign.PublicKey.from_raw("ml-dsa-44", data)),
        (key.public_key.der(), pqsign.PublicKey.parse),
        (bytes(64), key.sign_mu),
        (kem.public_key.encapsulate()[0], kem.decapsulate),
    ]
    for data, call in uses:
        array = np.frombuffer(data, "u1")
        call(array)
        for other in (array.view("i1"), array.view("u2"), array.view("S2"), np.repeat(array, 2)[::2]):
            with pytest.raises(TypeError, match="must be bytes.*give"):
                call(other)


def test_an_array_of_strings_is_not_signed_by_its_lengths(key):
    with pytest.raises(TypeError, match="must be bytes"):
        key.sign(np.array(["pay alice 100 dollars today"], dtype=np.dtypes.StringDType()))


def test_a_generator_may_use_its_buffer_again(key):
    def blocks(data):
        file, block = io.BytesIO(data), bytearray(4)
        while file.readinto(block):
            yield block

    signatures = key.sign_batch(blocks(b"AAAABBBBCCCC"))
    assert key.public_key.verify_batch([b"AAAA", b"BBBB", b"CCCC"], signatures).all()
    assert key.public_key.verify_batch(blocks(b"EVILEVILCCCC"), signatures) == [False, False, True]


def test_an_output_may_not_overlap_an_input(key):
    memory = memoryview(bytearray(os.urandom(20_000)))
    before = memory.tobytes()
    for call in (
        lambda: key.sign_batch(memory[:64].cast("B", (2, 32)), out=memory[63 : 63 + 2 * 2420]),
        lambda: key.sign_batch([b"one", memory[4839:4850]], out=memory[: 2 * 2420]),
        lambda: key.sign_batch([b"one"], memory[5:9], out=memory[:2420]),
        lambda: key.sign_tokens([memory[100:110]], out=memory),
    ):
        with pytest.raises(pqsign.Error, match="overlaps"):
            call()
    assert memory == before
    assert key.public_key.verify_batch([memory[:9]], key.sign_batch([memory[:9]], out=memory[9:2429])).all()


TEXTS = ["", "one", "twelve bytes", "thirteen byte", "é" * 100, "last"]


@pytest.mark.parametrize(
    "kind",
    [pa.binary(), pa.large_binary(), pa.binary_view(), pa.string(), pa.large_string(), pa.string_view()],
    ids=str,
)
def test_an_arrow_array_is_a_batch(key, kind):
    array = pa.array(TEXTS, kind)
    messages = [text.encode() for text in TEXTS]
    chunked = pa.chunked_array([array[:2], array[2:2], array[2:]])
    with_null = pa.array([None, *TEXTS], kind)
    for given, meant in [
        (array, messages),
        (array[2:5], messages[2:5]),
        (chunked, messages),
        (with_null[1:], messages),
    ]:
        assert key.public_key.verify_batch(meant, key.sign_batch(given)).all()
    assert len(key.sign_batch(array[:0])) == len(key.sign_batch(pa.chunked_array([], kind))) == 0
    with pytest.raises(ValueError, match="null"):
        key.sign_batch(with_null)


@pytest.mark.parametrize(
    "array",
    [
        pa.array([1, 2], pa.uint8()),
        pa.array(["a"]).dictionary_encode(),
        pa.array([[1]]),
        pa.nulls(2),
        pa.table({"a": [b"a"]}),
    ],
    ids=["numbers", "dictionary", "lists", "nulls", "table"],
)
def test_no_other_arrow_array_is(key, array):
    with pytest.raises(TypeError, match="binary or string"):
        key.sign_batch(array)


@pytest.mark.parametrize(("algorithm", "kind"), [("ml-dsa-44", pa.binary(2420)), ("falcon-512", pa.binary_view())])
def test_results_are_arrow_arrays_in_the_same_memory(algorithm, kind):
    key = pqsign.PrivateKey.generate(algorithm)
    messages = pa.array([b"%02d" % number for number in range(11)], pa.binary(2))
    signatures = key.sign_batch(messages)
    listed, address = list(signatures), pa.py_buffer(signatures.buffer).address
    array = pa.array(signatures)
    del signatures
    array.validate(full=True)
    assert (array.type, array.to_pylist(), array.buffers()[-1].address) == (kind, listed, address)
    assert key.public_key.verify_batch(messages[3:], array[3:]).all()

    verdicts = key.public_key.verify_batch([b"%02d" % (number % 9) for number in range(11)], array)
    assert pa.array(verdicts).to_pylist() == [True] * 9 + [False] * 2


def test_the_example_signs_the_rows_of_a_parquet_file(key, project):
    key.save("k")
    rows = [f"order {number}" for number in range(50)]
    pq.write_table(pa.table({"number": range(50), "order": rows}), "in.parquet", row_group_size=20)
    example = REPOSITORY / "examples/sign-parquet.py"
    arguments = [str(example), "k.key", "in.parquet", "order", "out.parquet"]
    code = f"import runpy, sys; sys.argv = {arguments}; runpy.run_path(sys.argv[0])"
    assert python(code).stderr == ""
    signed = pq.read_table("out.parquet")
    assert signed["order"].to_pylist() == rows
    assert key.public_key.verify_batch(signed["order"], signed["signature"], b"order").all()
    assert "FileExistsError" in python(code).stderr
    assert "signature already" in python(code.replace("out.", "new.").replace("in.parquet", "out.parquet")).stderr
    assert "one column called odrer" in python(code.replace("order", "odrer")).stderr


def test_an_array_of_results_keeps_their_last_zeros(key):
    verdicts = key.public_key.verify_tokens(key.sign_tokens([b"ends in\0\0", b"a"]))
    assert np.array(verdicts.payloads).tolist() == [b"ends in\0\0", b"a"]
    assert np.array(verdicts).dtype == bool
    assert key.public_key.verify_batch([b"a", b"b"], np.array(key.sign_batch([b"a", b"b"]))).all()


def test_rows_that_hide_some_of_their_values_are_refused(key):
    rows = np.ma.array(np.zeros((1, 2), np.uint8), mask=[[0, 1]])
    with pytest.raises(TypeError, match="may hide"):
        key.sign_batch(rows)


def test_a_shorter_batch_fits_the_memory_of_a_longer_one(key):
    signatures = key.sign_batch([b"c"], out=key.sign_batch([b"a", b"b"]).buffer)
    assert key.public_key.verify_batch([b"c"], signatures).all()


def test_pyarrow_may_ask_for_another_type(key):
    signatures, tokens = key.sign_batch([b"a"]), key.sign_tokens([b"a"])
    table = pa.table([signatures, tokens], schema=pa.schema([("signature", pa.binary()), ("token", pa.string())]))
    assert table.to_pylist() == [{"signature": signatures[0], "token": tokens[0]}]
