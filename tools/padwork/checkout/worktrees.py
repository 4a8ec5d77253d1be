"""Worktrees: made outside the checkout, reused from one attempt to the next, and removed at the end."""

import hashlib
import os
import shutil
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from padwork.checkout import environment, submodules
from padwork.checkout.checks import Runner, main_checkout, project_env
from padwork.checkout.crowd import Crowd
from padwork.checkout.padwork_files import is_among, is_padworks, plan_paths
from padwork.checkout.pythons import find_packages, find_pythons, installing_into, keep_shadow
from padwork.checkout.results import Result
from padwork.checkout.snapshot import CACHES
from padwork.checkout.trees import Trees
from padwork.checkout.worktree_record import RecordPattern
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.git import GitError, git, git_settings
from padwork.workspace.process import Group
from padwork.workspace.project import Project
from padwork.workspace.secrets import without_keys

_LOCK_FILES = (
    "package-lock.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb uv.lock poetry.lock Pipfile.lock pdm.lock"
    " pylock.toml package.json pyproject.toml"
    " requirements.txt requirements-dev.txt Cargo.lock go.sum Gemfile.lock composer.lock"
)
_LEAST_FREE_BYTES = 5_000_000
_SETTINGS = {"core.hooksPath": os.devnull, "core.sparseCheckout": "false", "submodule.recurse": "false"}
_STATUS = ("--porcelain", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty")


def no_hooks() -> dict[str, str]:
    """Return the variables under which git runs no hook."""
    return git_settings({"core.hooksPath": os.devnull})


class SetupFailed(PadError):
    """`setup` failed at some commit, which may be that commit's fault."""

    kind = ErrorKind.CHECK_FAILED

    def __init__(self, result: Result) -> None:
        super().__init__(f"`setup` failed in a worktree (exit {result.code}):\n{result.output}", "correct [run] setup.")
        self.result = result


class Changes(NamedTuple):
    """What `Worktree.find_changes` found. Paths are from the repository's top."""

    changed: list[str]
    ignored: list[str]
    """What can never be committed: ignored files and caches, less what `setup` and `copy` left."""


class Worktrees:
    """All the worktrees of one coordinator or worker."""

    def __init__(self, project: Project, owner: str) -> None:
        self.project = project
        self.mark = environment.fingerprint(project.root, owner)
        self.folder = environment.cache_folder() / self.mark
        asked = ("--path-format=absolute", "--git-common-dir", "--show-toplevel", "--show-prefix")
        common, top, self.prefix = git(project.root, "rev-parse", *asked).split("\n")
        self.top = Path(top)
        self.records = Path(common, "worktrees")
        self.trees = Trees(project.root, Path(common, "objects"))
        """In the repository's own store, since a worktree's index may name no object that git cannot find."""
        self.checkouts = list(dict.fromkeys([main_checkout(self.top), self.top]))
        self.pythons = find_pythons(self.checkouts, Path(self.prefix), find_packages(self.top, Path(self.prefix)))
        self.plan_paths = plan_paths(project)
        self.crowd = Crowd()
        self.registering = threading.Lock()  # git reads its other worktrees' records, and trips over a half-made one
        self.checking_out = threading.Semaphore(2 * (os.cpu_count() or 1))
        self._idle: list[Worktree] = []
        self._made = 0
        self._pattern: RecordPattern | None = None

    def new(self, group: Group) -> "Worktree":
        with self.registering:
            self._made += 1
            return Worktree(self, self._made, group)

    def register(self, top: Path, commit: str) -> None:
        """Make `top` a worktree with no files yet, whose HEAD is detached at this commit or an earlier worktree's."""
        record = self.records / top.name
        with self.registering:
            shutil.rmtree(record, ignore_errors=True)
            if self._pattern and not top.exists() and not record.exists():
                self._pattern.make(record, top)
                return
            flags = ("--quiet", "--detach", "--no-checkout")
            git(self.project.root, "worktree", "add", *flags, str(top), commit, env=git_settings(_SETTINGS))
            self._pattern = RecordPattern(record)

    @contextmanager
    def lease(self, group: Group) -> Iterator["Worktree"]:
        """Lend a worktree whose programs run in this group. It holds whatever its last user left, until `reset`."""
        try:
            worktree = self._idle.pop()
        except IndexError:
            worktree = self.new(group)
        worktree.group = group
        try:
            yield worktree
        finally:
            self._idle.append(worktree)

    def has_more_idle_than(self, wanted: int) -> bool:
        return len(self._idle) > wanted

    def shed(self, wanted: int) -> None:
        """Delete the files of idle worktrees until only that many are left. Their records go with `clear`."""
        with suppress(IndexError):  # others were leased meanwhile
            while True:
                shutil.rmtree(self._idle.pop(wanted).top, ignore_errors=True)

    def clear(self) -> None:
        """End our processes and remove our worktrees, also a dead coordinator's. The user's are never pruned."""
        environment.end_strays(self.mark)
        remove = partial(shutil.rmtree, ignore_errors=True)
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            threads.map(remove, [*self.folder.glob("*"), *self.records.glob(f"{self.mark}-*")])
        remove(self.folder)

    def require_space(self) -> None:
        for folder in (self.project.root, self.folder):
            if folder.exists() and shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
                fix = "free some space; `pad run` then resumes."
                raise PadError(f"The disk that holds {folder} is full.", fix, ErrorKind.STORAGE)


class Worktree:
    def __init__(self, family: Worktrees, number: int, group: Group) -> None:
        self.number = number
        self.group = group
        self.crowd = family.crowd
        self.top = family.folder / f"{family.mark}-{number}"
        self.root = self.top / family.prefix
        self._shadows = family.folder / f"borrowed-{number}"
        self._lender = self._shadows / family.prefix
        self._family = family
        self._project = family.project
        self._record = family.records / self.top.name
        self._checked_out: tuple[str, tuple[int, ...]] | None = None
        """The commit that was last checked out, and how that left the index."""
        self._set_up_for = ""
        self._built_from = ""
        """The commit from which alone `setup` made its files here, if there is one."""
        self._setup_files: set[str] = set()
        """What `copy` and `setup` left. It is never cleaned away, and never committed."""
        self._submodules: dict[str, str] = {}

    def git(self, *args: str, stdin: str = "") -> str:
        # The folders are named outright: had an agent removed `.git`, git would go looking in the folders above.
        env = {"GIT_DIR": str(self._record), "GIT_WORK_TREE": str(self.top), **git_settings(_SETTINGS)}
        return git(self.top, *args, stdin=stdin, env=env)

    def reset(self, commit: str) -> None:
        """Make the files those of a fresh clone of `commit`, plus what `setup` and `copy` give it."""
        with self._family.checking_out:
            if not self._reuse(commit):
                self._make(commit)
            self._submodules = submodules.fill(self.top, self._family.top)
        self._set_up()

    def rebuild(self, commit: str) -> None:
        """Do as `reset` does, but keep nothing that `setup` built from other code, which could make a check pass."""
        if self._project.settings.run.setup and self._built_from != commit:
            self._discard()
        self.reset(commit)
        self._built_from = commit

    def switch_to(self, tree: str) -> Runner:
        """Make the files and the index those of the tree, and leave HEAD where it is."""
        self.git("read-tree", "--reset", "-u", tree)
        self._clean()
        self._set_up()
        return self.runner()

    def _discard(self) -> None:
        """Delete the files, so that the next `reset` starts from nothing and runs `setup` again."""
        self._built_from = ""
        shutil.rmtree(self.top, ignore_errors=True)

    def _reuse(self, commit: str) -> bool:
        """Return False if the folder is not there, or an agent has damaged it."""
        if not (self.top / ".git").is_file():
            return False
        try:
            self._check_out(commit)
            self._clean()
        except GitError:
            return False
        return True

    def _make(self, commit: str) -> None:
        self._discard()
        self._family.register(self.top, commit)
        self._set_up_for = ""
        self._setup_files = set()
        self._check_out(commit)

    def _check_out(self, commit: str) -> None:
        self.git("checkout", "-q", "-f", "--detach", "--ignore-other-worktrees", "--no-recurse-submodules", commit)
        self._checked_out = (commit, self._index_times())

    def _index_times(self) -> tuple[int, ...]:
        """Return what changes whenever the index is written."""
        try:
            found = (self._record / "index").stat()
        except OSError:
            return ()
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns

    def _clean(self) -> None:
        self.git("clean", "-qffdx", *(f"--exclude=/{_as_pattern(path)}" for path in self._setup_files))

    def _set_up(self) -> None:
        """Bring in `copy`, and run `setup` unless it has run here with the same manifests and lock files."""
        settings = self._project.settings
        self.root.mkdir(parents=True, exist_ok=True)
        for name in settings.run.copy:
            self._copy_in(name)
        if not settings.run.setup:
            return
        lock_files = [self.root / name for name in _LOCK_FILES.split()]
        state = hashlib.sha256(b"\0".join(path.read_bytes() for path in lock_files if path.is_file())).hexdigest()
        if state == self._set_up_for:
            return
        self._set_up_for = ""
        self._built_from = ""
        env = environment.setup_env(self.root, self._family.mark, self._family.top, self.top)
        result = Runner(self.root, settings, env, self.group).run(settings.run.setup)
        if not result.passed:
            raise SetupFailed(result)
        left = self.git("ls-files", "-z", "--others", "--directory", "--no-empty-directory").split("\0")[:-1]
        self._setup_files |= {path.rstrip("/") for path in left}
        self._set_up_for = state

    def _copy_in(self, name: str) -> None:
        source = self._project.root / name
        target = self.root / name
        self._setup_files.add(target.relative_to(self.top).as_posix())
        if not target.parent.resolve().is_relative_to(self.top):
            return  # a link in the commit would lead the copy out of the worktree
        if source.is_file():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            shutil.copy2(source, target)
        elif not os.path.lexists(target):
            shutil.copytree(source, target, symlinks=True)

    def find_changes(self, base: str) -> Changes:
        """List what differs from `base`, less Padwork's own files, whatever was done to HEAD or the index.

        A new nested repository becomes plain files. Work inside a submodule becomes a patch beside the project.
        """
        (self._record / "index.lock").unlink(missing_ok=True)
        if self._checked_out != (base, self._index_times()):
            self.git("read-tree", "--reset", base)
        records = self._status()
        while nested := [path for state, path in records if state == "?" and self._is_new_repository(path)]:
            for path in nested:
                submodules.make_plain(self.top / path)
            records = self._status()
        changed = [path for state, path in records if state != "!" and not self._is_submodule(path)]
        patches = submodules.write_patches(self.top, self._submodules, self.root)
        changed += [patch.relative_to(self.top).as_posix() for patch in patches]
        return Changes(changed, [path for state, path in records if state == "!"])

    def _status(self) -> list[tuple[str, str]]:
        """Return each path that differs from the index, after git's letter for it. A cache counts as ignored."""
        found = []
        for record in self.git("status", "-z", *_STATUS).split("\0")[:-1]:
            state = record[1]
            path = record[3:].rstrip("/")
            if state == "?" and CACHES.search(path):
                state = "!"
            is_from_setup = state in "?!" and is_among(path, self._setup_files)
            if state != " " and not is_from_setup and not self._is_padworks(path):
                found.append((state, path))
        return found

    def _is_padworks(self, path: str) -> bool:
        return is_padworks(path.removeprefix(self._family.prefix), self._family.plan_paths)

    def _is_submodule(self, path: str) -> bool:
        return path in self._submodules and (self.top / path).is_dir()

    def _is_new_repository(self, path: str) -> bool:
        folder = self.top / path
        has_own_git = not folder.is_symlink() and (folder / ".git").exists()
        return has_own_git and path not in submodules.declared(self.top)

    def write_tree(self, paths: list[str]) -> str:
        """Put these paths into the index as they are now, and return its tree."""
        if paths:
            self.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin="\0".join(paths) + "\0")
        return self.git("write-tree")

    def rewritten(self) -> tuple[str, ...]:
        """Return the files that no longer match the index, from the project's root."""
        paths = self.git("ls-files", "-z", "--modified").split("\0")[:-1]
        own = [path for path in paths if not self._is_padworks(path) and not self._is_submodule(path)]
        return tuple(map(self._family.trees.in_project, own))

    def _env(self) -> dict[str, str]:
        """Each use gets the user's packages as they are, without what an agent or a check has installed since."""
        family = self._family
        for package, source in family.pythons.items():
            keep_shadow(source, self._shadows / package / ".venv", family.checkouts, self.top)
        env = installing_into(environment.marked_env(self.root, family.mark), self.root, self._lender)
        for checkout in family.checkouts:
            env = environment.remapped(env, checkout, self.top)
        return project_env(self.root, project_env(self._lender, env))

    def agent_env(self, role: str, task: str) -> dict[str, str]:
        return self._env() | {"PADWORK_ROLE": role, "PADWORK_TASK": task}

    def runner(self, pictures: Path | None = None) -> Runner:
        env = without_keys(self._env())
        return Runner(self.root, self._project.settings, env, self.group, pictures, lender=self._lender)


def _as_pattern(path: str) -> str:
    """Return the pattern, as `.gitignore` writes them, that matches only this path."""
    return "".join(f"\\{character}" if character in "\\*?[ " else character for character in path)
