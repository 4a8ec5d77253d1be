"""Submodules in a run's worktree. They are filled from the user's own, with no network, and never written back."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.git import GitError, git, git_settings

PATCH_ENDING = ".padwork.patch"
"""A file with this ending holds what an Executor changed inside a submodule."""
_SUBMODULE_MODE = "160000"


def fill(top: Path, users_top: Path) -> dict[str, str]:
    """Check out each submodule that the user has, at every depth. Return each path with the commit that it records."""
    if not (top / ".gitmodules").is_file():
        return {}
    found = {}
    for record in _git(top, "ls-files", "-z", "--stage").split("\0")[:-1]:
        header, _, path = record.partition("\t")
        mode, commit, _ = header.split()
        if mode == _SUBMODULE_MODE:
            _check_out(top / path, users_top / path, commit)
            found[path] = commit
            found |= {f"{path}/{inner}": at for inner, at in fill(top / path, users_top / path).items()}
    return found


def _check_out(folder: Path, users_folder: Path, commit: str) -> None:
    try:
        _force(folder, commit)
        return
    except GitError:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
    if not (users_folder / ".git").exists():
        return  # it is empty in the user's checkout too
    _git(folder, "clone", "--quiet", "--shared", "--no-checkout", str(users_folder), ".")
    try:
        _force(folder, commit)
    except GitError:
        cause = f"The submodule {users_folder} does not have the commit {commit[:12]}, which the project records."
        raise PadError(cause, "`git submodule update --recursive`, then run again.", ErrorKind.GIT) from None


def _force(folder: Path, commit: str) -> None:
    if not (folder / ".git").exists():
        raise GitError(f"{folder} is not filled.")
    _git(folder, "checkout", "--quiet", "--force", "--detach", "--no-recurse-submodules", commit)
    _git(folder, "clean", "-qffd")


def write_patches(top: Path, recorded: Mapping[str, str], into: Path) -> list[Path]:
    """Write a patch for each submodule whose files differ from its recorded commit, and return those patches."""
    patches = []
    for path, commit in recorded.items():
        folder = top / path
        if folder.is_symlink() or not folder.is_dir() or not any(folder.iterdir()):
            continue
        since = commit
        if not (folder / ".git").exists():
            _git(folder, "init", "--quiet")
            since = _git(folder, "mktree")
        patch = into / f"{path.replace('/', '-')}{PATCH_ENDING}"
        _git(folder, "add", "--all")
        if _git(folder, "diff-index", "--cached", "--name-only", since):
            _git(folder, "diff-index", "--cached", "--patch", "--binary", f"--output={patch}", since)
            patches.append(patch)
    return patches


def declared(top: Path) -> list[str]:
    """Return the paths that `.gitmodules` names."""
    answer = git(top, "config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$", ok=(0, 1, 128))
    return [record.partition("\n")[2] for record in answer.split("\0")]


def make_plain(folder: Path) -> None:
    """Turn a nested repository into plain files."""
    dot_git = folder / ".git"
    if dot_git.is_dir() and not dot_git.is_symlink():
        shutil.rmtree(dot_git)
    else:
        dot_git.unlink()


def _git(folder: Path, *args: str) -> str:
    """Run git in the folder's own repository. Were that broken, git would go on to the one above."""
    env = {"GIT_CEILING_DIRECTORIES": str(folder.parent), **git_settings({"core.hooksPath": os.devnull})}
    return git(folder, *args, env=env)
