"""What may happen between signing and verifying. None need be harmful: the model looks at what is there afterwards."""

import os

from envelopes import flipped
from items import split_lines
from world import put, read, remove


def files_below(folder):
    """In an order that does not depend on the file system."""
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def tamper_with_files(rng, world, files, new_names):
    """`files` are those that hold no envelope. Returns what was done."""
    files = [path for path in files if path.is_file() and not path.is_symlink()]
    # A report may have replaced one. With a byte changed, it might or might not still be a report.
    files = [path for path in files if not world.kinds.get(read(path), "").startswith("report")]
    how = rng.choice(["add", "add", "change", "change", "delete", "rename", "swap", "link", "move out"])
    new = world.tree / rng.choice(new_names)
    if not files or how == "add":
        if new.parent.is_dir() and not os.path.lexists(new):
            put(new, b"added\n")
        return f"add {new}"
    path, other = rng.choice(files), rng.choice(files)
    content = read(path)
    match how:
        case "change":
            status = path.stat()
            path.write_bytes(flipped(rng, content) if content else b"x")
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        case "delete":
            remove(path)
        case "rename" if new.parent.is_dir() and not os.path.lexists(new):
            path.rename(new)
        case "swap":
            put(path, read(other))
            put(other, content)
        case "link" if other != path:
            put(path, other)
        case "move out":
            moved = world.outside / f"moved-{rng.getrandbits(32)}"
            put(moved, content)
            put(path, moved)
    return f"{how} {path} (with {other} or {new})"


def tamper_with_stream(rng, path):
    lines = split_lines(read(path))
    how = rng.choice(["change", "blank", "delete", "cut", "append", "swap"]) if lines else "append"
    chosen = rng.randrange(len(lines) or 1)
    match how:
        case "change":
            lines[chosen] = lines[chosen].replace(b"text ", b"Text ", 1)  # base64 has no space
        case "blank":
            lines[chosen] = b""
        case "delete":
            del lines[chosen]
        case "cut":
            del lines[chosen:]
        case "append":
            lines.append(b'{"message":"text more"}')
        case "swap":
            lines[0], lines[chosen] = lines[chosen], lines[0]
    path.write_bytes(b"".join(line + b"\n" for line in lines))
    return f"{how} line {chosen + 1} of {path}"


def tamper_with_envelope(rng, envelope, files):
    """`files` are the envelope's, as signing wrote them."""
    files = [path for path in files if read(path)]
    if not files:
        return "nothing"
    path, other = rng.choice(files), rng.choice(files)
    how = rng.choice(["damage", "damage", "damage", "delete", "copy"])
    if how == "delete":
        remove(path)
    else:
        put(path, read(other) if how == "copy" else envelope.damage(rng, read(path)))
    return f"{how} {path} (from {other})"
