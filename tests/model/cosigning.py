"""sign --add: a key may join a bundle only if verify, with that key and those of -p, would accept all of it."""

import json

from envelopes import Disagreement, holds, note, signature_in
from keyrings import KeyFiles
from model import expect
from world import Claim, read


def has_forgery(world, job, bundle):
    """Whether a signature names a trusted key that has not signed."""
    payload = signature_in(bundle, "payload")
    valid = [each for entry in bundle["signatures"] if holds(world, job, each := signature_in(entry, "sig"), payload)]
    named = {entry["keyid"] for entry in bundle["signatures"]}
    return any(world.key_id(key) in named for key in set(job.keys) - {world.claims[each].key for each in valid})


def cosign(world, check, log):
    """`check` is that job of verify, and its first key is to sign. Returns the model's outcome."""
    path = check.at(check.envelope_path)
    older = read(path)
    check.keyring, check.date = KeyFiles(None, world, check), None
    expected = expect(world, check)
    if expected.outcome == "succeeds" and has_forgery(world, check, json.loads(older)):
        expected.outcome = "fails"

    words = ["sign", "--add", "-k", str(world.keys / f"{check.keys[0]}.key"), *check.words(world)[1:]]
    del words[words.index("-p") : words.index("-p") + 2]
    log.job(check, words, expected)
    result = world.run(words, check.cwd, {})
    log.result(result)
    if (result.returncode == 0) != (expected.outcome == "succeeds"):
        raise Disagreement(f"the status is {result.returncode}")
    if result.returncode != 0:
        if read(path) != older or b'"status":"ok"' in result.stdout:
            raise Disagreement("a bundle that was not accepted has changed, or one of its files is ok")
        return expected.outcome

    before, after = json.loads(older), json.loads(read(path))
    kept = after["signatures"][: len(before["signatures"])]
    if after["payload"] != before["payload"] or kept != before["signatures"]:
        raise Disagreement("the bundle has lost something")
    own = next(entry for entry in after["signatures"] if entry["keyid"] == world.key_id(check.keys[0]))
    note(world, signature_in(own, "sig"), Claim(check.keys[0], signature_in(after, "payload")))
    world.kinds[read(path)] = "bundle"
    return expected.outcome
