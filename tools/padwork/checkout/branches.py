"""A run's branches."""

from collections.abc import Collection
from pathlib import Path

from padwork.checkout.committer import Committer
from padwork.checkout.worktrees import Worktrees, no_hooks
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.git import GitError, git
from padwork.workspace.text import join_some

_REFLOG = "pad run"


class Conflict(Exception):
    def __init__(self, paths: list[str]) -> None:
        self.paths = paths


def merged_tree(root: Path, ours: str, theirs: str) -> str:
    """Merge two commits without touching a worktree. Raises `Conflict`."""
    answer = git(root, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs, ok=(0, 1))
    tree, *paths = answer.split("\0")
    if not tree:
        raise GitError(f"git cannot merge {theirs}.")
    if any(paths):
        raise Conflict([path for path in paths if path])
    return tree


def find_commit(root: Path, name: str) -> str:
    """Return the commit of that name, or "" if there is none."""
    return git(root, "rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", ok=(0, 1))


def tree_of(root: Path, commit: str) -> str:
    return git(root, "rev-parse", f"{commit}^{{tree}}")


def checked_out_branch(root: Path) -> str:
    """Return the name of the checkout's branch, or "" when HEAD is detached."""
    return git(root, "branch", "--show-current")


def was_moved_by_a_run(root: Path, name: str) -> bool:
    """Tell whether it was a run that last moved the branch."""
    return git(root, "log", "--walk-reflogs", "-1", "--format=%gs", f"refs/heads/{name}", "--") == _REFLOG


class Branch:
    def __init__(self, worktrees: Worktrees, name: str) -> None:
        self.name = name
        self._worktrees = worktrees
        self._root = worktrees.project.root
        self._ref = f"refs/heads/{name}"
        self.tip = find_commit(self._root, self._ref)

    def start_from(self, head: str, committer: Committer) -> None:
        """Make the branch, or bring an earlier run's up to date with HEAD."""
        (self._worktrees.records.parent / f"{self._ref}.lock").unlink(missing_ok=True)  # left by a power cut
        shared = git(self._root, "merge-base", self.tip, head, ok=(0, 1)) if self.tip else ""
        if shared == self.tip:
            self.move(head)
            return
        if shared == head:
            self.move(self.tip)
            return
        try:
            tree = merged_tree(self._root, self.tip, head)
        except Conflict as conflict:
            cause = f"{self.name}, from an earlier run, conflicts with HEAD in {join_some(conflict.paths)}."
            raise PadError(cause, f"`git merge {self.name}`, then run again.", ErrorKind.CONFLICT) from None
        self.move(committer.commit(tree, f"Merge HEAD into {self.name}", self.tip, head))

    def move(self, to: str) -> None:
        """Move the branch, unless the user has it checked out or something else has moved it."""
        with self._worktrees.registering:
            listing = git(self._root, "worktree", "list", "--porcelain", "-z")
        for entry in listing.split("\0\0"):
            if f"branch {self._ref}" in entry.split("\0") and self._worktrees.mark not in entry:
                fix = "switch to another branch; `pad run` then resumes."
                raise PadError(f"{self.name} is checked out, so the run will not move it.", fix, ErrorKind.BUSY)
        try:
            git(self._root, "update-ref", "-m", _REFLOG, self._ref, to, self.tip, env=no_hooks())
        except GitError:
            if find_commit(self._root, self._ref) == self.tip:
                raise
            fix = f"see `git reflog {self.name}`; `pad run` then resumes from the branch as it stands."
            raise PadError(f"Something else has moved {self.name} during the run.", fix, ErrorKind.CONFLICT) from None
        self.tip = to

    def landed(self, trailer: str, since: str) -> dict[str, str]:
        """Return each value of a trailer among the commits after `since`, with its latest commit."""
        shape = f"--format=%H %(trailers:key={trailer},valueonly,separator=%x20)"
        lines = git(self._root, "log", "--reverse", shape, f"{since}..{self.tip}", "--").splitlines()
        return {words[1]: words[0] for words in map(str.split, lines) if len(words) > 1}

    def commits_without(self, trailer: str) -> list[str]:
        """Describe each commit that lacks the trailer and that the checkout does not have. Merges are left out."""
        flags = ("--no-merges", "--format=%h %s", "--invert-grep", f"--grep=^{trailer}: ")
        return git(self._root, "log", *flags, f"HEAD..{self.tip}", "--").splitlines()

    def side_name(self, task_id: str) -> str:
        """Name the branch on which a task's work waits for review."""
        return f"{self.name}-{task_id}"

    def side(self, task_id: str) -> "Branch":
        return Branch(self._worktrees, self.side_name(task_id))

    def delete_sides(self, task_ids: Collection[str]) -> None:
        """Delete these tasks' review branches, except those that a person has changed."""
        for name in git(self._root, "for-each-ref", "--format=%(refname:strip=2)", f"{self._ref}-T*").split():
            task_id = name.removeprefix(f"{self.name}-")
            if task_id in task_ids and was_moved_by_a_run(self._root, name):
                self.side(task_id).delete()

    def delete(self) -> None:
        """Delete the branch, unless it is checked out or something else has moved it."""
        if find_commit(self._root, self._ref) == self.tip:
            git(self._root, "branch", "-q", "-D", self.name, ok=(0, 1), env=no_hooks())
