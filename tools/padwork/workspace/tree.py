"""The tree: git's hash of the working files, less Padwork's own, taken without touching the user's index or objects."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from padwork.workspace.git import GitError, git, git_paths
from padwork.workspace.keys import redact
from padwork.workspace.project import Project
from padwork.workspace.protected import TEST_CONFIG

HUGE = 5_000_000
CACHES = re.compile(
    r"(?:^|/)(?:__pycache__|\.(?:pytest|mypy|ruff|import_linter)_cache|\.hypothesis|\.tox|\.nox|\.venv|node_modules"
    r"|\.nyc_output|[^/]*\.egg-info)(?:/|$)|(?:^|/)(?:\.coverage|\.eslintcache|\.DS_Store|[^/]*\.(?:pyc|padwork-tmp))$"
)


class Change(NamedTuple):
    path: str
    status: str
    """A for added, M for modified, D for deleted."""
    added: int
    removed: int

    def __str__(self) -> str:
        return f"{self.path} ({ {'A': 'new, ', 'D': 'deleted, '}.get(self.status, '') }+{self.added} -{self.removed})"


def own_files(project: Project) -> set[str]:
    real = Path(os.path.relpath(project.scratchpad.resolve(), project.root)).as_posix()
    return {name for name in (project.scratchpad_name, real, ".padwork/archive.md") if not name.startswith("../")}


class Trees:
    """New objects go to a store of our own, which borrows the user's."""

    def __init__(self, folder: Path, objects: Path, without: set[str]) -> None:
        self._folder, self._objects, self._without = folder, objects, without

    @classmethod
    def of(cls, project: Project) -> "Trees":
        return cls(project.root, project.state / "objects", own_files(project))

    @cached_property
    def _layout(self) -> list[str]:
        asked = "--show-toplevel --git-path objects --git-path index --show-object-format --show-prefix"
        return git(self._folder, "rev-parse", "--path-format=absolute", *asked.split()).split("\n")

    @cached_property
    def env(self) -> dict[str, str]:
        self._objects.mkdir(exist_ok=True)
        borrowed = json.dumps(self._layout[1], ensure_ascii=False)  # quoted, since a path may hold the separator
        return {"GIT_OBJECT_DIRECTORY": str(self._objects), "GIT_ALTERNATE_OBJECT_DIRECTORIES": borrowed}

    def snapshot(self) -> str:
        """The present tree, or "" when it cannot be known."""
        try:
            top, _, index, _, prefix = self._layout
            with tempfile.TemporaryDirectory(dir=self._objects.parent) as scratch:
                env = {**self.env, "GIT_INDEX_FILE": os.path.join(scratch, "index"), **_git_settings()}
                if os.path.isfile(index):
                    shutil.copy2(index, env["GIT_INDEX_FILE"])
                self._stage(Path(top), prefix, env)
                return git(Path(top), "write-tree", f"--prefix={prefix}", env=env)
        except (GitError, OSError):
            return ""

    def _stage(self, top: Path, prefix: str, env: Mapping[str, str]) -> None:
        # This refresh sees past assume-unchanged.
        git(top, "update-index", "-q", "--unmerged", "--really-refresh", env=env, ok=(0, 1))
        files, stand_ins = [], {prefix + name: "" for name in self._without}
        for path in _changed(top, prefix, env):
            if path not in stand_ins:
                if stand_in := self._stand_in(top / path):
                    stand_ins[path] = stand_in
                else:
                    files.append(path)
        if files:
            names = "".join(f"{path}\0" for path in files)
            git(top, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=names, env=env)
        # A stand-in is entered as a link to a commit, which needs no object; mode 0 takes an entry out.
        width = 64 if self._layout[3] == "sha256" else 40
        entries = (
            f"{160000 if name else 0} {(name or '0' * 64)[:width]}\t{path}\0" for path, name in stand_ins.items()
        )
        git(top, "update-index", "-z", "--index-info", stdin="".join(entries), env=env)

    def _stand_in(self, path: Path) -> str:
        """For what is too big or too foreign to hash here, a digest that changes when it does."""
        if path.is_symlink():
            return ""
        if (path / ".git").exists():
            sign = Trees(path, self._objects, set()).snapshot() or os.urandom(8).hex()
        elif path.is_file() and (stat := path.stat()).st_size > HUGE:
            sign = f"{stat.st_size} {stat.st_mtime_ns}"
        else:
            return ""
        return hashlib.sha256(sign.encode()).hexdigest()

    def changes(self, old: str, new: str) -> list[Change] | None:
        """None when either tree is unknown or gone."""
        try:
            return changes(self._folder, old, new, self.env) if old and new else None
        except GitError:
            return None

    def patch(self, old: str, new: str) -> str:
        return patch(Path(self._layout[0]), old, new, self.env)


def _git_settings() -> dict[str, str]:
    """What a snapshot needs of git, after any settings that the environment already gives it."""
    wanted = {
        "core.splitIndex": "false",
        "core.safecrlf": "false",
        "core.sparseCheckout": "true",  # under which a file that is present counts, even if marked skip-worktree
    }
    given = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    env = {"GIT_CONFIG_COUNT": str(given + len(wanted))}
    for number, (key, value) in enumerate(wanted.items(), given):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env


def _changed(top: Path, prefix: str, env: Mapping[str, str]) -> Iterator[str]:
    """Paths that differ from the index. Test configuration counts even when git is told to ignore it."""
    flags = "--porcelain --no-renames --untracked-files=all --ignored=matching --ignore-submodules=none"
    for record in git_paths(top, "status", *flags.split(), "--", f":(literal){prefix or '.'}", env=env):
        state, path = record[:2], record[3:].rstrip("/")
        if (
            state[1] != " "
            and not (state == "??" and CACHES.search(path))
            and (state != "!!" or TEST_CONFIG.search(path))
        ):
            yield path


def patch(folder: Path, old: str, new: str, env: Mapping[str, str] = {}) -> str:
    """The diff, fit to show a model: without `.env` files or keys."""
    return redact(git(folder, "diff-tree", "-r", "-p", old, new, "--", ":(exclude,glob,icase)**/.env*", env=env))


def changes(folder: Path, old: str, new: str, env: Mapping[str, str] = {}) -> list[Change]:
    """What differs between two trees or commits."""
    records = git_paths(folder, "diff-tree", "-r", "--raw", "--numstat", old, new, env=env)
    count = len(records) // 3
    counts = (record.replace("-\t", "0\t", 2).split("\t") for record in records[2 * count :])
    return [
        Change(path, raw[-1], int(added), int(removed))
        for raw, path, (added, removed, *_) in zip(
            records[: 2 * count : 2], records[1 : 2 * count : 2], counts, strict=True
        )
    ]
