"""The run's branch, and the commits that the tool makes for it."""

from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path

from padwork.checkout.trees import NOBODY
from padwork.checkout.worktrees import Worktrees, no_hooks
from padwork.workspace.errors import PadError
from padwork.workspace.git import GitError, git

_REFLOG = "pad run"


class Conflict(Exception):
    def __init__(self, paths: list[str]) -> None:
        self.paths = paths


@cache
def _identity(root: Path) -> dict[str, str]:
    """The user's own, if git knows it."""
    with suppress(GitError):
        git(root, "var", "GIT_AUTHOR_IDENT")
        return {}
    return NOBODY


def commit(root: Path, tree: str, message: str, *parents: str) -> str:
    flags = (flag for parent in dict.fromkeys(parents) if parent for flag in ("-p", parent))
    return git(root, "commit-tree", tree, *flags, stdin=message.replace("\0", ""), env=_identity(root))


def merged_tree(root: Path, ours: str, theirs: str) -> str:
    """Raises `Conflict`. No worktree is touched."""
    tree, *paths = git(
        root, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs, ok=(0, 1)
    ).split("\0")
    if not tree:
        raise GitError(f"git cannot merge {theirs}.")
    if any(paths):
        raise Conflict(list(filter(None, paths)))
    return tree


def find(root: Path, name: str) -> str:
    """The commit of that name, or ""."""
    return git(root, "rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", ok=(0, 1))


def was_moved_by_a_run(root: Path, name: str) -> bool:
    """Whether the branch's last move was."""
    return git(root, "log", "--walk-reflogs", "-1", "--format=%gs", f"refs/heads/{name}", "--") == _REFLOG


class Branch:
    def __init__(self, worktrees: Worktrees, name: str) -> None:
        self.name = name
        self._worktrees, self._root, self._ref = worktrees, worktrees.project.root, f"refs/heads/{name}"
        self.tip = find(self._root, self._ref)

    def start_from(self, head: str) -> None:
        """Make the branch, or bring an earlier run's up to date with HEAD."""
        (self._worktrees.records.parent / f"{self._ref}.lock").unlink(missing_ok=True)  # left by a power cut
        shared = git(self._root, "merge-base", self.tip, head, ok=(0, 1)) if self.tip else ""
        if shared == self.tip:
            self.move(head)
        elif shared == head:
            self.move(self.tip)
        else:
            try:
                tree = merged_tree(self._root, self.tip, head)
            except Conflict as conflict:
                cause = f"{self.name}, from an earlier run, conflicts with HEAD in {', '.join(conflict.paths[:5])}."
                raise PadError(cause, f"`git merge {self.name}`, then run again.") from None
            self.move(commit(self._root, tree, f"Merge HEAD into {self.name}", self.tip, head))

    def move(self, to: str) -> None:
        with self._worktrees.registering:
            listing = git(self._root, "worktree", "list", "--porcelain", "-z")
        for entry in listing.split("\0\0"):
            if f"branch {self._ref}" in entry.split("\0") and self._worktrees.mark not in entry:
                raise PadError(
                    f"{self.name} is checked out, so the run will not move it.",
                    "switch to another branch; `pad run` then resumes.",
                )
        try:
            git(self._root, "update-ref", "-m", _REFLOG, self._ref, to, self.tip, env=no_hooks())
        except GitError:
            if find(self._root, self._ref) == self.tip:
                raise
            fix = f"see `git reflog {self.name}`; `pad run` then resumes from the branch as it stands."
            raise PadError(f"Something else has moved {self.name} during the run.", fix) from None
        self.tip = to

    def landed(self, trailer: str, since: str) -> dict[str, str]:
        """Each value of a trailer among the commits after `since`, with its commit."""
        shape = f"--format=%H %(trailers:key={trailer},valueonly,separator=%x20)"
        lines = map(str.split, git(self._root, "log", shape, f"{since}..{self.tip}", "--").splitlines())
        return {words[1]: words[0] for words in lines if len(words) > 1}

    def side(self, task_id: str) -> "Branch":
        """Where a task's work waits for review."""
        return Branch(self._worktrees, f"{self.name}-{task_id}")

    def delete_sides(self, task_ids: Collection[str]) -> None:
        """Unless a person has added to them."""
        for name in git(self._root, "for-each-ref", "--format=%(refname:strip=2)", f"{self._ref}-T*").split():
            if (task_id := name.removeprefix(f"{self.name}-")) in task_ids and was_moved_by_a_run(self._root, name):
                self.side(task_id).delete()

    def delete(self) -> None:
        """Unless it is checked out, or something else has moved it."""
        if find(self._root, self._ref) == self.tip:
            git(self._root, "branch", "-q", "-D", self.name, ok=(0, 1), env=no_hooks())
