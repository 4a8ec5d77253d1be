"""The one door for new tickets, whoever brings them."""

import re
from collections.abc import Container

from padwork.fleet.block import defused
from padwork.fleet.github import GitHub
from padwork.fleet.slack.thread import SlackThread, with_thread, without_thread
from padwork.fleet.ticket import COMPLETED, Column, Ticket
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.secrets import redact
from padwork.workspace.text import one_line

MAX_TITLE = 256
MAX_TEXT = 60_000  # leaves room for the block
_FILLER = {"a", "an", "the", "please"}


def file_ticket(
    github: GitHub,
    title: str,
    body: str,
    *,
    unlike: Container[int] = (),
    force: bool = False,
    thread: SlackThread | None = None,
) -> tuple[Ticket, bool]:
    """Return a Backlog ticket, and whether it is new. An open or declined issue with the same title stands in for it.

    `unlike` holds the issues known to be something else. With `force`, every issue is.
    """
    title = one_line(redact(title))
    body = without_thread(defused(redact(body)))
    if not re.search(r"\w", title) or len(title) > MAX_TITLE or len(body) > MAX_TEXT:
        cause = f"A ticket needs a title of 1 to {MAX_TITLE} characters, and a body of at most {MAX_TEXT:,}."
        raise PadError(cause, "reword it.", ErrorKind.BAD_INPUT)
    github.require_columns()
    duplicate = None if force else _find_duplicate(github, title, unlike)
    if duplicate:
        return placed(github, duplicate), False
    if thread:
        body = with_thread(body, thread)
    return placed(github, github.create(title, body)), True


def placed(github: GitHub, ticket: Ticket) -> Ticket:
    """Put an issue that we opened in Backlog, if it is in no column. An earlier call may have ended before that."""
    if ticket.ours and not ticket.column and not ticket.closed:
        return github.move(ticket, Column.BACKLOG)
    return ticket


def _find_duplicate(github: GitHub, title: str, unlike: Container[int]) -> Ticket | None:
    candidates = [other for other in github.titles(_words(title)) if other.number not in unlike]
    duplicates = [other for other in candidates if _gist(other.title) == _gist(title) and other.closed != COMPLETED]
    if not duplicates:
        return None
    oldest_open = min(duplicates, key=lambda other: (bool(other.closed), other.number))
    return github.ticket(oldest_open.number)


def _gist(title: str) -> list[str]:
    """Less case, punctuation, articles and plurals. No looser: a wrong match loses work, a missed one costs a click."""
    return [word.removesuffix("s") if len(word) > 3 else word for word in _words(title)]


def _words(title: str) -> list[str]:
    return [word for word in re.findall(r"[\w+#]+", title.casefold()) if word not in _FILLER]
