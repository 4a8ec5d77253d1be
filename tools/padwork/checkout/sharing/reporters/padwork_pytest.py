"""A pytest plugin that writes each test's result to a file. It runs in the project's interpreter, whichever that is."""

from __future__ import annotations

import os
from typing import Any

from padwork_reporting import forget, write_report  # type: ignore[import-not-found]

forget("PYTEST_PLUGINS", __name__, ",")

_PARTIAL_RUNS = ("lf", "stepwise", "testmon", "collectonly", "setuponly", "setupplan")
_verdicts: dict[str, str] = {}
_seconds: dict[str, float] = {}


def pytest_itemcollected(item: Any) -> None:
    _verdicts[item.nodeid] = "unknown"


def pytest_deselected(items: list[Any]) -> None:
    """Forget the tests that `-m` leaves out, since it does so for a guard that runs alone too."""
    for item in items:
        if hasattr(item, "config") and item.config.option.markexpr:
            _verdicts.pop(item.nodeid, None)


def pytest_collectreport(report: Any) -> None:
    if not report.passed:
        _verdicts[report.nodeid] = report.outcome


def pytest_runtest_logreport(report: Any) -> None:
    test = report.nodeid
    _seconds[test] = _seconds.get(test, 0) + report.duration
    if _verdicts.get(test) == "failed" or (report.passed and report.when != "call"):
        return
    is_doctest = report.location[2].startswith("[doctest]")
    _verdicts[test] = "doctest passed" if is_doctest and report.passed else report.outcome


def pytest_sessionfinish(session: Any, exitstatus: int) -> None:
    config = session.config
    is_cut_short = exitstatus == 0 and len(_seconds) < session.testscollected
    if is_cut_short or any(getattr(config.option, name, False) for name in _PARTIAL_RUNS):
        return
    here = config.invocation_params.dir

    def from_here(name: str, start: Any) -> str:
        path, separator, test = name.partition("::")
        return os.path.relpath(os.path.join(start, path), here).replace(os.sep, "/") + separator + test

    tests = [[from_here(test, config.rootpath), verdict, _seconds.get(test, 0)] for test, verdict in _verdicts.items()]
    write_report(tests, [from_here(name, here) for name in config.args])
