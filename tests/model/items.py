"""The model's first question: what are a job's items?"""

import json
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from world import entry, read, real


class Refused(Exception):
    """The job must end with status 2, before it has done anything."""


class LeftOpen(Exception):
    """The manual allows more than one outcome."""


@dataclass(frozen=True)
class Item:
    name: str | int  # a stored name, or a line's number
    message: bytes | None  # None if it cannot be read
    path: Path | None = None


def trees_meant(job):
    """A tree is looked for in the working directory and in that of -C."""
    if job.source != "tree":
        return set()
    return {real(path) for start in (".", job.root or ".") if (path := job.at(start) / job.source_path).exists()}


def root_of(job):
    if job.source != "tree":
        return real(job.at(job.root or "."))
    tree, *others = trees_meant(job)
    if others:
        raise Refused
    return tree


def stored_name(job, typed):
    root = root_of(job)
    path = entry(root / typed)
    return str(path.relative_to(root) if path.is_relative_to(root) else path)


def file_item(job, name, confined):
    """A confined item may not lead outside the root, unless links are followed."""
    root = root_of(job)
    path = root / name
    escapes = confined and not job.follow_links and not real(path).is_relative_to(root)
    return Item(name, None if escapes else read(path), path)


def excluded(job, name):
    """Whether a glob matches the name, or a directory on the way to it."""

    def matches(glob, path):
        if glob.startswith("/"):
            return fnmatchcase(str(path), glob[1:])
        return fnmatchcase(str(path), glob) or fnmatchcase(path.name, glob)

    paths = [Path(name), *Path(name).parents[:-1]]
    return any(matches(glob, path) for glob in job.excludes for path in paths)


def walk(job, folder, above, left_out):
    """Each name below a folder. A link that loops is a name, and cannot be read."""
    for path in folder.iterdir():
        name = str(path.relative_to(root_of(job)))
        if entry(path) in left_out or excluded(job, name):
            continue
        if path.is_dir() and (job.follow_links or not path.is_symlink()) and real(path) not in above:
            yield from walk(job, path, above | {real(path)}, left_out)
        else:
            yield name


def without_signatures(job, items):
    """An item's own signature file is no item. That name is always longer than the item's, so the shortest go first."""
    signatures = set()
    for item in sorted(items, key=lambda item: len(item.name)):
        signature = job.envelope.signature_file(job, item)
        if entry(item.path) not in signatures and signature is not None:
            signatures.add(entry(signature))
    return [item for item in items if entry(item.path) not in signatures]


def tree_items(job, named_files):
    root = root_of(job)
    names = sorted(walk(job, root, {root}, named_files), key=str.encode)
    return without_signatures(job, [file_item(job, name, confined=True) for name in names])


def named_items(job):
    names = dict.fromkeys(stored_name(job, typed) for typed in job.names)
    items = [file_item(job, name, job.envelope.confines) for name in names]
    others = without_signatures(job, items)
    if len(others) < len(items) and (job.source == "batch" or job.envelope_path is not None):
        raise LeftOpen("a signature file is named, and not as an operand beside its file")
    return with_comment(job, others)


def with_comment(job, items):
    """A comment that is also the name of a file is an item, which cannot be read."""
    if job.comment is None or read(root_of(job) / job.comment[1]) is None:
        return items
    paths_before = job.names[: job.comment[0]]
    place = len({stored_name(job, typed) for typed in paths_before})
    return [*items[:place], Item(len(paths_before) + 1, None), *items[place:]]


def split_lines(content):
    return content.removesuffix(b"\n").split(b"\n") if content else []


def parse_record(line):
    """A JSON object, which is empty if the line holds none."""
    try:
        record = json.loads(line)
    except ValueError:
        return {}
    return record if isinstance(record, dict) else {}


def stream_items(job):
    lines = enumerate(split_lines(read(job.at(job.source_path))), start=1)
    if job.source == "lines":
        skips_blank = job.envelope.skips_blank_lines and not job.signing
        return [Item(number, line) for number, line in lines if line.strip() or not skips_blank]
    messages = [(number, parse_record(line).get("message")) for number, line in lines if line.strip()]
    return [Item(number, None if text is None else text.encode()) for number, text in messages]


def all_items(job, named_files):
    """The items of every shard. A tree leaves out `named_files`."""
    if job.source is None:
        return []
    if job.source == "tree":
        return tree_items(job, named_files)
    return stream_items(job) if job.source in ("lines", "jsonl") else named_items(job)


def of_shard(job, items):
    part, parts = job.shard or (0, 1)
    return items[part::parts]
