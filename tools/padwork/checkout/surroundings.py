"""Changes to the working files that are nobody's work here: commits that came in, and files that git starts to see."""

import re
from typing import NamedTuple

from padwork.checkout.padwork_files import is_among
from padwork.checkout.snapshot import Snapshot
from padwork.checkout.trees import NO_FILE, Trees, Work
from padwork.checkout.working_files import WorkingFiles
from padwork.workspace.git import GitError

_INCOMING = re.compile(r"pull|merge|checkout|rebase|commit \(merge\)")
"""How git's reflog names a move of HEAD that brings in commits made elsewhere."""
_MOST_MOVES = 2000


class Surroundings(NamedTuple):
    """What a snapshot's tree does not show."""

    last_move: str
    """The latest line of HEAD's reflog, or "" where git keeps none."""
    ignored: list[str]

    @property
    def head(self) -> str:
        return self.last_move.partition(" ")[0]


class _Move(NamedTuple):
    change: Work
    is_incoming: bool


def surroundings_of(trees: Trees, now: Snapshot) -> Surroundings:
    return Surroundings("".join(_reflog(trees, 1)), list(now.ignored))


def _reflog(trees: Trees, most: int) -> list[str]:
    """Return HEAD's latest moves, newest first, each as its commit, its time and its action."""
    asked = ("--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs", f"--max-count={most}")
    return trees.git("log", *asked, "HEAD", "--", ok=(0, 128)).splitlines()


def with_incoming(files: WorkingFiles, before: str, earlier: Surroundings, head: str, now: Snapshot) -> str:
    """Return the tree `before` with what pulls, merges and changes of branch have brought, or "" if that is unknown."""
    if not (earlier.head and head) or earlier.head == head:
        return before
    trees = files.trees
    moves = _moves_since(trees, earlier)
    if not any(move.is_incoming for move in moves):
        return before

    def applied(old: str, new: str, onto: str) -> str:
        merged = trees.apply(Work(files.like_a_snapshot(old, now), files.like_a_snapshot(new, now)), onto)
        if merged.conflicts:
            raise GitError("The task's changes cannot be told from those that came in.")
        return merged.tree

    try:
        theirs = files.like_a_snapshot(head, now)
        for move in reversed(moves):
            if not move.is_incoming:
                theirs = applied(move.change.after, move.change.before, theirs)
        return applied(earlier.head, theirs, before)
    except GitError:
        return ""


def _moves_since(trees: Trees, earlier: Surroundings) -> list[_Move]:
    """Return the moves of HEAD, oldest first."""
    lines = _reflog(trees, _MOST_MOVES)
    if earlier.last_move not in lines:
        return []
    moves = []
    previous = earlier.head
    for line in reversed(lines[: lines.index(earlier.last_move)]):
        commit, _, rest = line.partition(" ")
        action = rest.partition(" ")[2]
        moves.append(_Move(Work(previous, commit), bool(_INCOMING.match(action))))
        previous = commit
    return moves


def no_longer_ignored(trees: Trees, before: str, earlier: Surroundings, now: Snapshot) -> list[str]:
    """Return the files that are new in the tree only because git has stopped ignoring them."""
    uncovered = [path for path in earlier.ignored if path not in now.ignored]
    if not uncovered:
        return []
    differences = trees.differences(Work(before, now.tree))
    return [path for path, (old, _) in differences.items() if old.mode == NO_FILE and is_among(path, uncovered)]


def newly_ignored(trees: Trees, before: str, earlier: Surroundings, now: Snapshot) -> list[str]:
    """Return the untracked files that have left the tree only because git has begun to ignore them."""
    covered = [path for path in now.ignored if path not in earlier.ignored]
    if not (covered and earlier.head):
        return []
    were_tracked = trees.differences(Work(earlier.head, now.tree))
    differences = trees.differences(Work(before, now.tree))
    return [path for path in differences if is_among(path, covered) and path not in were_tracked]
