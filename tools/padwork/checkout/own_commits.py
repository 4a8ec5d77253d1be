"""The part of a task's work that is still to be committed, when some of it was committed along the way."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from padwork.checkout.snapshot import Snapshot
from padwork.checkout.trees import TreeEntry, Trees, Work
from padwork.checkout.working_files import WorkingFiles

_Differences = dict[str, tuple[TreeEntry, TreeEntry]]


class Stretch(NamedTuple):
    """What one attempt changed, and when."""

    work: Work
    began: float
    ended: float


class _Commit(NamedTuple):
    work: Work
    second: int
    """When it was first made. A rebase leaves that as it is."""


def left_to_commit(files: WorkingFiles, now: Snapshot, work: Work, stretches: Sequence[Stretch]) -> Work:
    """Return the work with the commits that were made meanwhile in its tree before.

    What such a commit holds of anybody else's is there already. What it holds of the task's may have been changed or
    removed since, and the result then changes or removes it too.
    """
    trees = files.trees
    commits = _commits_between(trees, stretches[0].began, stretches[-1].ended) if stretches else []
    if not commits:
        return work
    uncommitted = trees.differences(Work(files.like_a_snapshot("HEAD", now), now.tree))
    changed_since = trees.differences(Work(work.after, now.tree))
    known = trees.trees_of(tree for stretch in stretches for tree in stretch.work)
    changes = {stretch: trees.differences(stretch.work) for stretch in stretches if known.keys() >= set(stretch.work)}
    own_files = {path for changed in changes.values() for path in changed}
    before = work.before
    for commit in commits:
        committed = trees.differences(commit.work)
        paths = committed.keys() & uncommitted.keys()
        if not any(_is_made_during(commit, committed, stretch, changed) for stretch, changed in changes.items()):
            paths &= own_files
        paths -= changed_since.keys() - own_files
        if paths & changed_since.keys():  # the commit may have been pulled only after the work
            paths -= _in_place(trees, commit.work, paths & changed_since.keys(), now.tree)
        if paths:
            merged = trees.apply(_only(trees, commit.work, paths), onto=before)
            before = trees.overlay(merged.tree, before, merged.conflicts)
    return Work(before, work.after)


def _commits_between(trees: Trees, began: float, ended: float) -> list[_Commit]:
    """Return HEAD's commits from that time, oldest first, less merges."""
    asked = ("--reverse", "--topo-order", "--no-merges", "--no-show-signature", "--format=%at %H %P")
    commits = []
    for line in trees.git("log", *asked, f"--max-age={int(began)}", "HEAD", "--", ok=(0, 128)).splitlines():
        second, commit, parent = line.split(" ")
        if int(began) <= int(second) <= ended:
            commits.append(_Commit(Work(parent or trees.git("mktree"), commit), int(second)))
    return commits


def _is_made_during(commit: _Commit, committed: _Differences, stretch: Stretch, changed: _Differences) -> bool:
    """Git counts whole seconds. In the attempt's first, a commit counts if it found a file as the attempt did."""
    if commit.second != int(stretch.began):
        return stretch.began < commit.second <= stretch.ended
    return any(committed[path][0] == changed[path][0] for path in committed.keys() & changed.keys())


def _in_place(trees: Trees, commit: Work, paths: set[str], tree: str) -> set[str]:
    """Return those of the paths in which the tree has all of the commit's changes."""
    merged = trees.apply(_only(trees, commit, paths), onto=tree)
    return paths.difference(merged.conflicts, trees.differences(Work(tree, merged.tree)))


def _only(trees: Trees, commit: Work, paths: Collection[str]) -> Work:
    return Work(commit.before, trees.overlay(commit.before, commit.after, paths))
