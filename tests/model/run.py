#!/usr/bin/env python3
"""
Holds pqsign to a plain model of its manual, on seeded draws of trees, jobs and tamperings: status 0 exactly when the
model says so, each item named once, none ok under a failed policy, and no file changed but the outputs.
"""

import argparse
import os
import random
import shlex
import shutil
import sys
import tempfile
import traceback
from collections import Counter
from functools import partial
from multiprocessing import Pool
from pathlib import Path

from draws import Draw
from envelopes import ENVELOPES, Disagreement
from fleets import Fleet
from lives import Life, set_up
from packages import Packages
from rotations import Rotations
from world import Stock

sys.path.append(str(Path(__file__).resolve().parent.parent / "support"))
from authority import Authority

MOST_STORIES_TOLD = 3
DRAWS_THAT_REACH_EVERY_OUTCOME = 400


class Log:
    """The story of a draw, for when it fails."""

    def __init__(self):
        self.lines = []

    def note(self, text):
        self.lines.append(f"# {text}")

    def job(self, job, words, expected):
        self.lines.append(f"$ cd {job.cwd}; pqsign {shlex.join(words)}")
        if job.source == "batch":
            self.note(f"the manifest lists {job.names}, with the comment {job.comment}")
        self.note(f"the model: {expected.outcome}, {expected.findings.good if expected.findings.vouched_for else None}")

    def result(self, result):
        text = (result.stdout + result.stderr).decode(errors="replace")
        self.lines += [f"    {line[:200]}" for line in [*text.splitlines(), f"status {result.returncode}"]]


def play(stock, setting, folder, seed, keep, number):
    """Returns the draw's number, its outcomes, whether it agreed with the model, and its story."""
    top = folder / str(number)
    log = Log()
    chance = random.Random(f"{seed}/{number}")
    if number % 10 == 4:
        draw = (Life if number % 20 == 4 else Fleet)(chance, setting, top, log)
    elif number % 20 == 13:
        draw = Packages(chance, stock, top, log)
    else:
        draw = (Rotations if number % 10 == 9 else Draw)(chance, stock, top, log)
    agreed = False
    try:
        draw.play()
        agreed = True
    except Disagreement as disagreement:
        log.lines.append(f"DISAGREEMENT: {disagreement}")
    except Exception:  # noqa: BLE001 - an output that cannot be parsed, or a fault of the model: either needs the story
        log.lines.append(traceback.format_exc())
    if not keep:
        shutil.rmtree(top)
    return number, draw.outcomes, agreed, "\n".join(log.lines)


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pqsign", type=os.path.abspath)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--draws", type=int, default=600)
    parser.add_argument("--processes", type=int, default=1, help="how many draws run at once")
    parser.add_argument("--replay", type=int, metavar="DRAW", help="tell this draw's story, and keep its files")
    return parser.parse_args()


def unreached(outcomes):
    """Draws that never succeed, or never fail, would agree with the model and show nothing."""
    wanted = [("verify", type(envelope).__name__, end) for envelope in ENVELOPES for end in ("succeeds", "fails")]
    wanted += [("add", "Bundle", end) for end in ("succeeds", "fails")]
    wanted += [(command, "Rotations", end) for command in ("sign", "verify") for end in ("succeeds", "fails")]
    wanted += [(step, "Life", end) for step in ("verify", "update", "resign") for end in ("succeeds", "fails")]
    wanted += [(step, "Fleet", end) for step in ("issue", "crl", "verify", "cms") for end in ("succeeds", "fails")]
    return [outcome for outcome in wanted if outcome not in outcomes]


def play_all(options, play_one):
    outcomes = Counter()
    failed = []
    with Pool(options.processes) as pool:
        for number, played, agreed, story in pool.imap(play_one, range(options.draws), chunksize=20):
            outcomes.update(played)
            if not agreed:
                failed.append(number)
                told = f"{story}\n" if len(failed) <= MOST_STORIES_TOLD else story.splitlines()[-1]
                print(f"--seed {options.seed} --replay {number}\n{told}", flush=True)

    for (command, envelope, outcome), count in sorted(outcomes.items()):
        print(f"{count:8} {command:6} {envelope:14} {outcome}")
    missed = unreached(outcomes) if options.draws >= DRAWS_THAT_REACH_EVERY_OUTCOME else []
    if missed:
        print(f"No draw reached {missed}")
    print(f"draws: {options.draws - len(failed)} passed, {len(failed)} failed")
    return not failed and not missed


def main():
    options = parse_options()
    in_memory = "/dev/shm" if "TMPDIR" not in os.environ and os.access("/dev/shm", os.W_OK) else None
    folder = Path(tempfile.mkdtemp(prefix="pqsign-model-", dir=in_memory)).resolve()
    replaying = options.replay is not None
    try:
        stock, setting = Stock(options.pqsign, folder, ENVELOPES), set_up(options.pqsign, folder, Authority)
        play_one = partial(play, stock, setting, folder, options.seed, replaying)
        if not replaying:
            return play_all(options, play_one)
        _, _, agreed, story = play_one(options.replay)
        print(f"{story}\nThe files are in {folder / str(options.replay)}")
        return agreed
    finally:
        if not replaying:
            shutil.rmtree(folder)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
