"""Changes to the working files that are nobody's work here: commits that came in, and files that git starts to see."""

from typing import NamedTuple

from padwork.checkout.padwork_files import is_among
from padwork.checkout.snapshot import Snapshot
from padwork.checkout.trees import NO_FILE, Trees, Work

_MOST_MOVES = 2000


class Surroundings(NamedTuple):
    """What a snapshot's tree does not show."""

    last_move: str
    """The latest line of HEAD's reflog, or "" where git keeps none."""
    ignored: list[str]

    @property
    def head(self) -> str:
        return self.last_move.partition(" ")[0]


def surroundings_of(trees: Trees, now: Snapshot) -> Surroundings:
    return Surroundings("".join(_reflog(trees, 1)), list(now.ignored))


def _reflog(trees: Trees, most: int) -> list[str]:
    """Return HEAD's latest moves, newest first, each as its commit, its time and its action."""
    asked = ("--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs", f"--max-count={most}")
    return trees.git("log", *asked, "HEAD", "--", ok=(0, 128)).splitlines()


def moves_since(trees: Trees, earlier: Surroundings) -> list[str]:
    """Return the lines that HEAD's reflog has gained, oldest first. There are none if it no longer reaches back."""
    lines = [*_reflog(trees, _MOST_MOVES), ""]
    if earlier.last_move not in lines:
        return []
    return lines[: lines.index(earlier.last_move)][::-1]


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
    if not covered:
        return []
    were_tracked = trees.differences(Work(earlier.head, now.tree)) if earlier.head else {}
    differences = trees.differences(Work(before, now.tree))
    return [path for path in differences if is_among(path, covered) and path not in were_tracked]
