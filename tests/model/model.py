"""What a job must do, by pqsign(1), and the comparison of that with what it did."""

import json
from dataclasses import dataclass, field, replace

from envelopes import Disagreement, Findings
from items import LeftOpen, Refused, all_items, excluded, of_shard, root_of, stored_name
from outputs import Output, may_write
from world import entry, read, real, today

EXIT_STATUS = {"invalid": 1, "error": 2, "missing": 3, "extra": 3}


@dataclass
class Expectation:
    outcome: str = "refused"  # succeeds, fails, refused, or open where the manual leaves it so
    findings: Findings = field(default_factory=Findings)
    signed: list = field(default_factory=list)
    idle: bool = False  # with nothing to sign, an output in the way need not be noticed
    in_partial: bool = False  # what was signed is in FILE.partial
    may_change: set = field(default_factory=set)


def report_of(job):
    if job.report is None:
        return []
    return [Output(job.at(job.report), "report.md" if job.report.endswith(".md") else "report")]


def expect(world, job):
    expected = Expectation()
    try:
        predict(world, job, expected)
    except Refused:
        expected.outcome = "refused"
    except LeftOpen:
        expected.outcome = "open"
    return expected


def predict(world, job, expected):
    if job.emptied or not job.ends_options:
        raise Refused
    envelope = job.envelope
    outputs = (envelope.named_outputs(job) if job.signing else []) + report_of(job)
    lists = [] if job.signing else envelope.named_inputs(job)
    everything = all_items(job, {output.place for output in outputs} | set(map(real, lists)))
    items = of_shard(job, everything)
    expected.idle = job.signing and not everything
    if not job.signing:
        expected.findings = envelope.verify(world, job, items, everything)

    # A job changes no file but its outputs, and an output replaces only its own kind.
    sources = [job.at(job.source_path)] if job.source in ("batch", "lines", "jsonl") else []
    files = [item.path for item in everything if item.path and is_input(job, item)]
    # Without its keys, a job cannot know what a signed list names. It still destroys nothing.
    listed = [path for path in expected.findings.files_read if job.keyring.usable or read(path)]
    inputs = set(map(real, job.keyring.files + lists + sources + files + listed))
    signature_files = {real(path) for item in everything if (path := envelope.signature_file(job, item))}
    allowed = []
    for output in outputs:
        others = {other.place for other in outputs if other is not output}
        if may_write(world, job, output, inputs | signature_files | others) and not shifts_shards(job, output):
            allowed.append(output)
    expected.may_change = {output.place for output in allowed if output in report_of(job)}
    if allowed != outputs or not job.keyring.usable:
        raise Refused
    if job.signing and job.date and job.date <= today():
        raise Refused  # it would never verify

    if job.signing:
        items = envelope.left_to_sign(world, job, items)
        if items is None:
            expected.findings.vouched_for, items = False, []
        for item in items:
            path = envelope.signature_file(job, item)
            writable = path is None or may_write(world, job, Output(path, envelope.signature_kind), inputs)
            expected.findings.good[item.name] = item.message is not None and writable
        expected.signed = [item for item in items if expected.findings.good[item.name]]

    good = expected.findings.good
    may_be_empty = everything and job.shard or job.signing and job.source in ("lines", "jsonl")
    may_be_empty = may_be_empty or expected.findings.may_be_empty
    succeeds = expected.findings.vouched_for and all(good.values()) and (good or may_be_empty)
    expected.outcome = "succeeds" if succeeds else "fails"

    if job.signing:
        # A link in a signature file's place is itself replaced.
        expected.may_change |= {entry(path) for item in expected.signed if (path := envelope.signature_file(job, item))}
        named = envelope.named_outputs(job)
        if not succeeds and envelope.names_files:
            expected.findings.vouched_for, named = False, []  # a bundle is written only if every item succeeded
        elif not succeeds and named and not envelope.grows and read(named[0].place):
            expected.in_partial, named = True, named[1:] * bool(expected.signed)  # and the older output stays
        expected.may_change |= {output.place for output in named}


def is_input(job, item):
    """What the user named is one. Of a tree's files, only those that are read."""
    return job.source != "tree" or item.message is not None and (job.signing or not job.envelope.names_files)


def shifts_shards(job, output):
    """A file that appears in the tree would give the items other indexes in the other shards."""
    if not (job.shard and job.source == "tree"):
        return False
    root = root_of(job)
    ways_in = [root, *(path for path in root.iterdir() if job.follow_links and path.is_dir())]
    paths = [way / output.place.relative_to(real(way)) for way in ways_in if output.place.is_relative_to(real(way))]
    return any(not excluded(job, str(path.relative_to(root)).removesuffix(".partial")) for path in paths)


def verdicts_in(job, findings, stdout):
    """The status of each item, by the model's name for it."""
    verdicts = {}
    for record in map(json.loads, stdout.splitlines()):
        name = record.get("path", record.get("line"))
        if isinstance(name, str) and name not in findings.good and name not in findings.excused:
            name = stored_name(job, name)
        for each in range(name, record["last_line"] + 1) if "last_line" in record else [name]:
            if each in verdicts and findings.vouched_for and each != findings.named_often:
                raise Disagreement(f"{each!r} is named twice")
            verdicts[each] = record["status"]
    return verdicts


def check_verdicts(job, expected, result):
    """Returns the names of the items that are ok."""
    status = result.returncode
    findings = expected.findings
    verdicts = verdicts_in(job, findings, result.stdout)
    ok = {name for name, verdict in verdicts.items() if verdict == "ok"}
    refusals = [2] + [3] * expected.idle + [1] * (not findings.vouched_for)
    if status not in {"succeeds": (0,), "fails": (1, 2, 3), "refused": refusals, "open": range(4)}[expected.outcome]:
        raise Disagreement(f"the status is {status}")
    if expected.outcome == "refused" or not findings.vouched_for:
        if ok:
            raise Disagreement(f"the job could not be done, or its policy failed, but these are ok: {ok}")
        return ok

    failures = [EXIT_STATUS[verdicts[name]] for name in verdicts.keys() - ok - findings.excused]
    if failures and status != min(failures):
        raise Disagreement(f"the status is {status}, but the verdicts make it {min(failures)}")
    actual = {name: name in ok for name in verdicts if name in ok or name not in findings.excused}
    if expected.outcome != "open" and actual != findings.good:
        raise Disagreement(f"the verdicts differ in {set(actual.items()) ^ set(findings.good.items())}")
    return ok


def check_report(report, ok):
    if report.kind == "report" and (counted := json.loads(read(report.place))["items"]["ok"]) != len(ok):
        raise Disagreement(f"the report has {counted} items ok")


def check_changes(expected, before, after):
    for path in before.keys() | after.keys():
        leads_to_output = path not in before and path.is_dir()
        if before.get(path) != after.get(path) and path not in expected.may_change and not leads_to_output:
            raise Disagreement(f"{path} has changed")


def perform(world, job, log):
    """Runs the job, holds it to the model, and returns the model's outcome."""
    expected = expect(world, job)
    before = world.snapshot()
    words = job.words(world)
    log.job(job, words, expected)
    result = world.run(words, job.cwd, job.keyring.environment)
    log.result(result)

    ok = check_verdicts(job, expected, result)
    after = world.snapshot()
    for output in report_of(job) + (job.envelope.named_outputs(job) if job.signing else []):
        if before.get(output.place) != after.get(output.place):
            world.kinds[read(output.place)] = output.kind
    if expected.outcome == "open":
        return expected.outcome
    check_changes(expected, before, after)
    if job.signing and expected.outcome != "refused":
        written = replace(job, envelope_path=job.envelope_path + ".partial") if expected.in_partial else job
        job.envelope.learn(world, written, expected.signed, expected.outcome == "succeeds")
    for report in report_of(job) if expected.outcome != "refused" else []:
        if before.get(report.place) == after.get(report.place):
            if job.force and job.envelope.names_files and not expected.findings.vouched_for:
                continue  # what is there may be a file that the refused list names
            raise Disagreement("no report was written")
        check_report(report, ok)
    return expected.outcome
