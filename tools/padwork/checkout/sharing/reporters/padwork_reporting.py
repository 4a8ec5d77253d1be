"""What the reporters share. Importing it takes their traces out of the environment that the tests will see."""

from __future__ import annotations

import contextlib
import json
import os
from typing import Any

_REPORT = os.environ.pop("PADWORK_REPORT")


def forget(variable: str, entry: str, separator: str) -> None:
    """Take an entry out of an environment variable that holds a list."""
    rest = [other for other in os.environ.pop(variable, "").split(separator) if other != entry]
    if rest:
        os.environ[variable] = separator.join(rest)


def write_report(tests: list[list[Any]], searched: list[str]) -> None:
    """Write each test's id, verdict and seconds, and the targets in which the runner looked for tests."""
    with contextlib.suppress(OSError), open(_REPORT, "w", encoding="utf-8") as file:
        json.dump({"tests": tests, "searched": searched}, file)


forget("PYTHONPATH", os.environ.pop("PADWORK_REPORTERS"), os.pathsep)
