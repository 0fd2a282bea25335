"""Every job of the command, by the command's own options."""

import concurrent.futures
import datetime
import json
import os
import pathlib
import pickle
import re
import threading
import time

import numpy as np
import pqsign
import pytest
from programs import BUILD, REPOSITORY, command, python_with_stand_ins

NOT_JOBS = {"bench", "completions", "devices", "selftest"}


def commands_under(*words):
    listed = re.search(r"^Commands:\n((?:  .*\n)+)", command(*words, "--help"), re.MULTILINE)
    if not listed:
        return [" ".join(words)]
    return [name for word in re.findall(r"^  (\S+)", listed[1], re.MULTILINE) for name in commands_under(*words, word)]


def test_the_jobs_and_their_options_are_those_of_the_command():
    assert set(pqsign.JOBS) == set(commands_under()) - NOT_JOBS
    for job in pqsign.JOBS:
        in_help = set(re.findall(r"^ +(?:-\w, ?)?--([a-z0-9-]+)", command(*job.split(), "--help"), re.MULTILINE))
        here = {option.name.replace("_", "-") for option in pqsign.options(job) if not option.is_operand}
        assert here - {"json"} == in_help - {"help", "quiet", "verbose", "json"}


def test_a_tree_is_signed_and_each_failure_is_named(key, project):
    key.save("k")
    assert pqsign.sign_files("k.key", tree="dist", bundle="b.json", meta={"version": "1"}).ok == 2
    command("verify", "-p", "k.pub", "--tree", "dist", "--bundle", "b.json", "--require", "version=1")
    with pytest.raises(pqsign.InvalidSignature, match="version=2 is required"):
        pqsign.verify_files("k.pub", tree="dist", bundle="b.json", require={"version": "2"})
    with pytest.raises(pqsign.InvalidSignature, match="revoked"):
        pqsign.verify_files("k.pub", tree="dist", bundle="b.json", revoked="k.pub")

    os.remove("dist/lib")
    with pytest.raises(pqsign.Error) as raised:
        pqsign.verify_files(["k.pub"], tree="dist", bundle="b.json")
    assert (raised.value.kind, raised.value.outcome) == (
        "incomplete",
        pqsign.Outcome(1, 0, ("lib: the file is missing",)),
    )
    assert pqsign.verify_files("k.pub", tree="dist", bundle="b.json", ignore_missing=True) == pqsign.Outcome(1, 1, ())
    with pytest.raises(pqsign.Error, match="private key|also a key"):
        pqsign.sign_files("k.key", "dist/app", signatures="k.key", force=True)


def test_each_item_has_a_verdict(key, project):
    pqsign.sign_files(key, tree="dist", bundle="b.json")
    (project / "dist/lib").write_text("changed")
    (project / os.fsdecode(b"dist/new\xff")).write_text("new")
    with pytest.raises(pqsign.InvalidSignature) as raised:
        pqsign.verify_files(key.public_key, tree="dist", bundle="b.json")
    verdicts = raised.value.outcome.verdicts
    assert [(each.path, each.status.name, bool(each)) for each in verdicts] == [
        ("app", "OK", True),
        ("lib", "INVALID", False),
        (os.fsdecode(b"new\xff"), "EXTRA", False),
    ]
    assert list(verdicts[::-1][1:]) == [verdicts[1], verdicts[0]]
    with pytest.raises(TypeError):
        bool(verdicts[1:])
    assert pickle.loads(pickle.dumps(raised.value)).outcome.verdicts == list(verdicts)


def test_a_named_file_that_was_not_checked_is_named(key, project):
    pqsign.sign_files(key, tree="dist", bundle="b.json")
    (project / "dist/forged").write_text("forged")
    try:
        said = pqsign.verify_files(key.public_key, ["app", "forged"], root="dist", bundle="b.json", allow_extra=True)
    except pqsign.Error as error:
        said = error.outcome
    assert said.ok == 1 and "forged" in repr(said)


def test_records_keep_their_lines_and_ids(key, project):
    records = [{"message": "one"}, {"message": "two"}, {"message": "three", "id": {"n": 3}}, {"message": "four"}]
    (project / "in").write_text("".join(json.dumps(record) + "\n" for record in records))
    assert pqsign.run("sign", key=key, jsonl="in", output="out", batch_size=1).ok == 4
    (project / "out").write_text((project / "out").read_text().replace("four", "4"))
    with pytest.raises(pqsign.InvalidSignature, match="out: line 4") as raised:
        pqsign.run("verify", public_key=key.public_key, jsonl="out")
    assert [(each.line, each.id, each.key_id) for each in raised.value.outcome.verdicts] == [
        (1, None, key.key_id),
        (2, None, key.key_id),
        (3, {"n": 3}, key.key_id),
        (4, None, None),
    ]


def test_a_bundle_has_several_keys_and_expires(key, project):
    other = pqsign.PrivateKey.generate("ml-dsa-44")
    place = {"tree": "dist", "bundle": "b.json"}
    pqsign.run("sign", key=[key, other], expires=datetime.timedelta(days=1), **place)
    place |= {"public_key": [key.public_key, other.public_key], "threshold": 2}
    assert pqsign.run("verify", require_key=other.public_key, **place).ok == 2
    with pytest.raises(pqsign.InvalidSignature, match="expired"):
        pqsign.run("verify", at=datetime.date.today() + datetime.timedelta(days=3), **place)
    with pytest.raises(pqsign.InvalidSignature):
        pqsign.run("verify", revoked=other.public_key, **place)


def test_a_key_object_keeps_its_certificates_dates(project):
    fixtures = REPOSITORY / "tests/fixtures/envelopes"
    pqsign.sign_files(fixtures / "65.key", "dist/app")
    loaded = pqsign.PublicKey.load(fixtures / "65.crt")
    for public in (loaded, pickle.loads(pickle.dumps(loaded))):
        with pytest.raises(pqsign.InvalidSignature, match="certificate"):
            pqsign.verify_files(public, "dist/app", at="2001-01-01")
    pqsign.verify_files(pqsign.PublicKey.parse(loaded.pem()), "dist/app", at="2001-01-01")


def test_a_log_is_followed_until_it_is_stopped_and_a_line_is_proved(key, project):
    (project / "log").write_text("one\ntwo\n")
    stop = threading.Event()

    def stop_once_sealed():
        while not stop.wait(0.02):
            if os.path.exists("seal") and os.path.getsize("seal") > 0:
                stop.set()

    threading.Thread(target=stop_once_sealed, daemon=True).start()
    assert pqsign.run("sign", key=key, lines="log", seal="seal", follow=True, every=0.05, stop=stop).ok == 2
    assert pqsign.run("verify", public_key=key.public_key, lines="log", seal="seal").ok == 2
    pqsign.run("prove", lines="log", seal="seal", line=2, output="proof")
    assert pqsign.run("verify", public_key=key.public_key, proof="proof").ok == 1


def test_keys_are_made_described_and_used(project):
    pqsign.run("keygen", output="k", alg="ml-kem-512", passphrase="env:two words")
    kem = pqsign.PrivateKey.load("k.key", "env:two words")
    assert pqsign.run("pubkey", key=kem).text == (project / "k.pub").read_text()
    assert json.loads(pqsign.run("inspect", "k.pub", json=True).text)["key_id"] == kem.key_id

    pqsign.run("kem encaps", public_key=kem.public_key, count=3, output="sent")
    assert pqsign.run("kem decaps", key=kem, jsonl="sent", output="received").ok == 3
    sent, received = (re.findall(r'"secret":"([^"]+)', (project / name).read_text()) for name in ("sent", "received"))
    assert len(sent) == 3 and sent == received


def test_a_trust_file_is_kept_and_used_with_a_key_under_a_new_passphrase(project):
    pqsign.run("keygen", output="old", passphrase="sesame")
    pqsign.run("keygen", output="k", from_passphrase="sesame", passphrase="barley", **{"from": "old.key"})
    pqsign.run("trust init", "trust.json", name="acme", require={"product": "acme"})
    pqsign.run("trust add", "trust.json", "kim", "old.pub")
    assert "signer: kim" in pqsign.run("trust show", "trust.json").text

    pqsign.run("sign", "k.pub", key="k.key", passphrase="barley", bundle="copy.json", meta={"product": "acme"})
    pqsign.run("merge", "copy.json", output="merged.json")
    assert pqsign.run("verify", trust="trust.json", bundle="merged.json").ok == 1
    pqsign.run("trust revoke", "trust.json", "k.pub", since=datetime.date(2020, 1, 1))
    with pytest.raises(pqsign.InvalidSignature):
        pqsign.run("verify", trust="trust.json", bundle="merged.json")


def test_a_warning_names_the_callers_line(key, project):
    (project / "in").write_text('{"message":"one"}\n')
    pqsign.run("sign", key=key, jsonl="in", output="out")
    (project / "in").write_text("not JSON\n")
    with pytest.warns(pqsign.Notice, match="older output") as warned, pytest.raises(pqsign.Error):
        pqsign.run("sign", key=key, jsonl="in", output="out")
    assert warned[0].filename == __file__


@pytest.mark.parametrize(
    ("raised", "words", "options"),
    [
        (TypeError, "must be a number", {"threshold": "2"}),
        (TypeError, "must be a number", {"threshold": None}),
        (TypeError, "must be a number", {"threshold": True}),
        (ValueError, "above 0", {"threshold": -1}),
        (TypeError, "integer", {"threads": None}),
        (TypeError, "True or False", {"allow_extra": "no"}),
        (TypeError, "did you mean revoked", {"revokd": "old.pub"}),
        (TypeError, "must be str", {"require": {"version": 1}}),
        (TypeError, "takes no mapping", {"revoked": {"old.pub": True}}),
        (TypeError, "as a str or a path", {"revoked": [None]}),
        (TypeError, "as a str or a path", {"tree": ["a", "b"]}),
        (ValueError, "zone", {"at": datetime.datetime(2030, 1, 1)}),
        (pqsign.Error, "standard stream", {"report": "-"}),
        (pqsign.Error, "exclude requires tree", {"exclude": "*.tmp"}),
    ],
)
def test_an_option_of_the_wrong_kind_is_refused(raised, words, options):
    with pytest.raises(raised, match=words):
        pqsign.verify_files("k.pub", bundle="b.json", **options)


def test_nothing_goes_to_standard_output(key, project, capfd):
    with pytest.raises(pqsign.Error, match="needs a file") as raised:
        pqsign.run("sign", key=key, lines="dist/app")
    assert (raised.value.hint, capfd.readouterr().out) == ("give output", "")


def test_a_new_format_needs_no_code_here(project):
    code = """
        import pqsign
        key = pqsign.PrivateKey.generate("ml-dsa-44")
        pqsign.sign_files(key, "dist/app", format="toy", label="blue")
        print(pqsign.verify_files(key.public_key, "dist/app", format="toy").ok)
        print(pqsign.run("inspect", "dist/app.toy").text)
    """
    result = python_with_stand_ins(code)
    assert (result.stderr, result.stdout[:2]) == ("", "1\n")
    assert "blue" in result.stdout
    assert (project / "dist/app.toy").read_text().startswith("toy blue\n")


def test_a_key_on_a_token_signs(key, project, monkeypatch):
    if "OPENSSL" not in os.environ or not (BUILD / "libtest_token.so").exists():
        pytest.skip("this machine lacks OpenSSL 3.5 in $OPENSSL, or a build with PQSIGN_PKCS11")
    monkeypatch.setenv("PATH", str(BUILD), prepend=os.pathsep)
    (token := project / "release.token").mkdir()
    (token / "pin").write_text("246810")
    (token / "k.key").write_text(key.pem())
    (token / "k.public").write_bytes(key.public_key.raw())
    name = f"pkcs11:token=release;object=k?module-path={BUILD}/libtest_token.so"

    pqsign.sign_files(name, "dist/app", pin="246810")
    with pqsign.PrivateKey.from_helper(name, pin="246810\n") as held:
        assert held.public_key == key.public_key
        assert key.public_key.verify_batch([b"one", b"two"], held.sign_batch([b"one", b"two"], b"ctx"), b"ctx").all()
        assert key.public_key.verify_tokens(held.sign_tokens([b"one"])).all()
        pqsign.sign_files(held, "dist/lib")
        for impossible in (held.pem, held.raw, lambda: held.sign(b"one", deterministic=True)):
            with pytest.raises(pqsign.Error, match="helper"):
                impossible()
    assert pqsign.verify_files(key.public_key, ["dist/app", "dist/lib"]).ok == 2
    assert (token / "logins").read_text().split() == ["right"] * 3


def test_an_empty_list_of_keys_lifts_no_restriction(project, key):
    pqsign.sign_files(key, tree="dist", bundle="b.json")
    for options in ({"revoked": []}, {"require_key": project.glob("*.pub")}, {"require": iter(())}):
        with pytest.raises(pqsign.Error, match="is empty"):
            pqsign.verify_files(key.public_key, tree="dist", bundle="b.json", **options)


def test_a_glob_that_matches_nothing_verifies_nothing(project, key):
    pqsign.sign_files(key, tree="dist", bundle="b.json")
    with pytest.raises(pqsign.Error, match="files is empty"):
        pqsign.verify_files(key.public_key, list(project.glob("*.whl")), bundle="b.json", root="dist")


def test_the_file_of_a_key_object_is_not_an_item(project, key):
    key.save("dist/k")
    with pytest.raises(pqsign.Error, match="must stay secret"):
        pqsign.sign_files(pqsign.PrivateKey.load("dist/k.key"), tree="dist", bundle="b.json")


def test_a_helper_whose_key_was_replaced_does_not_sign(project, key, monkeypatch):
    monkeypatch.setenv("PATH", f"{REPOSITORY}/tests/support/key_helpers:{BUILD}:{os.environ['PATH']}")
    key.save("k")
    with pqsign.PrivateKey.from_helper("test:k") as held:
        for name in ("k.key", "k.pub"):
            os.remove(name)
        pqsign.PrivateKey.generate("ml-dsa-44").save("k")
        with pytest.raises(pqsign.Error, match="no longer the key"):
            pqsign.sign_files(held, "dist/app")


def test_a_private_jwk_or_a_pin_is_not_quoted(project, key):
    secret = "nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A"
    jwk = json.dumps({"kty": "OKP", "crv": "Ed25519", "d": secret})
    calls = [lambda: pqsign.run("inspect", jwk), lambda: pqsign.sign_files(key, jwk), lambda: key.save(jwk)]
    calls.append(lambda: pqsign.sign_files(key, str(json.loads(jwk))))
    for call in [*calls, lambda: pqsign.PrivateKey.load(f"pkcs11:object=k?pin-value={secret[:8]}")]:
        with pytest.raises(pqsign.Error) as raised:
            call()
        assert secret[:8] not in str(raised.value)


def test_copied_verdicts_have_no_truth_value_either(project, key):
    verdicts = pickle.loads(pickle.dumps(pqsign.sign_files(key, "dist/app"))).verdicts
    with pytest.raises(TypeError):
        bool(verdicts)


def test_the_file_of_a_public_key_object_is_not_replaced(project, key):
    key.save("k")
    pqsign.sign_files(key, "dist/app")
    with pytest.raises(pqsign.Error, match="also a key"):
        pqsign.verify_files(pqsign.PublicKey.load("k.pub"), "dist/app", report="k.pub", force=True)


def test_no_token_or_error_holds_a_private_key(key):
    for payloads in ([key.pem().encode()], key.pem().encode().splitlines()):
        with pytest.raises(pqsign.Error, match="holds a private key"):
            key.sign_tokens(payloads)
    for call in (lambda: pqsign.run(key.pem()), lambda: pqsign.run("sign", **{key.pem(): 1})):
        with pytest.raises((pqsign.Error, TypeError)) as raised:
            call()
        assert key.pem().splitlines()[1][:8] not in str(raised.value)


def test_a_failed_verdict_passes_no_comparison(key):
    result = pqsign.verify_tokens(key.public_key, ["forged"])
    for failed in (result.outcome.verdicts[0], result.outcome.verdicts[0].status):
        assert (failed != False, failed == True) == (False, False)  # noqa: E712
    with pytest.raises(TypeError):
        bool(result.payloads[:1])


def test_a_masked_array_is_no_message(key):
    numpy = pytest.importorskip("numpy")
    with pytest.raises(TypeError, match="filled"):
        key.sign(numpy.ma.array(numpy.frombuffer(b"ab", "u1"), mask=[0, 1]))


def test_an_encrypted_openssh_key_signs_for_its_allowed_signer(project):
    fixture = REPOSITORY / "tests/fixtures/git"
    with pytest.raises(pqsign.Error, match="wrong passphrase"):
        pqsign.PrivateKey.load(fixture / "locked", "barley")
    key = pqsign.PrivateKey.load(fixture / "locked", "sesame")
    (project / "commit").write_text("work")
    pqsign.run("sign", "commit", key=key, format="ssh", namespace="git")
    rules = {"format": "ssh", "namespace": "git", "allowed_signers": fixture / "allowed_signers", "at": "2027-01-01"}
    assert pqsign.run("verify", "commit", principal="ann@example.com", **rules).ok == 1
    with pytest.raises(pqsign.Error, match="does not give to 'bob'"):
        pqsign.run("verify", "commit", principal="bob", **rules)


def test_no_empty_selection_stands_for_a_whole_bundle(project, key):
    pqsign.sign_files(key, "dist/app", bundle="r.json")
    assert pqsign.verify_files(key.public_key, bundle="r.json").ok == 1
    for files in ((), [], iter(()), np.array([], dtype=object)):
        with pytest.raises(pqsign.Error, match="files is empty"):
            pqsign.verify_files(key.public_key, files, bundle="r.json")


def test_a_key_that_was_saved_in_a_tree_is_not_signed_with_it(project):
    key = pqsign.PrivateKey.generate("ml-dsa-44")
    key.save("dist/release")
    with pytest.raises(pqsign.Error, match="must stay secret"):
        pqsign.sign_files(key, tree="dist", bundle="r.json")
    os.rename("dist/release.key", "dist/renamed")
    with pytest.raises(pqsign.Error, match="must stay secret"):
        pqsign.sign_files(key, tree="dist", bundle="r.json")

    pqsign.sign_files(key, "dist/app")
    with pytest.raises(pqsign.Error, match="also a key"):
        pqsign.verify_files(key.public_key, "dist/app", report="dist/release.pub", force=True)
    with pytest.raises(pqsign.InvalidSignature) as raised:
        pqsign.verify_files(key.public_key, "dist/app", revoked=key)
    assert "(a key object)" in raised.value.outcome.failures[0]


def test_closing_a_key_ends_the_job_that_follows_a_log_with_it(project):
    key = pqsign.PrivateKey.generate("ml-dsa-44")
    (project / "log").write_text("one\n")
    with concurrent.futures.ThreadPoolExecutor() as pool:
        job = pool.submit(pqsign.run, "sign", key=key, lines="log", seal="seal", follow=True)
        while not job.done() and not (os.path.exists("seal") and os.path.getsize("seal")):
            time.sleep(0.01)
        key.close()
        assert job.result().ok == 1


def test_a_job_that_is_stopped_beforehand_writes_nothing(project, key):
    stop = threading.Event()
    stop.set()
    with pytest.raises(pqsign.Error, match="interrupted"):
        pqsign.sign_files(key, "dist/app", stop=stop)
    assert not os.path.exists("dist/app.sig")


def test_a_trust_file_takes_key_objects(project, key):
    pqsign.run("trust init", "t.json", name="acme")
    pqsign.run("trust add", "t.json", "kim", key.public_key)
    pqsign.sign_files(key, "dist/app")
    assert pqsign.run("verify", "dist/app", trust="t.json").ok == 1
    pqsign.run("trust revoke", "t.json", key)
    assert "PRIVATE" not in (project / "t.json").read_text()
    with pytest.raises(pqsign.InvalidSignature):
        pqsign.run("verify", "dist/app", trust="t.json")


def test_a_path_object_is_always_a_file(project, key, monkeypatch):
    (project / "env:K").write_text(key.public_key.pem())
    monkeypatch.setenv("K", "# none")
    (project / "-").write_text("dash")
    pqsign.sign_files(key, pathlib.Path("-"))
    with pytest.raises(pqsign.InvalidSignature):
        pqsign.verify_files(key.public_key, pathlib.Path("-"), revoked=pathlib.Path("./env:K"))


def test_one_passphrase_file_serves_the_module_and_the_command(project, key):
    (project / "secret").write_text("open sesame\n")
    text = (project / "secret").read_text()
    key.save("ours", text)
    assert command("pubkey", "-k", "ours.key", "--passphrase", "file:secret") == key.public_key.pem()
    command("keygen", "-o", "theirs", "--passphrase", "file:secret")
    assert pqsign.PrivateKey.load("theirs.key", text).public_key == pqsign.PublicKey.load("theirs.pub")
    assert pqsign.sign_files("theirs.key", "dist/app", passphrase=text).ok == 1


def test_a_new_passphrase_that_is_blank_or_absent_is_named(project, key):
    for call in (lambda: key.save("k", "\n"), lambda: pqsign.run("keygen", output="k", passphrase="\n")):
        with pytest.raises(pqsign.Error, match="passphrase is empty"):
            call()
    with pytest.raises(pqsign.Error, match="new passphrase is needed"):
        pqsign.run("keygen", output="k", **{"from": key})
    assert not (project / "k.key").exists()
