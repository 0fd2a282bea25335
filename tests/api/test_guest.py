"""The module keeps secrets, and does no harm to the process that it is in."""

import base64
import signal
import subprocess

import pqsign
import pytest
from programs import python, python_line, python_with_stand_ins

SPELLINGS = {
    "pem": lambda key: key.pem(),
    "pem in base64": lambda key: base64.b64encode(key.pem().encode()).decode(),
    "pem's body": lambda key: "\n".join(key.pem().splitlines()[1:-1]),
    "der in base64": lambda key: base64.b64encode(key.der()).decode(),
    "seed in hex": lambda key: key.seed().hex(),
    "seed with colons": lambda key: "05:" + key.seed().hex(":"),
    "seed with colons, like a helper's key": lambda key: "b5:" + key.seed().hex(":"),
    "der as a str": lambda key: str(key.der()),
    "jwk": lambda key: '{"kty":"AKP","priv":"' + base64.urlsafe_b64encode(key.seed()).decode().rstrip("=") + '"}',
}
PLACES = {
    "load": pqsign.PrivateKey.load,
    "public": pqsign.PublicKey.load,
    "algorithm": pqsign.PrivateKey.generate,
    "helper": pqsign.PrivateKey.from_helper,
    "inspect": lambda text: pqsign.run("inspect", text),
    "sign_files": lambda text: pqsign.sign_files(text, __file__),
    "verify_tokens": lambda text: pqsign.verify_tokens(text, []),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("place", PLACES)
def test_a_key_in_place_of_its_name_is_not_quoted(key, spelling, place):
    text = SPELLINGS[spelling](key)
    with pytest.raises(pqsign.Error) as raised:
        PLACES[place](text)
    said = repr(raised.value) + repr(vars(raised.value))
    assert not any(text[start : start + 20] in said for start in range(len(text) - 20))


def test_a_passphrase_that_has_no_utf8_is_not_quoted(key):
    assert pqsign.PrivateKey.parse(key.pem("hunter2\udce9"), b"hunter2\xe9").key_id == key.key_id
    with pytest.raises(ValueError, match="lone surrogate") as raised:
        key.pem("hunter2\ud800")
    assert "hunter2" not in repr(raised.value) + repr(raised.value.__context__)


def test_a_file_that_is_merely_missing_is_named(tmp_path):
    with pytest.raises(pqsign.Error, match="a-rather-long-name-for-the-key-of-the-next-release.key: No such"):
        pqsign.PrivateKey.load(tmp_path / "a-rather-long-name-for-the-key-of-the-next-release.key")


def copies_in(process, secret):
    copies = 0
    with open(f"/proc/{process}/mem", "rb", 0) as memory, open(f"/proc/{process}/maps") as maps:
        for place, mode, *_ in map(str.split, maps):
            if mode.startswith("rw"):
                start, end = (int(each, 16) for each in place.split("-"))
                memory.seek(start)
                copies += memory.read(end - start).count(secret)
    return copies


@pytest.mark.parametrize(
    "use",
    [
        "copy.copy(key)",
        "error_of(lambda: key.sign('text'))",
        "key.sign_batch([b'one'] * 9)",
        "key.sign_tokens([b'one'])",
        "pqsign.sign_files(key, 'dist/app')",
    ],
)
def test_closing_wipes_the_key_whoever_refers_to_it(use, key, project):
    key.save("k")
    code = f"""
        import copy, pqsign
        def error_of(call):
            try:
                call()
            except TypeError as error:
                return error
        with pqsign.PrivateKey.load("k.key") as key:
            kept = {use}
            input("open\\n")
        input("closed\\n")
    """
    secrets = (key.seed(), key.raw()[32:64], key.pem().splitlines()[1][32:].encode())
    with subprocess.Popen(python_line(code), stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as child:
        assert child.stdout.readline() == b"open\n"
        assert copies_in(child.pid, key.seed()) > 0
        child.stdin.write(b"\n")
        assert child.stdout.readline() == b"closed\n"
        assert [copies_in(child.pid, secret) for secret in secrets] == [0, 0, 0]
        child.stdin.write(b"\n")


@pytest.mark.parametrize("work", ["key.sign(b'request')", "key.sign_batch([b'request'] * 100_000)", "fail()"])
def test_exiting_while_a_daemon_thread_works(work):
    code = f"""
        import contextlib, pqsign, threading, time
        key = pqsign.PrivateKey.generate("ml-dsa-65")
        def fail():
            with contextlib.suppress(pqsign.Error):
                key.sign(b"request", bytes(256))
        def serve():
            while True:
                {work}
        threading.Thread(target=serve, daemon=True).start()
        time.sleep(0.1)
    """
    results = [python(code) for _ in range(3)]
    assert [(each.returncode, each.stderr) for each in results] == [(0, "")] * 3


def test_small_stacks_serve():
    code = """
        import pqsign, threading
        def work():
            key = pqsign.PrivateKey.generate("ml-dsa-87")
            key.public_key.verify(b"one", key.sign(b"one"))
            print(key.public_key.verify_batch([b"one"] * 8, key.sign_batch([b"one"] * 8, threads=4)).all())
        threading.stack_size(64 << 10)
        threading.Thread(target=work).start()
    """
    for before in ("", "ulimit -s 200"):
        result = python(code, before)
        assert (result.returncode, result.stdout, result.stderr) == (0, "True\n", "")


def test_fewer_threads_serve_if_not_all_can_start():
    code = """
        import pqsign
        key, messages = pqsign.PrivateKey.generate("ml-dsa-44"), [b"one"] * 640
        signatures = key.sign_batch(messages, device="cpu", threads=64)
        print(key.public_key.verify_batch(messages, signatures, device="cpu").all())
    """
    result = python(code, before="ulimit -v 300000")
    assert (result.stdout, result.stderr) == ("True\n", "")


def test_ctrl_c_stops_a_batch_that_would_take_an_hour():
    code = """
        import os, pqsign, signal, threading
        key = pqsign.PrivateKey.generate("slh-dsa-sha2-128f")
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        key.sign_batch([b"one"] * 100_000, device="cpu:portable", threads=1)
    """
    result = python(code)
    assert result.returncode == -signal.SIGINT
    assert "sign_batch" in result.stderr


def test_a_gpu_that_fails_is_an_error_with_a_hint_or_else_a_warning():
    code = """
        import pqsign, threading, warnings
        key = pqsign.PrivateKey.generate("slh-dsa-sha2-128f")
        try:
            key.sign_batch([b"one"], device="abacus")
        except pqsign.Error as error:
            print(error.hint)
        warnings.simplefilter("error")
        try:
            key.sign_batch([b"one"] * 100_000, threads=1)
        except pqsign.Notice as notice:
            print(notice)
    """
    result = python_with_stand_ins(code, GPU_FAULT="open")
    hint, notice = result.stdout.splitlines()
    assert hint.startswith("give auto alone")
    assert notice == "the GPU could not be opened; going on without the GPU"
