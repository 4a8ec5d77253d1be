"""The one door for new tickets, whoever brings them."""

import re
from collections.abc import Container

from padwork.fleet.block import defused
from padwork.fleet.github import GitHub
from padwork.fleet.ticket import Column, Ticket
from padwork.workspace.errors import PadError
from padwork.workspace.secrets import redact

MAX_TITLE = 256
MAX_TEXT = 60_000  # leaves room for the block
_FILLER = {"a", "an", "the", "please"}


def file_ticket(github: GitHub, title: str, body: str, *, unlike: Container[int] | None = ()) -> tuple[Ticket, bool]:
    """A Backlog ticket, and whether it is new. An open or declined issue with the same title stands in for it.

    `unlike` holds the issues known to be something else; None stands for all.
    """
    title, body = " ".join(redact(title).split()), redact(body)
    if not re.search(r"\w", title) or len(title) > MAX_TITLE or len(body) > MAX_TEXT:
        cause = f"A ticket needs a title of 1 to {MAX_TITLE} characters, and a body of at most {MAX_TEXT:,}."
        raise PadError(cause, "reword it.")
    github.require_columns()
    twins = [] if unlike is None else [other for other in github.titles(_words(title)) if other.number not in unlike]
    twins = [other for other in twins if _gist(other.title) == _gist(title) and other.closed != "COMPLETED"]
    if not twins:
        return github.move(github.create(title, defused(body)), Column.BACKLOG), True
    ticket = github.ticket(min(twins, key=lambda twin: (bool(twin.closed), twin.number)).number)
    if ticket.ours and not ticket.column and not ticket.closed:
        ticket = github.move(ticket, Column.BACKLOG)  # an earlier call may have ended before this step
    return ticket, False


def _gist(title: str) -> list[str]:
    """Less case, punctuation, articles and plurals. No looser: a wrong match loses work, a missed one costs a click."""
    return [word.removesuffix("s") if len(word) > 3 else word for word in _words(title)]


def _words(title: str) -> list[str]:
    return [word for word in re.findall(r"[\w+#]+", title.casefold()) if word not in _FILLER]
