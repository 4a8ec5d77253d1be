"""Running a task's checks and the guards on one tree."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from padwork.checkout.checks import Runner
from padwork.checkout.results import Result

if TYPE_CHECKING:
    from padwork.checkout.sharing.commands import Call, Setting
    from padwork.checkout.sharing.family import Family

_POSIX_SHELLS = ("bash", "sh", "zsh", "dash")


class Outcome(NamedTuple):
    passed: list[Result]
    """One result for each command that counts as passed."""
    flaky: list[str]
    failure: Result | None


def run_checks(
    own: Iterable[str],
    guards: Iterable[str],
    runner: Runner,
    *,
    known: Mapping[str, Result] = {},
    on_result: Callable[[Result], None] = lambda result: None,
) -> Outcome:
    """Run the task's own checks and then the guards, and report the first failure in that order.

    Guards that plainly call a test runner share its runs, but a failure is always that of a command run by itself. When
    the whole suite fails, a later guard within it that fails too is reported in its place. A guard that fails gets one
    more run, and is flaky if it passes that. Commands in `known` have already passed on this tree and are not run.
    `on_result` hears each new verdict as soon as there is one. A single command runs alone, just as it is written.
    """
    own = list(dict.fromkeys(own))
    guards = [command for command in dict.fromkeys(guards) if command not in own]
    batch = _Batch(own, guards, runner, known, on_result)
    failure = batch.first_failure(own)
    if not failure:
        if runner.settings.side_by_side > 1:
            batch.run_side_by_side(guards)
        failure = batch.first_failure(guards)
        if failure:
            failure = batch.first_failure(batch.guards_within(failure.command)) or failure
    passed = [batch.passed[command] for command in own + guards if command in batch.passed]
    return Outcome(passed, batch.flaky, failure)


def run_each_alone(guards: Iterable[str], runner: Runner) -> Outcome:
    """Run each guard by itself, until one fails. A test that needs another to run first passes only in a shared run."""
    total = Outcome([], [], None)
    for command in guards:
        outcome = run_checks([], [command], runner)
        total = Outcome(total.passed + outcome.passed, total.flaky + outcome.flaky, outcome.failure)
        if total.failure:
            break
    return total


class _Batch:
    def __init__(
        self,
        own: list[str],
        guards: list[str],
        runner: Runner,
        known: Mapping[str, Result],
        on_result: Callable[[Result], None],
    ) -> None:
        self.passed = dict(known)
        self.flaky: list[str] = []
        self._own = own
        self._runner = runner
        self._on_result = on_result
        self._failed_once: dict[str, Result] = {}
        self._calls = _recognise([command for command in own + guards if command not in known], own, runner)
        self._families = _families(self._calls)

    def first_failure(self, commands: list[str]) -> Result | None:
        for command in commands:
            if command not in self.passed and command in self._families:
                for result in self._families[command].settle(command, self._runner):
                    self._note(result)
            if command not in self.passed and (failure := self._run_alone(command)):
                self._on_result(failure)
                return failure
        return None

    def _run_alone(self, command: str) -> Result | None:
        """Return the command's failure, if it does not pass."""
        result = self._failed_once.get(command) or self._runner.run(command)
        if not (result.passed or result.could_not_run or command in self._own):
            result = self._runner.run(command)
            if result.passed:
                self.flaky.append(command)
        self._note(result)
        return None if result.passed else result

    def _note(self, result: Result) -> None:
        if result.passed:
            self.passed[result.command] = result
            self._on_result(result)
        else:
            self._failed_once[result.command] = result

    def guards_within(self, command: str) -> list[str]:
        """If the command runs the whole suite, return the narrower guards of its runner that have no verdict yet."""
        suite = self._calls.get(command)
        if not suite:
            return []
        program, folder, _ = suite.setting
        others = {
            name: call
            for name, call in self._calls.items()
            if call.targets and call.setting.program is program and call.setting.folder == folder
        }
        names_folders = all((folder / target).is_dir() for target in suite.targets)
        if not (names_folders and all(map(suite.includes, others.values()))):
            return []
        return [name for name in others if name != command and name not in self.passed]

    def run_side_by_side(self, guards: list[str]) -> None:
        from padwork.checkout.side_by_side import passes_side_by_side

        waiting = [command for command in guards if command not in self.passed]
        passes_side_by_side(waiting, self._families, self._runner, self._note)


def _recognise(commands: list[str], own: list[str], runner: Runner) -> "dict[str, Call]":
    """Return those of the commands that plainly call a test runner. A task's own checks always run themselves."""
    shell = runner.settings.shell
    if len(commands) < 2 or (shell and Path(shell[0]).stem not in _POSIX_SHELLS):
        return {}
    from padwork.checkout.sharing.commands import recognise_all

    calls = recognise_all(commands, runner.root)
    for command in calls.keys() & own:
        calls[command] = calls[command]._replace(must_run=True)
    return calls


def _families(calls: "dict[str, Call]") -> "dict[str, Family]":
    """Return each command's family."""
    if not calls:
        return {}
    from padwork.checkout.sharing.family import Family

    by_setting: dict[Setting, dict[str, Call]] = {}
    for command, call in calls.items():
        by_setting.setdefault(call.setting, {})[command] = call
    families: dict[str, Family] = {}
    for members in by_setting.values():
        families |= dict.fromkeys(members, Family(members))
    return families
