"""Calling git."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from padwork.workspace.errors import ErrorKind, PadError

# Set inside git's own hooks, these would point every call at the caller's repository.
REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


class GitError(PadError):
    """Git ran and refused."""

    kind = ErrorKind.GIT


def git(folder: Path, *args: str, stdin: str = "", env: Mapping[str, str] = {}, ok: tuple[int, ...] = (0,)) -> str:
    """Git's output, less its last newline. An exit code outside `ok` is a `GitError`."""
    inherited = {name: value for name, value in os.environ.items() if name not in REDIRECTS}
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *args],
            input=os.fsencode(stdin),
            capture_output=True,
            env={**inherited, "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", **env},
        )
    except FileNotFoundError:
        raise PadError("git is not installed, or not on PATH.", "install git.") from None
    if done.returncode not in ok:
        said = done.stderr.decode(errors="replace").strip()
        if said.startswith("fatal: not a git repository"):
            raise PadError(f"{folder} is not in a git repository.", "run `git init` there.")
        raise GitError(f"git {args[0]} failed: {said}")
    return done.stdout.decode(errors="surrogateescape").removesuffix("\n")


def git_paths(folder: Path, *args: str, env: Mapping[str, str] = {}) -> list[str]:
    """The records that git prints under `-z`."""
    return git(folder, args[0], "-z", *args[1:], env=env).split("\0")[:-1]


def git_settings(settings: Mapping[str, str]) -> dict[str, str]:
    """Return variables that give git these settings, after any that the environment already gives it."""
    given = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    env = {"GIT_CONFIG_COUNT": str(given + len(settings))}
    for number, (key, value) in enumerate(settings.items(), given):
        env[f"GIT_CONFIG_KEY_{number}"] = key
        env[f"GIT_CONFIG_VALUE_{number}"] = value
    return env
