"""Choosing the runs that settle several guards at once. Only a run that passes as a whole vouches for a guard."""

from collections.abc import Iterator, Mapping

from padwork.checkout.checks import TIMED_OUT, Runner
from padwork.checkout.results import Result
from padwork.checkout.sharing.commands import Call
from padwork.checkout.sharing.programs import includes
from padwork.checkout.sharing.reports import Report, run_with_report
from padwork.workspace.text import clip

_LONGEST_TARGETS = 24_000  # Windows allows a command 32,767 characters


class Family:
    """The checks that call one test runner in one setting, in the order in which their verdicts are wanted."""

    def __init__(self, calls: Mapping[str, Call]) -> None:
        self._waiting = dict(calls)
        """The checks that a shared run may still settle."""
        self._most_together = len(calls)
        """Each shared run that fails halves it, which closes in on the first guard that fails alone."""

    def settle(self, command: str, runner: Runner) -> Iterator[Result]:
        """Try to settle the command together with others, and yield every result that this gives, for any of them.

        A result is a failure only for a command that really ran. If the command gets no result, it must run alone.
        """
        while command in self._waiting:
            if suite := self._suite_for(command):
                yield from self._run_suite(suite, runner)
            elif len(guards := self._together_with(command)) > 1:
                yield from self._run_together(guards, runner)
            else:
                del self._waiting[command]

    def _suite_for(self, command: str) -> str | None:
        """Return the widest check that has to run as it is written, and can stand for this command or is it."""
        call = self._waiting[command]
        candidates = [command] if call.must_run else list(self._waiting)
        suites = [name for name in candidates if not _can_join(self._waiting[name])]
        useful = [name for name in suites if self._waiting[name].includes(call) and self._within(name)]
        return min(useful, key=self._narrowness, default=None)

    def _narrowness(self, command: str) -> tuple[bool, bool]:
        call = self._waiting[command]
        return bool(call.targets), not call.must_run

    def _within(self, suite: str) -> list[str]:
        """Return the other guards that a run of the suite may stand for."""
        others = {name: call for name, call in self._waiting.items() if name != suite and not call.must_run}
        return [name for name, call in others.items() if self._waiting[suite].includes(call)]

    def _run_suite(self, suite: str, runner: Runner) -> Iterator[Result]:
        guards = self._within(suite)
        result, report = run_with_report(suite, self._waiting.pop(suite), runner)
        if result.passed:
            yield result
            yield from self._vouched(guards, report, f"`{clip(suite, 200)}`")
            return
        self._narrow(len(guards), result)
        if report.has_failure or result.code == TIMED_OUT:  # otherwise asking for a report may be what broke it
            yield result

    def _together_with(self, command: str) -> list[str]:
        if not _can_join(self._waiting[command]):
            return []
        guards = [command]
        length = 0
        for name, call in self._waiting.items():
            if name != command and _can_join(call):
                length += len(" ".join(call.targets)) + 1
                if len(guards) >= self._most_together or length > _LONGEST_TARGETS:
                    break
                guards.append(name)
        return guards

    def _run_together(self, guards: list[str], runner: Runner) -> Iterator[Result]:
        first = self._waiting[guards[0]]
        targets = dict.fromkeys(target for name in guards for target in self._waiting[name].targets)
        result, report = run_with_report(first.with_targets(_outermost(first, list(targets))), first, runner)
        if not result.passed:
            self._narrow(len(guards), result)
            return
        yield from self._vouched(guards, report, f"one run for {len(guards)} guards")
        for name in guards:
            self._waiting.pop(name, None)

    def _vouched(self, guards: list[str], report: Report, run: str) -> Iterator[Result]:
        """A guard's seconds are those of its own tests, so that a slow suite does not make it count as slow."""
        for name in guards:
            if found := report.vouch_for(self._waiting[name]):
                tally, seconds = found
                del self._waiting[name]
                yield Result(name, 0, seconds, f"Its tests passed within {run}.", tally, shared=True)

    def _narrow(self, tried: int, failure: Result) -> None:
        if failure.code == TIMED_OUT or failure.could_not_run:
            self._most_together = 1
        else:
            self._most_together = min(self._most_together, (tried + 1) // 2)


def _can_join(call: Call) -> bool:
    return bool(call.targets) and not call.must_run


def _outermost(call: Call, targets: list[str]) -> list[str]:
    """Drop each target that another includes. Given both a file and a test in it, pytest 8 runs only the test."""
    kept: list[str] = []
    for target in sorted(targets, key=len):
        if not any(includes(call.setting.program, outer, target) for outer in kept):
            kept.append(target)
    return sorted(kept)
