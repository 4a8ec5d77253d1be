"""Committing one piece of work to the user's branch, with their hooks and signing, and with nothing else."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from padwork.checkout.keeping import keep
from padwork.checkout.leaks import Leaks
from padwork.checkout.trees import Trees, Work, can_write_in
from padwork.checkout.undo import cannot, require_no_stand_in
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.git import GitError, git
from padwork.workspace.text import join_some

_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


class CommitRefused(PadError):
    """A hook, a secret or git itself stopped the commit. The caller knows the way out."""


def require_writable_repository(trees: Trees) -> None:
    if not can_write_in(trees.layout.objects):
        fix = "run it outside the sandbox, or accept with --no-commit."
        raise PadError("Git's own folder is read-only here, so nothing can be committed.", fix, ErrorKind.READ_ONLY)


def require_no_merge_under_way(trees: Trees) -> None:
    asked = [word for name in _UNDER_WAY for word in ("--git-path", name)]
    if any(map(os.path.exists, git(trees.layout.top, "rev-parse", "--path-format=absolute", *asked).split("\n"))):
        raise PadError("A merge or a rebase is under way.", "finish it, then try again.", ErrorKind.CONFLICT)


def require_committable(trees: Trees, works: Sequence[Work], now: str) -> None:
    """Refuse unless each piece of work, in turn, can be committed exactly. Nothing is changed."""
    head = head_tree(trees)
    staged = _staged_tree(trees)
    for work in works:
        committed = _with_work(trees, head, work, now)
        staged = _with_commit(trees, staged, Work(head, committed))
        head = committed


def _with_work(trees: Trees, head: str, work: Work, now: str) -> str:
    """A conflict does not count in a file that is committed just as it is `now`: the user has seen to that file."""
    work = trees.leaving_out(work, trees.ignored_in(work))
    require_no_stand_in(trees, work)
    merged = trees.apply(work, onto=head)
    if not merged.conflicts:
        return merged.tree
    uncommitted = trees.differences(Work(head, now))
    merged = trees.apply(trees.leaving_out(work, set(merged.conflicts) - uncommitted.keys()), onto=head)
    if merged.conflicts:
        raise cannot(trees, merged.conflicts, "the task's changes there build on others that are not committed")
    return merged.tree


def _require_no_leak(trees: Trees, commit: Work, plan_files: Mapping[str, str]) -> None:
    leaks = Leaks(trees.folder)
    if found := leaks.in_commit(trees, commit) + leaks.among_texts(plan_files.items(), "HEAD"):
        names = join_some(map(trees.in_project, found), 30)
        advice = "Take it out, have git ignore the file, or commit the file yourself if it is no secret."
        raise CommitRefused(f"it would commit a secret or a .env file, in {names}. {advice}", kind=ErrorKind.SECRET)


def _with_commit(trees: Trees, staged: str, commit: Work) -> str:
    merged = trees.apply(commit, onto=staged)
    if merged.conflicts:
        raise cannot(trees, merged.conflicts, "other changes are staged in the same places")
    return merged.tree


def commit_work(trees: Trees, work: Work, now: str, message: str, plan_files: Mapping[str, str]) -> str:
    """Commit the work and the plan's files, given as path and text. Return the commit, or "" if HEAD holds it all.

    The real index gains the changes before the commit is made. So a kill in between leaves them staged, where the
    other order would leave their reverse staged.
    """
    top = trees.layout.top
    head = head_tree(trees)
    staged = _staged_tree(trees)
    code = _with_work(trees, head, work, now)
    _require_no_leak(trees, Work(head, code), plan_files)
    staged_code = _with_commit(trees, staged, Work(head, code))
    _copy_to_repository(trees, [code, staged_code], [head])
    with tempfile.TemporaryDirectory(prefix="padwork-") as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        git(top, "read-tree", code, env=env)
        for path, text in plan_files.items():
            blob = git(top, "hash-object", "-w", "--stdin", f"--path={path}", stdin=text)
            git(top, "update-index", "--add", "--cacheinfo", f"100644,{blob},{path}", env=env)
        wanted = git(top, "write-tree", env=env)
        if wanted == head:
            return ""
        newly_staged = trees.overlay(staged_code, wanted, plan_files)
        _restage(trees, Work(staged, newly_staged))
        try:
            git(top, "commit", "--quiet", "--file=-", stdin=message, env=env)
        except GitError as error:
            _restage(trees, Work(newly_staged, staged))
            raise CommitRefused(
                f"git or one of its hooks refused the commit. {error.cause}", kind=ErrorKind.GIT
            ) from None
    _restage(trees, Work(wanted, head_tree(trees)))  # a hook may have formatted what it was given
    return git(top, "rev-parse", "--short", "HEAD")


def head_tree(trees: Trees) -> str:
    return trees.git("rev-parse", "--quiet", "--verify", "HEAD^{tree}", ok=(0, 1)) or trees.git("mktree")


def _staged_tree(trees: Trees) -> str:
    with trees.scratch_index(like_the_users=True) as env:
        return trees.git("write-tree", env=env)


def _copy_to_repository(trees: Trees, wanted: list[str], known: list[str]) -> None:
    if name := keep(trees, wanted, known):
        pack = Path(trees.env["GIT_OBJECT_DIRECTORY"], "pack", f"pack-{name}.pack")
        git(trees.layout.top, "unpack-objects", "-q", stdin=os.fsdecode(pack.read_bytes()))


def _restage(trees: Trees, work: Work) -> None:
    """Change the user's index in just the paths that differ between the two trees."""
    lines = "".join(f"{new.mode} {new.id}\t{path}\0" for path, (_, new) in trees.differences(work).items())
    if lines:
        git(trees.layout.top, "update-index", "-z", "--index-info", stdin=lines)
