"""The commits of a run. Those that reach a branch pass the user's pre-commit hook, and are signed if theirs are."""

import os
import shlex
from functools import cache, partial
from pathlib import Path

from padwork.checkout.results import Result
from padwork.checkout.trees import NOBODY
from padwork.checkout.worktrees import Worktree
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.git import GitError, git

HOOK_COMMAND = "git hook run pre-commit"


class HookRefused(Exception):
    def __init__(self, result: Result) -> None:
        self.result = result


def draft_commit(root: Path, tree: str, message: str, *parents: str, signed: bool = False) -> str:
    """Make a commit that no hook has seen. It is only for the run's own use."""
    flags = [flag for parent in dict.fromkeys(parents) if parent for flag in ("-p", parent)]
    flags.append("--gpg-sign" if signed else "--no-gpg-sign")
    return git(root, "commit-tree", tree, *flags, stdin=message.replace("\0", ""), env=_identity(root))


@cache
def _identity(root: Path) -> dict[str, str]:
    """Return the variables that name an author. None are needed if git knows the user."""
    try:
        git(root, "var", "GIT_AUTHOR_IDENT")
    except GitError:
        return NOBODY
    return {}


class Committer:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._signs = git(root, "config", "--type=bool", "commit.gpgSign", ok=(0, 1)) == "true"
        # The hook is the one in the user's checkout. A worktree may lack it, and an agent could edit it there.
        self._hooks = Path(git(root, "rev-parse", "--path-format=absolute", "--git-path", "hooks"))
        self.has_hook = os.access(self._hooks / "pre-commit", os.X_OK)

    def require_signing_to_work(self) -> None:
        if self._signs:
            self.commit("HEAD^{tree}", "A trial of signing")

    def commit(self, tree: str, message: str, *parents: str) -> str:
        try:
            return draft_commit(self._root, tree, message, *parents, signed=self._signs)
        except GitError as error:
            if not self._signs:
                raise
            cause = f"`commit.gpgSign` is set, and a commit cannot be signed: {error.cause}"
            raise PadError(cause, "unlock your signing key; `pad run` then resumes.", ErrorKind.GIT) from None

    def pass_hook(self, worktree: Worktree, parent: str, tree: str) -> str:
        """Stage the tree on `parent` for the pre-commit hook, and return the tree as the hook left it.

        A hook that fails after it has reformatted files gets a second run on those. Raises `HookRefused`.
        """
        if not self.has_hook:
            return tree
        worktree.reset(draft_commit(self._root, tree, "For the hook", parent))  # `setup` must see the new lock files
        worktree.git("reset", "--soft", parent)
        result = self._run_hook(worktree)
        if not result.passed and worktree.rewritten():
            worktree.git("add", "--update")
            result = self._run_hook(worktree)
        if result.could_not_run:
            cause = f"Your pre-commit hook cannot run in a worktree (exit {result.code}):\n{result.output}"
            fix = "give it what it needs with `setup` or `copy` under [run]; `pad run` then resumes."
            raise PadError(cause, fix, ErrorKind.MISSING_PROGRAM)
        if not result.passed:
            raise HookRefused(result)
        return worktree.write_tree([])

    def _run_hook(self, worktree: Worktree) -> Result:
        setting = shlex.quote(f"core.hooksPath={self._hooks.as_posix()}")
        run_hook = partial(worktree.runner().run, f"git -c {setting} hook run pre-commit")
        return worktree.crowd.run(run_hook, lambda result: not result.passed)._replace(command=HOOK_COMMAND)
