"""What any agent's call comes to, and reading the JSON that agent CLIs print."""

import json
from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from padwork.workspace.errors import ErrorKind


class Ending(StrEnum):
    REPLIED = "replied"
    FAILED = "failed"
    LIMITED = "limited"
    """A rate limit. It passes, and is no fault of the task's."""
    UNUSABLE = "unusable"
    """Every call would end so until a person acts, as with a bad key or a spent quota. It is no fault of the task's."""


class Answer(NamedTuple):
    text: str = ""
    error: str = ""
    ending: Ending = Ending.REPLIED
    agent: str = ""
    model: str = ""
    tokens: tuple[int, int, int] = (0, 0, 0)
    """Input with the cached part, the cached part, and output."""
    usd: float | None = None
    error_kind: ErrorKind = ErrorKind.REFUSED
    """Why the agent is unusable, when it is."""


def events(stdout: str) -> Iterator[dict[str, Any]]:
    """Yield each line that is a JSON object. CLIs mix in warnings, and a long output has lost its beginning."""
    for line in stdout.split("\n"):
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(event, dict):
            yield event


def count_tokens(usage: object, *keys: str) -> int:
    """Add up these counts of a usage report, leaving out any that is missing."""
    if not isinstance(usage, dict):
        return 0
    return sum(usage[key] for key in keys if isinstance(usage.get(key), int))
