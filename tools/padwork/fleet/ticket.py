"""What a tick reads: tickets and their pull requests on GitHub, and their workers at Cursor."""

import re
import uuid
from enum import StrEnum
from typing import NamedTuple

from padwork.scratchpad.outline import TASK_ID
from padwork.workspace.errors import ErrorKind, PadError

COMPLETED = "COMPLETED"


class Column(StrEnum):
    BACKLOG = "Backlog"
    READY = "Ready"
    IN_PROGRESS = "In Progress"
    DONE = "Done"


class Blocker(NamedTuple):
    """An issue that a ticket is marked as blocked by. `closed` is as for a ticket."""

    id: str
    number: int
    closed: str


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
    closed_at: str = ""
    card: str = ""
    column: str = ""
    blockers: tuple[Blocker, ...] = ()
    author: str = ""
    ours: bool = False
    """Opened by the token's own account."""
    edited_by: str = ""
    """Its author, if no drag to Ready covers what they last wrote. Everyone else needs write access to edit it."""
    author_wrote_last: bool = False
    """The body's latest revision is by its author, a person other than the token's account."""
    unreadable: str = ""
    """Why GitHub's reply could not be read. The other fields are then unknown, and the number may be 0."""

    @property
    def unmet_blockers(self) -> list[Blocker]:
        """The issues that it still waits for. One that was closed without being done never unblocks it."""
        return [blocker for blocker in self.blockers if blocker.closed != COMPLETED]

    @property
    def task_id(self) -> str:
        """The scratchpad task that it was pushed from, whose heading opens its body, or nothing."""
        heading = re.match(rf"#+ [*_]*({TASK_ID})", self.body)
        return heading[1].upper() if heading else ""

    def require_readable(self) -> None:
        if self.unreadable:
            fix = "look at it on GitHub. The other tickets are served, and each tick tries this one again."
            raise PadError(self.unreadable, fix, ErrorKind.SERVICE)

    def worker_id(self, attempt: int) -> str:
        """The same in every tick, so Cursor itself refuses a second launch of one attempt."""
        return f"bc-{uuid.uuid5(uuid.NAMESPACE_URL, f'padwork:{self.repository_id}/{self.number}/{attempt}')}"

    def worker_url(self, attempt: int) -> str:
        return f"https://cursor.com/agents/{self.worker_id(attempt)}" if attempt else ""


def closed_as(reason: str) -> str:
    """Return "closed as not planned" for NOT_PLANNED, and so on."""
    return f"closed as {reason.lower().replace('_', ' ')}"


class Comment(NamedTuple):
    id: str
    author: str
    """A login. A bot's ends in `[bot]`, which no person's can."""
    body: str
    url: str
    place: str
    created_at: str
    is_review: bool = False
    """A review, or the first comment of a review thread."""
    ours: bool = False
    """Written by the token's own account."""

    @property
    def by_a_bot(self) -> bool:
        return self.author.endswith("[bot]")


class CiState(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    CANCELLED = "cancelled"
    RUNNING = "running"


class CiJob(NamedTuple):
    name: str
    state: CiState
    details: str


class Pull(NamedTuple):
    id: str
    url: str
    state: str
    body: str
    base: str
    head: str
    is_draft: bool
    is_behind: bool
    mergeable: str
    """MERGEABLE, CONFLICTING, or UNKNOWN while GitHub works it out."""
    jobs: tuple[CiJob, ...]
    comments: tuple[Comment, ...]

    @property
    def is_open(self) -> bool:
        return self.state == "OPEN"

    @property
    def has_conflict(self) -> bool:
        return self.mergeable == "CONFLICTING"

    def jobs_that(self, state: CiState) -> list[CiJob]:
        return [job for job in self.jobs if job.state is state]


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
