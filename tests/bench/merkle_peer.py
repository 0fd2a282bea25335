"""Prints the SHA-256 root of a log's lines, and how fast each of pymerkle's two trees finds it.

Usage: merkle_peer.py LOG
"""

import sys
import time
from pathlib import Path

from pymerkle import InmemoryTree, SqliteTree

lines = Path(sys.argv[1]).read_bytes().split(b"\n")[:-1]
for tree in (InmemoryTree(), SqliteTree(":memory:")):
    start = time.perf_counter()
    tree.append_entries(lines)
    root = tree.get_root().hex()
    print(f"pymerkle's {type(tree).__name__}: {len(lines) / (time.perf_counter() - start):,.0f} lines a second, {root}")
