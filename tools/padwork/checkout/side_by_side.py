"""Running guards at the same time, for projects whose settings allow it."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed

from padwork.checkout.checks import Runner
from padwork.checkout.results import Result
from padwork.checkout.sharing.family import Family
from padwork.workspace.process import Group


def passes_side_by_side(
    guards: list[str], families: Mapping[str, Family], runner: Runner, on_pass: Callable[[Result], None]
) -> None:
    """Run guards at once until one fails, and call `on_pass`, in this thread, for each that passes.

    A failure is not reported, since checks in one folder can disturb each other. The caller runs what is left in turn.
    """
    group = runner.group or Group()
    lanes: dict[Family | str, list[str]] = {}
    for command in guards:
        lanes.setdefault(families.get(command, command), []).append(command)
    stop = threading.Event()
    with ThreadPoolExecutor(runner.settings.side_by_side) as pool:
        try:
            in_group = runner._replace(group=group)
            jobs = [pool.submit(_run_lane, commands, families, in_group, stop) for commands in lanes.values()]
            for job in as_completed(jobs):
                for result in job.result():
                    on_pass(result)
        except BaseException:
            stop.set()
            if not runner.group:
                group.stop()
            raise


def _run_lane(guards: list[str], families: Mapping[str, Family], runner: Runner, stop: threading.Event) -> list[Result]:
    """Run one guard, or the guards of one family in turn, and return the results that passed."""
    results: dict[str, Result] = {}
    for command in guards:
        if stop.is_set():
            break
        if command in families:
            results |= {result.command: result for result in families[command].settle(command, runner)}
        if command not in results:
            results[command] = runner.run(command)
        if not results[command].passed:
            stop.set()
    return [result for result in results.values() if result.passed]
