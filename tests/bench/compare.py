#!/usr/bin/env python3
"""Times whole commands of several builds of pqsign in turn, by the wall clock. Nothing here passes or fails."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

SIGN = "sign -q -k key.key"
VERIFY = "verify -q -p key.pub"


def fill(folder: Path, count: int, size: int) -> str:
    folder.mkdir(parents=True)
    content = os.urandom(size + count)
    names = [f"{folder}/{index:03}" for index in range(count)]
    for index, name in enumerate(names):
        Path(name).write_bytes(content[index : index + size])
    return "\n".join(names) + "\n"


def make_files(top: Path, folders: int, count: int, size: int) -> str:
    """Returns their manifest."""
    with ProcessPoolExecutor() as pool:
        filling = [pool.submit(fill, top / f"{index:03}", count, size) for index in range(folders)]
        return "".join(each.result() for each in filling)


def run(program: str, words: str) -> tuple[float, int]:
    """The seconds that it took, and its peak memory in MiB."""
    start = time.perf_counter()
    with subprocess.Popen([program, *words.split()], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{program} {words} failed")
    return time.perf_counter() - start, usage.ru_maxrss >> 10


class Comparison:
    def __init__(self, programs: list[str], runs: int, scale: float, memory: Path) -> None:
        self.programs, self.runs, self.scale, self.memory = programs, runs, scale, memory

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def prepare(self, words: str) -> None:
        run(self.programs[-1], words)

    def row(self, words: str, remove: Path | None = None, runs: int = 0) -> None:
        results: list[list[tuple[float, int]]] = [[] for _ in self.programs]
        for _ in range(runs or self.runs):
            for program, result in zip(self.programs, results, strict=True):
                if remove:
                    remove.unlink(missing_ok=True)
                result.append(run(program, words))

        medians = [statistics.median(seconds for seconds, _ in result) for result in results]
        print(words.replace(f"{self.memory}/", ""))
        for median, result in zip(medians, results, strict=True):
            times, peak = [seconds for seconds, _ in result], max(memory for _, memory in result)
            spread = f"{min(times):.4f} to {max(times):.4f}"
            print(f"  {median:8.4f} s ({spread}) {peak:5} MiB  x{medians[0] / median:.2f}", flush=True)

    def bundle(self, tree: Path) -> None:
        self.row(f"{SIGN} --tree {tree} --bundle bundle.json", remove=Path("bundle.json"))
        self.row(f"{VERIFY} --tree {tree} --bundle bundle.json")

    def small_files(self) -> None:
        """A million files of 1 KiB."""
        Path("manifest").write_text(make_files(Path("small"), self.scaled(1000), 1000, 1024))
        os.sync()
        self.row(f"{SIGN} --batch manifest --signatures /dev/null")
        self.bundle(Path("small"))

        signatures = self.memory / "list"
        self.prepare(f"{SIGN} --batch manifest --signatures {signatures}")
        self.row(f"{VERIFY} --batch manifest --signatures {signatures}")
        signatures.unlink()

        self.prepare(f"{SIGN} --batch manifest")
        self.row(f"{VERIFY} --batch manifest")

    def replacing(self) -> None:
        """100,000 signature files that are there already."""
        make_files(Path("signed"), self.scaled(100), 1000, 1024)
        self.prepare(f"{SIGN} --tree signed")
        self.row(f"{SIGN} --tree signed")

    def large_files(self) -> None:
        """2,048 files of 4 MiB."""
        make_files(self.memory / "large", self.scaled(64), 32, 4 << 20)
        self.bundle(self.memory / "large")

    def make_records(self, count: int) -> Path:
        records = self.memory / "records"
        with records.open("w") as out:
            out.writelines(f'{{"id":{number},"message":"record {number}"}}\n' for number in range(self.scaled(count)))
        return records

    def stream(self, to_sign: int, to_verify: int, options: str) -> None:
        self.row(f"{SIGN} {options} {self.make_records(to_sign)}")
        signed = self.memory / "signed"
        self.prepare(f"{SIGN} {options} {self.make_records(to_verify)} -o {signed}")
        self.row(f"{VERIFY} {options} {signed}")
        signed.unlink()

    def records(self) -> None:
        """10 million are signed, and 5 million verified."""
        self.stream(10_000_000, 5_000_000, "--jsonl")

    def tokens(self) -> None:
        """2 million are signed, and as many verified."""
        self.stream(2_000_000, 2_000_000, "--format jws --lines")

    def one_file(self) -> None:
        Path("one").write_bytes(os.urandom(1024))
        self.row(f"{SIGN} one", runs=51)
        self.row(f"{VERIFY} one", runs=51)


def main() -> None:
    parts = ["small_files", "replacing", "large_files", "records", "tokens", "one_file"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", type=os.path.abspath, help="the first is the yardstick")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the count of items")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as disk, tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
        os.chdir(disk)
        comparison = Comparison(options.programs, options.runs, options.scale, Path(memory))
        comparison.prepare("keygen -q -o key")
        for part in options.parts:
            getattr(comparison, part)()


if __name__ == "__main__":
    main()
