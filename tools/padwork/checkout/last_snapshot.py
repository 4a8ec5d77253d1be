"""Remembering the last snapshot's tree. Most commands find the files as they were, and need not hash them again."""

import hashlib
import os
import stat
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from padwork.checkout.trees import Trees

_FILE = "last-snapshot"


def signature_of(trees: Trees, states: Mapping[str, str], left_out: Sequence[str]) -> str:
    """Return a digest that changes whenever the tree would, or "" if there is none. `states` is git's status."""
    layout = trees.layout
    signs: list[object] = [states, left_out]
    with suppress(OSError):
        signs.append((layout.objects / "pack").stat().st_mtime_ns)  # `git gc` may drop objects that the tree borrows
    for path in (layout.index_file, *(layout.top / path for path in states)):
        with suppress(OSError):
            found = path.lstat()
            if _may_change_unseen(found):
                return ""
            signs.append((found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino))
    return hashlib.sha256(ascii(signs).encode()).hexdigest()


def _may_change_unseen(found: os.stat_result) -> bool:
    """A nested repository's times do not show what changes in it, nor do a file's within one tick of the clock."""
    tick = 2 if found.st_mtime.is_integer() else 0.02
    return stat.S_ISDIR(found.st_mode) or time.time() - found.st_mtime < tick


def recall(trees: Trees, signature: str) -> str:
    """Return the last snapshot's tree if it had this signature, or else ""."""
    try:
        tree, _, its_signature = (trees.store / _FILE).read_text().partition(" ")
    except (OSError, ValueError):
        return ""
    return tree if signature and its_signature == signature else ""


def remember(trees: Trees, signature: str, tree: str) -> None:
    with suppress(OSError):
        (trees.store / _FILE).write_text(f"{tree} {signature}")


def forget(trees: Trees) -> None:
    (trees.store / _FILE).unlink(missing_ok=True)
