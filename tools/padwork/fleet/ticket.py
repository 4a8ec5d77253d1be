"""What a tick reads: tickets and their pull requests on GitHub, and their workers at Cursor."""

import uuid
from enum import StrEnum
from typing import NamedTuple


class Column(StrEnum):
    BACKLOG = "Backlog"
    READY = "Ready"
    IN_PROGRESS = "In Progress"
    DONE = "Done"


class Ticket(NamedTuple):
    """An issue, with its card on the board. One that was deleted has only a number."""

    repository_id: str
    number: int
    id: str = ""
    title: str = ""
    url: str = ""
    body: str = ""
    closed: str = ""
    """Empty while it is open; then COMPLETED, NOT_PLANNED or DUPLICATE."""
    card: str = ""
    column: str = ""
    blockers: tuple[int, ...] = ()
    """The open issues that it waits for."""
    ours: bool = False
    """Opened by the token's own account."""
    edited_by: str = ""
    """Its author, if no drag to Ready covers what they last wrote. Everyone else needs write access to edit it."""

    def worker_id(self, attempt: int) -> str:
        """The same in every tick, so Cursor itself refuses a second launch of one attempt."""
        return f"bc-{uuid.uuid5(uuid.NAMESPACE_URL, f'padwork:{self.repository_id}/{self.number}/{attempt}')}"

    def worker_url(self, attempt: int) -> str:
        return f"https://cursor.com/agents/{self.worker_id(attempt)}" if attempt else ""


class Comment(NamedTuple):
    id: str
    author: str
    """A login. A bot's ends in `[bot]`, which no person's can."""
    body: str
    url: str
    place: str
    review: bool = False
    """A review, or the first comment of a review thread."""
    ours: bool = False


class Pull(NamedTuple):
    id: str
    url: str
    state: str
    body: str
    branch: str
    base: str
    head: str
    behind: bool
    conflict: bool
    failed_checks: tuple[tuple[str, str], ...]
    """Each one's name, and what it said."""
    comments: tuple[Comment, ...]

    @property
    def open(self) -> bool:
        return self.state == "OPEN"


class Worker(NamedTuple):
    """A Cursor agent and its latest run."""

    id: str
    attempt: int
    archived: bool
    run: str
    status: str
    branch: str = ""
    runs: tuple[str, ...] = ()
    """The latest runs' ids, newest first."""
    results: tuple[str, ...] = ()
    """The final replies that no tick has dealt with, newest first."""

    @property
    def failed(self) -> bool:
        return self.status in ("ERROR", "EXPIRED")

    @property
    def busy(self) -> bool:
        """A status that we do not know counts as running."""
        return not self.failed and self.status not in ("FINISHED", "CANCELLED")
