"""Finding the commits that git is merging, and the plan that each holds.

Git gives a merge driver one file at a time, but a scratchpad and its archive share their ids and are merged together.
"""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from padwork.scratchpad.clone import Clone
from padwork.workspace.git import git

_SEARCH_DEPTHS = (300, 30_000)


class Commits(NamedTuple):
    bases: list[str]
    """Two branches that have merged each other have several, oldest first. Unrelated ones have none."""
    ours: str
    theirs: str


def blob_ids(root: Path, commits: Iterable[str], name: str) -> dict[str, str]:
    """Return the file's blob in each commit, or "" where it has none."""
    commits = list(dict.fromkeys(commits))
    path = (root / name).relative_to(Clone(root).top).as_posix()
    asked = "".join(f"{commit}:{path}\n" for commit in commits)
    answers = git(root, "cat-file", "--batch-check=%(objectname)", stdin=asked).split("\n")
    return {commit: "" if " " in blob else blob for commit, blob in zip(commits, answers, strict=False)}


def blob_text(root: Path, blob: str) -> str:
    if not blob:
        return ""
    return git(root, "cat-file", "--batch", stdin=f"{blob}\n").partition("\n")[2]


def merge_of(root: Path, ours: str, theirs: str) -> Commits:
    return Commits(git(root, "merge-base", "--all", ours, theirs, ok=(0, 1)).split()[::-1], ours, theirs)


def _pick_of(commit: str) -> Commits:
    return Commits([f"{commit}^"], "HEAD", commit)


def stopped_operation(root: Path) -> Commits | None:
    """Return the commits of the merge, squash, rebase, cherry-pick or revert that git has stopped in, if it says."""
    if commit := _commit(root, "MERGE_HEAD"):
        return merge_of(root, "HEAD", commit)
    if commit := _commit(root, "CHERRY_PICK_HEAD"):
        return _pick_of(commit)
    is_rebasing = any(Clone(root).git_folder.glob("rebase-*"))  # REBASE_HEAD outlives its rebase
    if is_rebasing and (commit := _commit(root, "REBASE_HEAD")):
        return _pick_of(commit)
    if commit := _commit(root, "REVERT_HEAD"):
        return Commits([commit], "HEAD", f"{commit}^")
    squashed = re.findall(r"(?m)^commit (\w{40,})", _git_file(root, "SQUASH_MSG"))
    if squashed:
        return merge_of(root, "HEAD", git(root, "merge-base", "--independent", *squashed[:500]).split()[0])
    return None


def last_merge(root: Path) -> Commits | None:
    """Return the commits that HEAD merged, if it is a merge."""
    return merge_of(root, "HEAD^1", "HEAD^2") if _commit(root, "HEAD^2") else None


def find_by_blobs(root: Path, name: str, base_blob: str, their_blob: str) -> Commits | None:
    """Return the commits that are being merged, knowing only two versions of one file."""
    for commits in _announced(root):
        if blob_ids(root, [commits.theirs], name)[commits.theirs] == their_blob:
            return commits
    for depth in _SEARCH_DEPTHS:
        listing = git(root, "rev-list", "--ignore-missing", "--parents", f"-{depth}", "--all", "--reflog", "FETCH_HEAD")
        steps = [(line.split()[0], parent) for line in listing.splitlines() for parent in line.split()[1:]]
        blobs = blob_ids(root, (commit for step in steps for commit in step), name)
        for before, after in [*((parent, commit) for commit, parent in steps), *steps]:
            if (blobs[before], blobs[after]) == (base_blob, their_blob):
                return Commits([before], "HEAD", after)
        if listing.count("\n") + 1 < depth:
            break
    return None


def _announced(root: Path) -> Iterator[Commits]:
    """A merge names the other commit in the environment, and a rebase in its list. A cherry-pick names none."""
    for variable in os.environ:
        if variable.startswith("GITHEAD_"):
            commits = merge_of(root, "HEAD", variable.removeprefix("GITHEAD_"))
            yield commits
            for ours, theirs in permutations(commits.bases, 2):  # git first merges several bases into one
                yield merge_of(root, ours, theirs)
    last_step = _git_file(root, "rebase-merge/done").strip().rpartition("\n")[2]
    if picked := re.match(r"\w+ (?:-[Cc] )?([0-9a-f]{7,})\b", last_step):
        yield _pick_of(picked[1])


def _commit(root: Path, name: str) -> str:
    return git(root, "rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", ok=(0, 1))


def _git_file(root: Path, name: str) -> str:
    path = Clone(root).git_folder / name
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
