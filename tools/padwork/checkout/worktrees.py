"""Worktrees: made outside the checkout, reused from one attempt to the next, and removed at the end."""

import hashlib
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from padwork.checkout import environment
from padwork.checkout.checks import Runner, run_check
from padwork.checkout.padwork_files import is_padworks
from padwork.checkout.results import Result
from padwork.checkout.snapshot import CACHES
from padwork.workspace.errors import PadError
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


def no_hooks() -> dict[str, str]:
    """Return the variables under which git runs no hook."""
    return git_settings({"core.hooksPath": os.devnull})


class SetupFailed(PadError):
    """`setup` failed at some commit, which may be that commit's fault."""

    def __init__(self, result: Result) -> None:
        super().__init__(f"`setup` failed in a worktree (exit {result.code}):\n{result.output}", "correct [run] setup.")
        self.result = result


class Worktrees:
    def __init__(self, project: Project, owner: str) -> None:
        self.project = project
        self.mark = environment.fingerprint(project.root, owner)
        cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".cache"
        self.folder = Path(cache, "padwork", self.mark).resolve()
        asked = ("--path-format=absolute", "--git-common-dir", "--show-toplevel", "--show-prefix")
        common, top, self.prefix = git(project.root, "rev-parse", *asked).split("\n")
        self.top, self.records = Path(top), Path(common, "worktrees")
        self.registering = threading.Lock()  # git reads its other worktrees' records, and trips over a half-made one
        self.checking_out = threading.Semaphore(2 * (os.cpu_count() or 1))
        self._idle: list[Worktree] = []
        self._made = 0

    def new(self) -> "Worktree":
        with self.registering:
            self._made += 1
            return Worktree(self, self._made)

    @contextmanager
    def lease(self) -> Iterator["Worktree"]:
        try:
            worktree = self._idle.pop()
        except IndexError:
            worktree = self.new()
        try:
            yield worktree
        finally:
            self._idle.append(worktree)

    def clear(self) -> None:
        """End our processes and remove our worktrees, also a dead coordinator's. The user's are never pruned."""
        environment.end_strays(self.mark)
        for folder in (self.folder, *self.records.glob(f"{self.mark}-*")):
            shutil.rmtree(folder, ignore_errors=True)

    def require_space(self) -> None:
        for folder in (self.project.root, self.folder):
            if folder.exists() and shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
                raise PadError(f"The disk that holds {folder} is full.", "free some space; `pad run` then resumes.")


class Worktree:
    def __init__(self, all_: Worktrees, number: int) -> None:
        self.number = number
        self._all, self._project = all_, all_.project
        self._top = all_.folder / f"{all_.mark}-{number}"
        self._record = all_.records / self._top.name
        self.root = self._top / all_.prefix
        self._set_up_for = ""
        self._furniture: set[str] = set()
        """What `copy` left, and what `setup` left that git does not ignore: never cleaned away, never committed."""

    def _git(self, *args: str, stdin: str = "") -> str:
        # Named outright: had an agent removed `.git`, git would go looking in the folders above.
        return git(
            self._top,
            *args,
            stdin=stdin,
            env={"GIT_DIR": str(self._record), "GIT_WORK_TREE": str(self._top), **no_hooks()},
        )

    def reset(self, commit: str, group: Group) -> None:
        """Make the files those of `commit`, whatever was done to them."""
        with self._all.checking_out:
            try:
                if not (self._top / ".git").is_file():
                    self._make(commit)
                self._check_out(commit)
            except GitError:
                self._make(commit)
                self._check_out(commit)
        self.root.mkdir(parents=True, exist_ok=True)
        self._furnish(group)

    def _make(self, commit: str) -> None:
        with self._all.registering:
            for folder in (self._top, self._record):
                shutil.rmtree(folder, ignore_errors=True)
            git(
                self._project.root,
                "worktree",
                "add",
                "-q",
                "--detach",
                "--no-checkout",
                str(self._top),
                commit,
                env=no_hooks(),
            )
        self._set_up_for = ""

    def _check_out(self, commit: str) -> None:
        self._git("checkout", "-q", "-f", "--detach", "--ignore-other-worktrees", "--no-recurse-submodules", commit)
        self._git("clean", "-qffd", *(f"--exclude=/{path}" for path in self._furniture))

    def _furnish(self, group: Group) -> None:
        settings = self._project.settings.run
        if not (settings.copy or settings.setup):
            return
        for name in settings.copy:
            source, target = self._project.root / name, self.root / name
            self._furniture.add(target.relative_to(self._top).as_posix())  # even once `.gitignore` has lost its line
            if source.is_file():
                target.parent.mkdir(parents=True, exist_ok=True)
                target.unlink(missing_ok=True)
                shutil.copy2(source, target)
            elif not target.exists():
                shutil.copytree(source, target, symlinks=True)
        locks = [path.read_bytes() for name in _LOCK_FILES.split() if (path := self.root / name).is_file()]
        if (state := hashlib.sha256(b"\0".join(locks)).hexdigest()) != self._set_up_for:
            self._set_up_for = ""
            if settings.setup:
                env = environment.setup_env(self.root, self._all.mark)
                if not (result := run_check(settings.setup, self.root, self._project.settings, env, group)).passed:
                    raise SetupFailed(result)
            left = self._git("ls-files", "-z", "-o", "--directory", "--no-empty-directory", "--exclude-standard")
            self._furniture |= set(left.split("\0")[:-1])
            self._set_up_for = state

    def capture(self, base: str) -> str:
        """The tree of the files as they are now, less Padwork's own, whatever the agent did to HEAD or the index."""
        (self._record / "index.lock").unlink(missing_ok=True)
        self._git("read-tree", "--reset", base)
        found = self._git("ls-files", "-z", "-t", "--modified", "--others", "--exclude-standard").split("\0")[:-1]
        paths = [line[2:] for line in found if self._belongs(line[2:], is_new=line[0] == "?")]
        if paths:
            self._git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin="\0".join(paths) + "\0")
        return self._git("write-tree")

    def _belongs(self, path: str, *, is_new: bool) -> bool:
        if is_padworks(self._project, path.removeprefix(self._all.prefix)):
            return False
        is_furniture = any(f"{path}/".startswith(kept.rstrip("/") + "/") for kept in self._furniture)
        return not (is_new and (is_furniture or path.endswith("/") or CACHES.search(path)))

    def _env(self) -> dict[str, str]:
        env = environment.programs_env(self._project.root, self.root, self._all.mark)
        return environment.remapped(env, self._all.top, self._top)

    def agent_env(self, role: str, task: str) -> dict[str, str]:
        return self._env() | {"PADWORK_ROLE": role, "PADWORK_TASK": task}

    def runner(self, group: Group) -> Runner:
        return Runner(self.root, self._project.settings, without_keys(self._env()), group)
