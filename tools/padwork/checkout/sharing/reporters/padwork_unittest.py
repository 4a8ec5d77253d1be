"""`python -m unittest`, which also writes each test's result to a file. It runs in the project's interpreter."""

from __future__ import annotations

import time
import unittest
from collections.abc import Iterator
from typing import Any

from padwork_reporting import write_report  # type: ignore[import-not-found]

_rows: dict[int, list[Any]] = {}
"""For each test object: the name by which a guard would ask for it, its verdict and its seconds."""
_loaded: list[Any] = []
"""Keeps those objects alive, so that no two have the same `id`."""


def _tests_in(suite: Any) -> Iterator[Any]:
    if isinstance(suite, unittest.TestSuite):
        for member in suite:
            yield from _tests_in(member)
    else:
        yield suite


def _name(test: Any, name: str) -> None:
    _loaded.append(test)
    _rows.setdefault(id(test), [name, "unknown", 0])


class _Loader(unittest.TestLoader):
    def loadTestsFromModule(self, module: Any, *args: Any, **options: Any) -> unittest.TestSuite:
        suite = super().loadTestsFromModule(module, *args, **options)
        for test in _tests_in(suite):
            if hasattr(module, "load_tests"):  # it may leave out some of a class's tests
                _name(test, module.__name__)
            else:
                _name(test, f"{module.__name__}.{type(test).__name__}.{test._testMethodName}")
        return suite

    def loadTestsFromName(self, name: str, module: Any = None) -> unittest.TestSuite:
        suite = super().loadTestsFromName(name, module)
        for test in _tests_in(suite):
            method = f".{test._testMethodName}"
            _name(test, name if name.endswith(method) else name + method)
        return suite


class _Result(unittest.TextTestResult):
    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        self._began = time.monotonic()

    def addSuccess(self, test: unittest.TestCase) -> None:
        super().addSuccess(test)
        if id(test) in _rows:
            _rows[id(test)][1:] = ["passed", time.monotonic() - self._began]

    def stopTestRun(self) -> None:
        super().stopTestRun()
        endings = {"skipped": self.skipped + self.expectedFailures, "failed": self.failures + self.errors}
        for verdict, entries in endings.items():
            for test, _ in entries:
                if id(test) in _rows:
                    _rows[id(test)][1] = verdict
        write_report(list(_rows.values()), [])


class _Runner(unittest.TextTestRunner):
    resultclass = _Result  # type: ignore[assignment]


if __name__ == "__main__":
    unittest.main(module=None, testLoader=_Loader(), testRunner=_Runner)
