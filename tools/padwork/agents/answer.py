"""What any agent's call comes to, and reading the JSON that agent CLIs print."""

import json
import re
from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple


class Ending(StrEnum):
    REPLIED = "replied"
    FAILED = "failed"
    LIMITED = "limited"
    """A rate limit: no fault of the task's."""
    UNUSABLE = "unusable"
    """Not installed or not logged in: every call would end so."""


class Answer(NamedTuple):
    text: str = ""
    error: str = ""
    ending: Ending = Ending.REPLIED
    agent: str = ""
    model: str = ""
    tokens: tuple[int, int, int] = (0, 0, 0)
    """Input with the cached part, the cached part, and output."""
    usd: float | None = None


_LIMITED = re.compile(r"\b(?:429|529)\b|rate.?limit|too many requests|overloaded|(?:usage|your) limit", re.IGNORECASE)
_UNUSABLE = re.compile(
    r"\b401\b|unauthori[sz]ed|authentication|not logged in|/login|invalid.{0,12}key|credit balance|insufficient_quota"
    r"|unknown option|unexpected argument|missing environment variable|_KEY is not set",
    re.IGNORECASE,
)


def failure(error: str) -> Ending:
    return Ending.UNUSABLE if _UNUSABLE.search(error) else Ending.LIMITED if _LIMITED.search(error) else Ending.FAILED


def events(stdout: str) -> Iterator[dict[str, Any]]:
    """Each line that is a JSON object. CLIs mix in warnings, and a long output has lost its beginning."""
    for line in stdout.split("\n"):
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(event, dict):
            yield event


def count(usage: object, *keys: str) -> int:
    values = [usage.get(key) for key in keys] if isinstance(usage, dict) else []
    return sum(value for value in values if isinstance(value, int))
