"""Running a task's checks and the guards on one tree."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from padwork.checkout.checks import Runner
from padwork.checkout.results import Result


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

    A guard that fails gets one more run, and is flaky if it passes that. Commands in `known` have already passed on
    this tree and are not run. `on_result` hears each new verdict as soon as there is one.
    """
    passed: list[Result] = []
    flaky: list[str] = []
    own = dict.fromkeys(own)
    for command in own | dict.fromkeys(guards):
        if command in known:
            passed.append(known[command])
            continue
        result = runner.run(command)
        if not result.passed and command not in own and not result.could_not_run:
            result = runner.run(command)
            if result.passed:
                flaky.append(command)
        on_result(result)
        if not result.passed:
            return Outcome(passed, flaky, result)
        passed.append(result)
    return Outcome(passed, flaky, None)
