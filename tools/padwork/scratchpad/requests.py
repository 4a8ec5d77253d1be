"""A request's line in the scratchpad. The user's words themselves are in a file of their own."""

import re
from enum import StrEnum
from typing import NamedTuple

from padwork.scratchpad.text import code_span, escape_title, unescape
from padwork.workspace.text import non_empty, one_line

REQUESTS_FOLDER = ".padwork/requests"
_GOAL_LABEL = "The goal:"


class RequestStage(StrEnum):
    """How far the work on a request has come. Only `undo` and `drop` move it against this order."""

    UNPLANNED = "unplanned"
    """It came after the open tasks were planned, and the Planner has not taken it up. Other requests begin as new."""
    NEW = "new"
    STARTED = "started"
    """A task has been started since the request was made."""
    ACCEPTED = "accepted"
    """A task has been accepted since then."""
    CLOSED = "closed"
    """It was finished before a later request came, or it was withdrawn. Briefs only name its file."""


class Request(NamedTuple):
    path: str
    """The file that holds the user's words, from the project's root. A line that stands for a new goal has none."""
    first_words: str
    stage: RequestStage = RequestStage.NEW
    audited: bool = False


_LINE = (
    rf"(?i)(?:`(?P<path>{re.escape(REQUESTS_FOLDER)}/[\w.-]+)`|{_GOAL_LABEL})(?P<first_words>.*?)"
    rf"(?: · (?P<stage>{'|'.join(RequestStage)}))?(?P<audited> · audited)?"
)


def read_request(markdown: str) -> Request | None:
    """Return None for a list item that is only a remark."""
    found = re.fullmatch(_LINE, one_line(markdown))
    if not found:
        return None
    stage = RequestStage((found["stage"] or RequestStage.NEW).lower())
    return Request(found["path"] or "", unescape(found["first_words"].strip()), stage, bool(found["audited"]))


def write_request(request: Request) -> str:
    label = code_span(request.path) if request.path else _GOAL_LABEL
    details = non_empty(request.stage, request.audited and "audited")
    return " · ".join([f"- {label} {escape_title(request.first_words)}", *details])
