"""The scratch folder: a reused folder outside the checkout, in which checks run on any tree."""

import os
import shutil
import sqlite3
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Protocol

from padwork.checkout import environment
from padwork.checkout.checks import Runner, project_env
from padwork.checkout.crowd import Crowd
from padwork.checkout.lending import Lender
from padwork.checkout.trees import Trees
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.git import GitError, git, git_settings
from padwork.workspace.process import user_id
from padwork.workspace.project import Project

MOST_FOLDERS = 8
_KEPT_SECONDS = 14 * 24 * 3600
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.untrackedCache": "false",
    "core.splitIndex": "false",
    "core.ignoreStat": "false",
    "core.safecrlf": "false",
    "index.sparse": "false",
    "submodule.recurse": "false",
}


class Place(Protocol):
    """A folder outside the user's checkout, whose files may be replaced."""

    crowd: Crowd
    """The checks that run in other folders at the same time."""

    def switch_to(self, tree: str) -> Runner:
        """Make its files those of the tree, and return what runs checks there. It may raise `PadError`."""
        ...


class ScratchFolder:
    """A `Place` that borrows the checkout's dependencies and ignored files."""

    def __init__(self, project: Project, trees: Trees, slot: Path) -> None:
        self.withheld: frozenset[str] = frozenset()
        """Ignored files that the next switch leaves out, from the repository's top."""
        self.crowd = Crowd()
        self._project = project
        self._trees = trees
        self._top = slot / "files" / (trees.layout.top.name or "project")
        self._lender = Lender(project, trees, self._top, slot / "packages")

    def switch_to(self, tree: str) -> Runner:
        root = self._top / self._trees.layout.prefix
        with _as_storage_error():
            try:
                self._fill(tree)
            except (GitError, OSError):  # a kill or a check may have damaged the folder, which is now gone
                self._fill(tree)
        env = environment.borrowing_env(root)
        for checkout in self._lender.checkouts:
            env = project_env(checkout / self._trees.layout.prefix, env)
            env = environment.remapped(env, checkout, self._top)
        env = self._lender.with_active_python(env)
        return Runner(root, self._project.settings, project_env(root, env))

    def take_back(self) -> None:
        """Remove the copies of ignored files, which may hold secrets."""
        self._lender.take_back()

    def _fill(self, tree: str) -> None:
        """On a failure, remove the folder, so that a half-written one does not keep a disk full."""
        self._lender.shelve()
        try:
            self._make_repository()
            with ThreadPoolExecutor(1) as beside:
                loans = beside.submit(self._lender.find_loans, tree, self.withheld)
                self._check_out(tree)
            (self._top / self._trees.layout.prefix).mkdir(parents=True, exist_ok=True)
            self._lender.lend(loans.result())
        except (GitError, OSError):
            _remove(self._top)
            raise

    def _check_out(self, tree: str) -> None:
        # It is the user's repository that writes the files, so that its filters and line endings apply.
        env = git_settings(_SETTINGS) | {
            "GIT_INDEX_FILE": str(self._top / ".git" / "index"),
            "GIT_WORK_TREE": str(self._top),
            "GIT_NO_LAZY_FETCH": "1",
        }
        self._trees.git("read-tree", "--reset", "-u", tree, env=env)
        clean = ["--git-dir=.git", "--work-tree=.", "clean", "-qffdx"]
        if (self._project.root / "Cargo.toml").is_file():  # cargo sees what changed, and a fresh build takes minutes
            clean.append(f"--exclude=/{self._trees.layout.prefix}target")
        git(self._top, *clean, env=git_settings(_SETTINGS))

    def _make_repository(self) -> None:
        """Give the folder a repository of its own, so that a check which calls git finds neither none nor another."""
        own = self._top / ".git"
        layout = self._trees.layout
        if not (own / "HEAD").is_file():
            self._top.mkdir(parents=True, exist_ok=True)
            git(self._top, "init", "-q", "--template=", f"--object-format={layout.object_format}")
        stores = [layout.objects, self._trees.store, Path(self._trees.env["GIT_OBJECT_DIRECTORY"])]
        lines = [os.fsencode(store) + b"\n" for store in stores if os.path.isdir(store)]
        (own / "objects" / "info" / "alternates").write_bytes(b"".join(lines))
        head = self._trees.git("rev-parse", "-q", "--verify", "HEAD", ok=(0, 1))
        (own / "HEAD").write_bytes(f"{head or 'ref: refs/heads/main'}\n".encode())


@contextmanager
def scratch_folder(project: Project, trees: Trees) -> Iterator[ScratchFolder]:
    """Yield the project's scratch folder, or another while that one is in use. Any failure is a `PadError`."""
    with _as_storage_error():
        home = _home(trees.layout.top)
        name = environment.fingerprint(project.root, "proof")
        for number in count(1):
            slot = home / f"{name}-{number}"
            lock = _lock(slot)
            if lock:
                break
    assert lock
    with closing(lock):
        with suppress(OSError, sqlite3.Error):
            (slot / "checkout").write_bytes(os.fsencode(project.root))
            _prune(home)
        folder = ScratchFolder(project, trees, slot)
        try:
            yield folder
        finally:
            folder.take_back()


@contextmanager
def _as_storage_error() -> Iterator[None]:
    try:
        yield
    except (GitError, OSError, sqlite3.Error) as error:
        fix = "free some space, or set XDG_CACHE_HOME to a folder that can be written."
        raise PadError(f"The scratch folder cannot be used: {error}.", fix, ErrorKind.STORAGE) from None


def _home(checkout: Path) -> Path:
    """Return a folder outside the checkout that only this user can enter: in the cache, or else a temporary one."""
    with suppress(OSError):
        return _private(environment.cache_folder() / "scratch", checkout)
    return _private(Path(tempfile.gettempdir()).resolve() / f"padwork-scratch-{user_id()}", checkout)


def _private(folder: Path, checkout: Path) -> Path:
    if folder.is_relative_to(checkout):
        raise OSError(f"{folder} is inside the checkout")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if sys.platform != "win32" and folder.lstat().st_uid != os.getuid():
        raise OSError(f"{folder} belongs to another user")
    tempfile.TemporaryFile(dir=folder).close()  # the permissions do not show a sandbox
    return folder


def _lock(slot: Path) -> sqlite3.Connection | None:
    """Take the slot, unless it is in use. The system releases SQLite's lock when its process ends, however that is."""
    slot.mkdir(exist_ok=True)
    lock = sqlite3.connect(slot / "lock", timeout=0, isolation_level=None)
    try:
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        lock.close()
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return None
        raise
    return lock


def _prune(home: Path) -> None:
    """Remove the idle folders whose checkout is gone, that were not used for two weeks, or that are one too many."""
    records = sorted(home.glob("*/checkout"), key=lambda record: record.stat().st_mtime, reverse=True)
    for rank, record in enumerate(records):
        is_recent = rank < MOST_FOLDERS and record.stat().st_mtime > time.time() - _KEPT_SECONDS
        if is_recent and os.path.isdir(record.read_bytes()):
            continue
        if lock := _lock(record.parent):
            with closing(lock):
                _remove(record.parent / "files")
            _remove(record.parent)


def _remove(folder: Path) -> None:
    """Remove a folder, also when a check has left read-only folders in it."""
    shutil.rmtree(folder, ignore_errors=True)
    for parent, children, _ in os.walk(folder):
        for child in (Path(parent, name) for name in children):
            if not child.is_symlink():
                child.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
