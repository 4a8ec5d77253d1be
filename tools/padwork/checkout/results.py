"""How a check went, and the journal's record of that for each command and tree."""

import json
import time
from typing import Any, NamedTuple

from padwork.workspace.journal import Journal

_TREES_KEPT = 5


class Tally(NamedTuple):
    """A test runner's own summary."""

    passed: int
    failed: int
    skipped: int


class Result(NamedTuple):
    command: str
    code: int
    seconds: float
    output: str
    """The end of it, with secrets hidden."""
    tests: Tally | None = None
    """None when the output holds no summary from a test runner that Padwork knows."""
    pictures: tuple[str, ...] = ()
    """The pictures that the check took, as names of files in `.padwork/state/pictures/`."""
    shared: bool = False
    """The command did not run itself: its tests passed among others. `remember` does not keep this."""

    @property
    def passed(self) -> bool:
        return self.code == 0

    @property
    def could_not_run(self) -> bool:
        return self.code in (126, 127)


def result_from_json(value: list[Any]) -> Result:
    result = Result(*value)
    return result._replace(tests=Tally(*result.tests) if result.tests else None, pictures=tuple(result.pictures))


class DatedResult(NamedTuple):
    at: float
    tree: str
    result: Result


def remember(journal: Journal, tree: str, results: list[Result]) -> None:
    """Record results on a tree. Each command keeps those of its latest few trees."""
    with journal.lock():
        for result in results:
            row = (result.command, tree, time.time(), result.code, result.seconds, result.output)
            details = json.dumps([result.tests, result.pictures])
            journal.sql("INSERT OR REPLACE INTO check_results VALUES (?,?,?,?,?,?,?)", *row, details)
            journal.sql(
                "DELETE FROM check_results WHERE command = ?1 AND tree NOT IN"
                " (SELECT tree FROM check_results WHERE command = ?1 ORDER BY at DESC LIMIT ?2)",
                result.command,
                _TREES_KEPT,
            )


def passed_on(journal: Journal, tree: str, since: float) -> dict[str, Result]:
    """Return the results of the commands whose latest run passed, on this very tree and after that moment."""
    latest = latest_results(journal).values() if tree else ()
    fresh = (dated.result for dated in latest if dated.tree == tree and dated.at >= since)
    return {result.command: result for result in fresh if result.passed}


def latest_results(journal: Journal) -> dict[str, DatedResult]:
    """Return each command's latest result, on whichever tree."""
    rows = journal.sql(
        "SELECT max(at), tree, command, code, seconds, output, tests FROM check_results GROUP BY command"
    )
    latest = {}
    for at, tree, *fields, details in rows:
        result = result_from_json(fields + (json.loads(details) or []))  # release 0.1 kept no details
        latest[result.command] = DatedResult(at, tree, result)
    return latest


def durations(journal: Journal) -> dict[str, float]:
    """Return the seconds that each command last took."""
    rows = journal.sql("SELECT command, seconds, max(at) FROM check_results GROUP BY command")
    return {command: seconds for command, seconds, _ in rows}
