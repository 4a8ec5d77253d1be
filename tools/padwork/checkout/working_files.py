"""The user's own checkout: its snapshots, and running checks in it."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from padwork.checkout.padwork_files import is_among, plan_paths
from padwork.checkout.results import Result, durations, passed_on, remember
from padwork.checkout.snapshot import CACHES, Snapshot, take_snapshot
from padwork.checkout.trees import Trees, Work
from padwork.workspace.journal import Fact, Journal
from padwork.workspace.project import Project

if TYPE_CHECKING:  # many commands only take a snapshot, so what runs checks is imported where it is used
    from padwork.checkout.batch import Outcome
    from padwork.checkout.checks import Runner

_MOST_IGNORED_FILES = 20_000
_AT_ONCE_SECONDS = 0.001


class _LastRun(NamedTuple):
    """When checks last ran, and what git ignored then. A check may need files that no tree shows."""

    at: float = 0
    ignored: list[str] = []
    ignored_configuration: list[str] = []


def _run_just_now(now: Snapshot) -> _LastRun:
    return _LastRun(time.time(), list(now.ignored), list(now.ignored_configuration))


_LAST_RUN = Fact("checks:last_run", _LastRun(), lambda values: _LastRun(*values))
_PASSES_COUNT_SINCE = Fact("checks:passes_count_since", 0.0)


class Checked(NamedTuple):
    outcome: "Outcome"
    rewritten: tuple[str, ...]
    """The tracked files that changed while the checks ran, from the project's root."""


class _Recorder:
    """Saves each result as it comes, so that a kill loses none. Those of one shared run come at once, and wait."""

    def __init__(self, journal: Journal, now: Snapshot) -> None:
        self.heard_at = 0.0
        self._journal = journal
        self._now = now
        self._unsaved: list[Result] = []

    def add(self, result: Result) -> None:
        self._unsaved.append(result)
        if time.monotonic() - self.heard_at > _AT_ONCE_SECONDS:
            self.save()
        self.heard_at = time.monotonic()

    def save(self) -> None:
        if self._unsaved:
            with self._journal.lock():
                remember(self._journal, self._now.tree, self._unsaved)
                self._journal.write(_LAST_RUN, _run_just_now(self._now))
            self._unsaved = []


class WorkingFiles:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.trees = Trees.of(project)

    def snapshot(self) -> Snapshot:
        return take_snapshot(self.project, self.trees)

    def as_last_checked(self) -> Snapshot:
        """Return what git ignored when checks last ran, as a snapshot with no tree. It takes no call of git."""
        last = self.project.journal.read(_LAST_RUN)
        return Snapshot("", tuple(last.ignored), ignored_configuration=tuple(last.ignored_configuration))

    def like_a_snapshot(self, commit: str, now: Snapshot) -> str:
        """Return the commit's tree less the plan's files, so that it can be compared with a snapshot."""
        if not now.tree:
            return ""
        own_files = [self.trees.in_repository(path) for path in plan_paths(self.project)]
        different = self.trees.differences(Work(commit, now.tree))
        return self.trees.overlay(commit, now.tree, [path for path in different if is_among(path, own_files)])

    def runner(self) -> "Runner":
        from padwork.checkout.own_runner import own_runner

        return own_runner(self.project)

    def check(
        self,
        now: Snapshot,
        own: Iterable[str],
        guards: Iterable[str],
        *,
        known: Mapping[str, Result] = {},
        on_result: Callable[[Result], None] = lambda result: None,
    ) -> Checked:
        """Run a task's own checks and then the guards, fastest first, and remember each result for the tree."""
        from padwork.checkout.batch import run_checks

        journal = self.project.journal
        seconds = durations(journal)
        fastest_first = sorted(guards, key=lambda command: seconds.get(command, 0))
        recorder = _Recorder(journal, now)

        def record(result: Result) -> None:
            recorder.add(result)
            on_result(result)

        if not known:
            self._forget_outdated_passes(now)
        outcome = run_checks(own, fastest_first, self.runner(), known=known, on_result=record)
        recorder.save()
        if not recorder.heard_at or outcome.failure:
            return Checked(outcome, ())
        later = self.snapshot()
        journal.write(_LAST_RUN, _run_just_now(later))
        return Checked(outcome, self._rewritten(now, later))

    def check_each_alone(self, now: Snapshot, commands: Iterable[str]) -> "list[Outcome]":
        """Run each command afresh and by itself, also after one has failed."""
        from padwork.checkout.batch import run_checks

        runner = self.runner()
        outcomes = [run_checks([], [command], runner) for command in commands]
        results = [outcome.failure or outcome.passed[0] for outcome in outcomes]
        remember(self.project.journal, now.tree, results)
        return outcomes

    def _rewritten(self, earlier: Snapshot, later: Snapshot) -> tuple[str, ...]:
        if not (earlier.tree and later.tree) or earlier.tree == later.tree:
            return ()
        untracked = {*earlier.untracked, *later.untracked}
        changed = self.trees.differences(Work(earlier.tree, later.tree))
        return tuple(self.trees.in_project(path) for path in changed if path not in untracked)

    def reusable_passes(self, now: Snapshot) -> dict[str, Result]:
        """Return what has passed on this very tree, unless an ignored file has come, gone or changed since."""
        self._forget_outdated_passes(now)
        return passed_on(self.project.journal, now.tree, self.project.journal.read(_PASSES_COUNT_SINCE))

    def forget_passes(self) -> None:
        """Have every check run again, whatever it did before."""
        self.project.journal.write(_PASSES_COUNT_SINCE, time.time())

    def _forget_outdated_passes(self, now: Snapshot) -> None:
        journal = self.project.journal
        last = journal.read(_LAST_RUN)
        ignored = list(self._ignored_paths(now))
        too_many = len(ignored) == _MOST_IGNORED_FILES
        if too_many or last.ignored != list(now.ignored) or any(_changed_at(path) > last.at for path in ignored):
            self.forget_passes()

    def ignored_changed_since(self, now: Snapshot, moment: float) -> tuple[str, ...]:
        """Return the ignored files that were made or changed after the moment, from the repository's top."""
        changed = (path for path in self._ignored_paths(now) if _changed_at(path) > moment and not path.is_dir())
        return tuple(path.relative_to(self.trees.layout.top).as_posix() for path in changed)

    def _ignored_paths(self, now: Snapshot) -> Iterator[Path]:
        paths = (path for name in now.ignored for path in _walk(self.trees.layout.top / name))
        return islice(paths, _MOST_IGNORED_FILES)


def _walk(path: Path) -> Iterator[Path]:
    """Yield the path and all below it, less caches, virtual environments and other checkouts."""
    if CACHES.search(path.name) or os.path.exists(path / "pyvenv.cfg") or os.path.exists(path / ".git"):
        return
    yield path
    if not path.is_symlink() and os.path.isdir(path) and os.access(path, os.R_OK):
        for child in path.iterdir():
            yield from _walk(child)


def _changed_at(path: Path) -> float:
    try:
        return path.lstat().st_ctime if os.name != "nt" else path.lstat().st_mtime
    except OSError:
        return time.time()
