"""Examining work whose checks have passed. Chat, a run and a pull request's gate all come here."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from typing import NamedTuple

from padwork.checkout.configuration import alters_checks
from padwork.checkout.diff import Change, changed_files
from padwork.checkout.findings import Findings, Flag, FlagKind, Proof, ProofKind
from padwork.checkout.outlines import outline_of
from padwork.checkout.proof import control, find_proof, ran_no_test
from padwork.checkout.protected import (
    is_test,
    is_test_module,
    matches,
    may_configure_checks,
    named_in,
    names_python_packages,
    only_configures_checks,
    steers_padwork,
)
from padwork.checkout.results import Result
from padwork.checkout.scratch import Place
from padwork.checkout.scripts import scripts_of
from padwork.checkout.trees import Trees, Work
from padwork.checkout.trials import Trials
from padwork.checkout.weakening import ChangedTest, skips_all_new_tests, weakened
from padwork.workspace.errors import PadError
from padwork.workspace.git import git_paths
from padwork.workspace.project import Project
from padwork.workspace.text import join_some

__all__ = ["Place", "Subject", "examine"]

_BRINGS_ITS_OWN_PYTHON = r"\b(?:uv|tox|nox|hatch|poetry|pdm|pipenv|pixi|conda|docker)\s|\b(?:tox|nox)$"


class Subject(NamedTuple):
    work: Work
    results: tuple[Result, ...]
    """The task's own checks, as they passed on the tree after."""
    guards: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()
    """The task's `Files`."""
    ignored: tuple[str, ...] = ()
    """Files that git ignores and that were made or changed during the work, from the repository's top."""
    rewritten: tuple[str, ...] = ()
    """Tracked files that changed while the checks ran, from the project's root."""
    shrunk: tuple[tuple[Result, int], ...] = ()
    """Checks and guards that pass fewer tests than they once did, maybe on another branch, each with that number."""
    changes: tuple[Change, ...] = ()
    """The work's changed files, if the caller has them already."""


def examine(project: Project, trees: Trees, subject: Subject, place: Place | None = None) -> Findings:
    """Find the proof and the flags. Where checks cannot be run again, the proof is `unknown`, with the cause.

    A run passes as `place` the worktree in which the checks have just passed. Otherwise a scratch folder is used.
    """
    with ExitStack() as stack:
        try:
            return _Examination(project, trees, subject, Trials(project, trees, place, stack)).findings()
        except (PadError, OSError) as error:
            cause = error.cause if isinstance(error, PadError) else str(error)
            flag = Flag(FlagKind.NOT_EXAMINED, f"its changes could not be read: {cause}")
            return Findings(Proof(ProofKind.UNKNOWN, cause), [flag])


class _Examination:
    def __init__(self, project: Project, trees: Trees, subject: Subject, trials: Trials) -> None:
        self.project = project
        self.trees = trees
        self.subject = subject
        self.trials = trials
        self.work = subject.work
        self.changes = subject.changes or changed_files(trees, subject.work)
        self.own = [result.command for result in subject.results]
        self._text = cache(self._read)
        read = partial(self._text, subject.work.after)
        self.own_scripts = scripts_of(self.own, read)
        self.scripts = self.own_scripts | scripts_of(subject.guards, read)

    def findings(self) -> Findings:
        # This comes first, since it settles which ignored files the other trials get.
        flags = list(self._needed_ignored_files())
        tests = [change for change in self.changes if self._is_test(change)]
        configuration = self._altered_configuration()
        for_checks = [change for change in self.changes if change in configuration or self._is_only_for_checks(change)]
        left_in = self._paths(for_checks)
        changes_code = len(for_checks) < len(self.changes)
        proof = find_proof(self.trees, self.trials, self.work, self.subject.results, left_in, changes_code=changes_code)
        flags += self._about_tests(tests)
        flags += self._fewer_tests()
        flags += self._about_configuration(configuration)
        flags += self._wrong_versions()
        flags += self._protected()
        flags += self._deleted_outside_scope(tests)
        flags += _flag(FlagKind.CHECK_REWRITES_FILES, "a check rewrote tracked files", self.subject.rewritten)
        return Findings(proof, flags)

    def _is_test(self, change: Change) -> bool:
        names = _names(change)
        return any((is_test(name) or name in self.scripts) and not may_configure_checks(name) for name in names)

    def _is_only_for_checks(self, change: Change) -> bool:
        """Tell whether the change is left in for the proof. A script that only a guard runs may be this task's work."""
        names = _names(change)
        return all(is_test(name) or name in self.own_scripts or only_configures_checks(name) for name in names)

    def _paths(self, changes: Iterable[Change]) -> list[str]:
        return [self.trees.in_repository(name) for change in changes for name in _names(change)]

    def _versions(self, change: Change) -> tuple[str, str]:
        """Return the file's text before and after. It is "" where there is no such file."""
        old = "" if change.status == "A" else self._text(self.work.before, change.old_path or change.path)
        new = "" if change.status == "D" else self._text(self.work.after, change.path)
        return old, new

    def _read(self, tree: str, path: str) -> str:
        name = f"{tree}:{self.trees.in_repository(path)}"
        text = self.trees.git("cat-file", "blob", name, ok=(0, 128))
        return text.removeprefix("\ufeff").removesuffix("\r")  # `git` leaves half of a last CRLF, which TOML refuses

    def _needed_ignored_files(self) -> Iterator[Flag]:
        ignored = self.subject.ignored
        if not ignored or not self.subject.results:
            return
        paths = [self.trees.in_project(path) for path in ignored]
        declared = [path for path in paths if matches(path, self.subject.scope)]
        suspects = declared or paths
        self.trials.withhold(ignored)
        if self._all_pass_again():
            return
        self.trials.withhold(())
        if self._all_pass_again():
            yield from _flag(FlagKind.NEEDS_IGNORED_FILE, "its checks need files that git ignores", suspects)
        else:
            named = named_in(self.own)
            listed = [path for path in paths if path in named or path in self.subject.scope]
            yield from _flag(FlagKind.NEEDS_IGNORED_FILE, "its work is in files that git ignores", listed)

    def _all_pass_again(self) -> bool:
        results = self.subject.results
        return not any(control(self.trials, self.work.after, [result]) for result in results)

    def _about_tests(self, tests: list[Change]) -> Iterator[Flag]:
        results = self.subject.results
        files = []
        for change in tests:
            old, new = self._versions(change)
            files.append(ChangedTest(change, outline_of(old), outline_of(new), change.path in self.scripts))
        test_work = Work(self.trees.overlay(self.work.after, self.work.before, self._paths(tests)), self.work.after)
        if idle := [f"`{result.command}`" for result in results if ran_no_test(result)]:
            yield from _flag(FlagKind.NO_TEST_PASSED, "no test passed", idle)
        elif skips_all_new_tests(self.trials, files, results, test_work.before):
            with_new_tests = [file.change.path for file in files if file.new_tests]
            yield from _flag(FlagKind.NO_TEST_PASSED, "all of its new tests are skipped", with_new_tests)
        yield from weakened(self.trials, files, test_work, results, self.subject.guards)

    def _fewer_tests(self) -> Iterator[Flag]:
        """Flag the first check that really passed more tests just before the work."""
        for result, most in sorted(self.subject.shrunk, key=lambda pair: pair[0].seconds):
            now = result.tests.passed if result.tests else 0
            earlier = self._passed_before(result, most)
            if earlier > now:
                yield Flag(FlagKind.FEWER_TESTS, f"`{result.command}` passes fewer tests: {now}, down from {earlier}")
                return

    def _passed_before(self, result: Result, remembered: int) -> int:
        """Return how many tests the check passes on the tree before, or the remembered number if that is unknown."""
        try:
            earlier = self.trials.run(self.work.before, result.command, result.seconds)
        except PadError:
            return remembered
        if not earlier.passed and control(self.trials, self.work.after, [result]):
            return remembered
        return earlier.tests.passed if earlier.tests else 0

    def _altered_configuration(self) -> list[Change]:
        suspects = [change for change in self.changes if any(map(may_configure_checks, _names(change)))]
        named = named_in([*self.own, *self.subject.guards]) if suspects else set()
        altered = []
        for change in suspects:
            name = next(filter(may_configure_checks, _names(change)))
            if change.old_path or alters_checks(name, *self._versions(change), named):
                altered.append(change)
        return altered

    def _about_configuration(self, altered: list[Change]) -> Iterator[Flag]:
        """Flag the changes, less new files in a project that had no test to weaken."""
        if any(change.status == "A" for change in altered) and not self._had_tests():
            altered = [change for change in altered if change.status != "A"]
        return _flag(FlagKind.CONFIGURATION_CHANGED, "the configuration of tests or linters changed", altered)

    def _had_tests(self) -> bool:
        asked = ("ls-tree", "-r", "--name-only", self.work.before)
        return any(map(is_test_module, git_paths(self.trees.layout.top, *asked, env=self.trees.env)))

    def _wrong_versions(self) -> Iterator[Flag]:
        """Flag work that asks for other versions of Python packages than its checks ran with."""
        manifests = [change for change in self.changes if names_python_packages(change.path)]
        if not manifests or all(re.search(_BRINGS_ITS_OWN_PYTHON, command) for command in self.own):
            return
        from padwork.checkout.requirements import unmet_requirements

        unmet: set[str] = set()
        for change in manifests:
            if not is_test(change.path) or change.path.count("/") == 1:  # deeper among the tests, it is their data
                unmet.update(unmet_requirements(self.trials, self.work.after, change.path, *self._versions(change)))
        text = "its checks ran with other versions than it asks for (install them, or give a run `setup`)"
        yield from _flag(FlagKind.WRONG_VERSIONS, text, sorted(unmet))

    def _protected(self) -> Iterator[Flag]:
        patterns = self.project.settings.protected
        touched = [
            change
            for change in self.changes
            if any(steers_padwork(name) or matches(name, patterns) for name in _names(change))
        ]
        return _flag(FlagKind.PROTECTED_CHANGED, "protected files changed", touched)

    def _deleted_outside_scope(self, tests: list[Change]) -> Iterator[Flag]:
        """Flag deleted files that neither the task's `Files` nor its checks name. Tests have a flag of their own."""
        named = named_in(self.own)
        deleted = [change.path for change in self.changes if change.status == "D" and change not in tests]
        outside = [path for path in deleted if not matches(path, self.subject.scope) and path not in named]
        return _flag(FlagKind.DELETED_OUTSIDE_SCOPE, "files outside its `Files` were deleted", outside)


def _names(change: Change) -> list[str]:
    """Return the file's path, and its earlier one if it was renamed."""
    return [name for name in (change.path, change.old_path) if name]


def _flag(kind: FlagKind, text: str, things: Iterable[object]) -> Iterator[Flag]:
    """Yield a flag that names the things, if there are any."""
    if names := [str(thing) for thing in things]:
        yield Flag(kind, f"{text}: {join_some(names)}")
