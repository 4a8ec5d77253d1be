"""Keeping the snapshots that are still needed safe from `git gc`, and pruning the others.

A snapshot borrows objects from the user's repository, and git may drop those once no ref reaches them. So each tree
that an attempt names is packed into our own store. What the default branch of `origin` or `upstream` holds is left
out: git keeps that.
"""

import contextlib
import time
from collections.abc import Iterable
from pathlib import Path

from padwork.checkout import last_snapshot
from padwork.checkout.trees import Trees

MOST_PACKS = 40
_REMOTE_HEADS = ("refs/remotes/origin/HEAD", "refs/remotes/upstream/HEAD")
_GRACE_SECONDS = 24 * 3600  # another command may be using a snapshot that no attempt names yet


def keep(trees: Trees, wanted: Iterable[str], already_kept: Iterable[str] = ()) -> str:
    """Pack the wanted trees, less what the kept ones hold, and return the pack's name. Lost trees are passed over."""
    included = [name for name in wanted if name]
    excluded = [name for name in (*already_kept, *_REMOTE_HEADS) if name]
    tree_of = trees.trees_of([*included, *excluded])
    lines = [tree_of[name] for name in included if name in tree_of]
    lines += [f"^{tree_of[name]}" for name in excluded if name in tree_of]
    target = Path(trees.env["GIT_OBJECT_DIRECTORY"], "pack")
    target.mkdir(exist_ok=True)
    revisions = "".join(f"{line}\n" for line in lines)
    return trees.git("pack-objects", "-q", "--revs", "--window=0", "--non-empty", str(target / "pack"), stdin=revisions)


def needs_pruning(trees: Trees) -> bool:
    return sum(map(_is_old, trees.store.glob("pack/*.pack"))) > MOST_PACKS


def prune(trees: Trees, needed: Iterable[str]) -> None:
    """Put the needed trees into one pack, and delete every other object that is more than a day old."""
    name = keep(trees, needed)
    last_snapshot.forget(trees)
    for path in trees.store.glob("*/*"):
        if path.stem != f"pack-{name}" and _is_old(path):
            with contextlib.suppress(OSError):  # Windows keeps a file that is open
                path.unlink()


def _is_old(path: Path) -> bool:
    return path.stat().st_mtime < time.time() - _GRACE_SECONDS
