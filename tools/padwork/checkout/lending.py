"""Lending a scratch folder what no tree holds: dependencies, ignored files, huge files and nested repositories.

Files and npm packages are copied, so that a check which writes there does not reach the checkout.
"""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from padwork.checkout.checks import main_checkout, project_env
from padwork.checkout.node_modules import mirror
from padwork.checkout.packages import is_node_modules, is_virtualenv, shadow_virtualenv
from padwork.checkout.padwork_files import is_among, plan_paths
from padwork.checkout.protected import may_configure_checks
from padwork.checkout.pythons import active_python, installing_into, keep_shadow
from padwork.checkout.snapshot import CACHES
from padwork.checkout.trees import STAND_IN_MODE, Trees
from padwork.workspace.git import git_paths
from padwork.workspace.project import Project

MOST_FILES = 3000
MOST_BYTES = 200_000_000


class Loans(NamedTuple):
    """Paths are from the repository's top."""

    dependencies: dict[str, Path]
    stand_ins: list[str]
    ignored_files: list[str]


class Lender:
    def __init__(self, project: Project, trees: Trees, target: Path, shelf: Path) -> None:
        """The copies of `node_modules` wait in `shelf` between uses."""
        self._shelf = shelf
        self._off_shelf: dict[Path, Path] = {}
        self._project = project
        self._trees = trees
        self._top = trees.layout.top
        self._target = target
        self._copies: list[Path] = []

    @cached_property
    def checkouts(self) -> list[Path]:
        """The clone's main checkout, if this is a linked worktree, and then this one."""
        return list(dict.fromkeys([main_checkout(self._top), self._top]))

    def find_loans(self, tree: str, withheld: frozenset[str]) -> Loans:
        """Return what the tree must borrow. This does not touch the target, so it may run while that is filled."""
        ignored_files = [name for name in self._ignored_files if name not in withheld]
        return Loans(self._dependencies, self._stand_ins(tree), ignored_files)

    def lend(self, loans: Loans) -> None:
        """Furnish the target, which holds just the tree's files."""
        for name, source in loans.dependencies.items():
            target = self._target / name
            if not self._is_free(target) or not target.parent.is_dir():
                continue
            if is_virtualenv(source):
                shadow_virtualenv(source, target, self.checkouts, self._target)
            else:
                self._lend_node_modules(name, source)
        self._copies = []
        for name in loans.stand_ins:
            shutil.rmtree(self._target / name, ignore_errors=True)
            self._copy(_within_limits(self._top, [name]))
        self._copy(loans.ignored_files)

    def with_active_python(self, env: dict[str, str]) -> dict[str, str]:
        """Return `env`, with a shadow of the Python on PATH if that would import the checkout's code."""
        if not self._active_python:
            return env
        with suppress(OSError):  # the remap in `env` still serves most checks
            keep_shadow(self._active_python, self._shelf / ".venv", self.checkouts, self._target)
        return project_env(self._shelf, installing_into(env, self._shelf))

    @cached_property
    def _active_python(self) -> Path | None:
        prefix = self._trees.layout.prefix
        if f"{prefix}.venv" in self._dependencies:
            return None
        return active_python(self.checkouts, Path(prefix))

    def _lend_node_modules(self, name: str, source: Path) -> None:
        target = self._target / name
        kept = self._shelf / hashlib.sha256(os.fsencode(name)).hexdigest()[:16]
        self._shelf.mkdir(exist_ok=True)
        if kept.is_dir():
            kept.rename(target)
        mirror(source, target, dict.fromkeys(self.checkouts, self._target))
        self._off_shelf[target] = kept

    def shelve(self) -> None:
        """Move the copies of `node_modules` out of the target, so that they outlast its cleaning."""
        while self._off_shelf:
            target, kept = self._off_shelf.popitem()
            with suppress(OSError):
                if target.is_dir() and target.resolve() == target:  # a check may have put a link on its way
                    target.rename(kept)

    def take_back(self) -> None:
        self.shelve()
        for copy in self._copies:
            with suppress(OSError):
                copy.unlink()

    def _is_free(self, target: Path) -> bool:
        """Tell whether nothing is at the path, and no link of the tree's leads it out of the scratch folder."""
        return not os.path.lexists(target) and target.parent.resolve().is_relative_to(self._target)

    def _copy(self, names: list[str]) -> None:
        for name in names:
            target = self._target / name
            # A file may have gone since it was listed, or the tree may have a file where its folder would be.
            with suppress(FileNotFoundError, FileExistsError, NotADirectoryError, PermissionError):
                if self._is_free(target):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(self._top / name, target)
                    self._copies.append(target)

    def _stand_ins(self, tree: str) -> list[str]:
        records = git_paths(self._top, "ls-tree", "-r", "-d", tree, env=self._trees.env)
        return [record.split("\t", 1)[1] for record in records if record.startswith(STAND_IN_MODE)]

    @cached_property
    def _ignored(self) -> dict[Path, list[str]]:
        asked = "ls-files --others --ignored --directory --exclude-standard --exclude=node_modules --exclude=.venv"
        return {top: [name.rstrip("/") for name in git_paths(top, *asked.split())] for top in self.checkouts}

    @cached_property
    def _dependencies(self) -> dict[str, Path]:
        """Each virtualenv and `node_modules`, by its path from the top: this checkout's, or else the main one's."""
        found = {name: top / name for top in self.checkouts for name in self._ignored[top]}
        return {name: path for name, path in found.items() if is_virtualenv(path) or is_node_modules(path)}

    @cached_property
    def _ignored_files(self) -> list[str]:
        padworks = [self._trees.in_repository(path) for path in plan_paths(self._project)]
        names = [name for name in self._ignored[self._top] if not os.path.exists(self._top / name / ".git")]
        # Ignored test configuration is in the trees, so it is not lent.
        names = [name for name in names if not may_configure_checks(name) and not is_among(name, padworks)]
        return [name for name in _within_limits(self._top, names) if not is_among(name, padworks)]


def _within_limits(top: Path, names: list[str]) -> list[str]:
    """Return the files at or below these paths. Each path is taken whole or not at all, the smallest first."""
    groups = [dict(islice(_files(top, name), MOST_FILES + 1)) for name in names]
    taken: dict[str, int] = {}
    size = 0
    for group in sorted(groups, key=lambda group: (len(group), sum(group.values()))):
        if len(taken) + len(group) <= MOST_FILES and size + sum(group.values()) <= MOST_BYTES:
            taken |= group
            size += sum(group.values())
    return list(taken)


def _files(top: Path, name: str) -> Iterator[tuple[str, int]]:
    """Yield each file at or below the path with its size, less caches, virtualenvs and git's own files."""
    path = top / name
    if CACHES.search(name) or path.name == ".git" or is_virtualenv(path) or os.path.exists(path / "CACHEDIR.TAG"):
        return
    with suppress(OSError):
        if path.is_file():
            yield name, path.stat().st_size
        elif not path.is_symlink():
            for child in os.listdir(path):
                yield from _files(top, f"{name}/{child}")
