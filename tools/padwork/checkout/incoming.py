"""Replaying the moves of HEAD during an attempt, to tell the commits that came in from the attempt's own."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from padwork.checkout.snapshot import Snapshot
from padwork.checkout.trees import Trees, Work
from padwork.checkout.working_files import WorkingFiles
from padwork.workspace.git import GitError

_INCOMING = re.compile(r"pull|initial pull|merge|checkout|rebase|reset")
"""How git's reflog names a move of HEAD that brings in commits made elsewhere, or takes them away."""


class _Move(NamedTuple):
    change: Work
    is_incoming: bool


def with_incoming(files: WorkingFiles, before: str, first_head: str, reflog: Sequence[str], now: Snapshot) -> str:
    """Return the tree `before` with what pulls, merges and changes of branch have brought, or "" if that is unknown.

    `reflog` holds the moves since HEAD was `first_head`, oldest first.
    """
    trees = files.trees
    try:
        moves = list(_moves(trees, first_head or trees.git("mktree"), reflog))
        return _replayed(files, before, moves, now) if any(move.is_incoming for move in moves) else before
    except GitError:
        return ""


def _moves(trees: Trees, first_head: str, reflog: Sequence[str]) -> Iterator[_Move]:
    head = first_head
    for line in reflog:
        commit, _, action = line.split(" ", 2)
        if commit == head:
            continue
        if action.startswith("commit (merge)"):  # it may hold the attempt's edits too, after `git add -A`
            merged = _merge_of_parents(trees, commit)
            yield _Move(Work(head, merged), is_incoming=True)
            yield _Move(Work(merged, commit), is_incoming=False)
        elif action.startswith("reset") and _is_ancestor(trees, commit, first_head):
            # Going back further leaves the files as they are, or else discards work, which a reviewer must see.
            yield _Move(Work(head, first_head), is_incoming=True)
        else:
            yield _Move(Work(head, commit), is_incoming=bool(_INCOMING.match(action)))
        head = commit


def _merge_of_parents(trees: Trees, commit: str) -> str:
    """Return what the merge itself gave, with its conflicts as the commit settles them."""
    base = trees.git("merge-base", f"{commit}^1", f"{commit}^2")
    merged = trees.apply(Work(base, f"{commit}^2"), onto=f"{commit}^1")
    return trees.overlay(merged.tree, commit, merged.conflicts)


def _is_ancestor(trees: Trees, commit: str, of: str) -> bool:
    return trees.git("merge-base", commit, of, ok=(0, 1, 128)) == commit


def _replayed(files: WorkingFiles, before: str, moves: list[_Move], now: Snapshot) -> str:
    """Make each incoming change in the tree `before`, less whatever part of it the attempt had committed itself."""
    trees = files.trees
    own_works: list[Work] = []

    def without_own_work(commit: str) -> str:
        tree = files.like_a_snapshot(commit, now)
        for work in reversed(own_works):
            tree = _applied(trees, Work(work.after, work.before), tree)
        return tree

    for is_incoming, run in groupby(moves, key=lambda move: move.is_incoming):
        changes = [move.change for move in run]
        if is_incoming:
            brought = Work(without_own_work(changes[0].before), without_own_work(changes[-1].after))
            before = _applied(trees, brought, before)
            continue
        for change in changes:
            committed = files.like_a_snapshot(change.after, now)
            # What the commit holds that was there before the attempt began is not the attempt's own.
            own_works.append(Work(trees.overlay(committed, before, trees.differences(change)), committed))
    return before


def _applied(trees: Trees, work: Work, onto: str) -> str:
    merged = trees.apply(work, onto)
    if merged.conflicts:
        raise GitError("The task's changes cannot be told from those that came in.")
    return merged.tree
