"""
Signs small files beside a loop of pysequoia, and packages beside one of rpm-rs, on one core. Nothing passes or fails.

Usage: openpgp.py PQSIGN [DIRECTORY [FILES PACKAGES]]   the work is done below DIRECTORY, by default in /dev/shm
"""

import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pysequoia
import rpm_rs


def measured(name, work):
    """The best CPU time of $RUNS runs, by default three, each into an empty directory."""

    def clocks():
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages), time.monotonic()

    runs = []
    for _ in range(int(os.environ.get("RUNS", "3"))):
        shutil.rmtree("out", ignore_errors=True)
        Path("out").mkdir()
        before = clocks()
        work()
        runs.append([after - start for start, after in zip(before, clocks(), strict=True)])
    cpu, wall = min(runs)
    print(f"{name:40} {cpu:8.2f} s of CPU {wall:8.2f} s by the clock", flush=True)
    return cpu


def sequoia_loop():
    signer = pysequoia.Tsk.from_file("k.key").signer()
    for path in Path("files").iterdir():
        signature = pysequoia.sign(signer, path.read_bytes(), mode=pysequoia.SignatureMode.DETACHED, armor=False)
        Path("out", f"{path.name}.sig").write_bytes(signature)


def rpm_rs_loop():
    signer = rpm_rs.Signer.from_file("k.key")
    for path in Path("packages").iterdir():
        package = rpm_rs.Package.open(str(path))
        package.sign(signer)
        package.write_file(f"out/{path.name}")


def compare(pqsign, form, tree, loop):
    words = [pqsign, "sign", "-q", "-k", "k.key", "--format", form, "--tree", tree, "--signature-dir", "out"]
    theirs = measured(f"{tree}: {loop.__name__}", loop)
    for more in ([], ["--no-self-check"]):
        ours = measured(f"{tree}: pqsign {' '.join(more)}", lambda more=more: subprocess.run(words + more, check=True))
        print(f"{'':40} {theirs / ours:8.1f} times as fast")


def main(pqsign, directory="/dev/shm", files="10000", packages="2000"):
    pqsign = Path(pqsign).resolve()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory(dir=directory) as work:
        os.chdir(work)
        subprocess.run([pqsign, "keygen", "-q", "-o", "k", "--format", "openpgp", "--user-id", "k"], check=True)
        for folder in ("files", "packages"):
            Path(folder).mkdir()
        for number in range(int(files)):
            Path("files", str(number)).write_bytes(random.randbytes(1024))
        for number in range(int(packages)):
            builder = rpm_rs.PackageBuilder(f"p{number}", "1.0", "MIT", "noarch", "A package")
            builder.using_config(rpm_rs.BuildConfig(compression=rpm_rs.CompressionType.Gzip, reserved_space=0))
            builder.with_file_contents(random.randbytes(19000), rpm_rs.FileOptions.new("/data"))
            builder.build().write_file(f"packages/p{number}.rpm")
        compare(pqsign, "openpgp", "files", sequoia_loop)
        compare(pqsign, "rpm", "packages", rpm_rs_loop)


main(*sys.argv[1:])
