"""The JSON block at the end of an issue: all that the fleet remembers of its workers.

An issue's author can edit it, so it is validated, and never decides which agent, branch or pull request is touched.
"""

import json
import re
from enum import StrEnum
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from padwork.fleet.ticket import Ticket
from padwork.workspace.errors import ErrorKind, PadError

MAX_BODY = 65_536
MAX_HISTORY = 40
_OPENING = "<details><summary>Padwork fleet</summary>"
_BLOCK = re.compile(rf"{_OPENING}(?!.*{_OPENING})\s*```json(.*?)\n```\s*</details>", re.DOTALL)

Word = Annotated[str, Field(max_length=499, pattern=r"^[^\s\p{C}]*$")]
Count = Annotated[int, Field(ge=0, lt=1_000_000)]


class Stored(BaseModel):
    """A value that is kept as JSON in an issue's body."""

    model_config = ConfigDict(frozen=True, strict=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Phase(StrEnum):
    STARTING = "starting"
    WORKING = "working"
    IDLE = "idle"
    ASKED = "asked"
    PULL_CLOSED = "pull_closed"
    HALTED = "halted"


class RunNote(Stored):
    """Why a run was started, and in a few words what it was told. Cursor does not give a prompt back."""

    attempt: Count
    why: str
    told: tuple[str, ...] = ()
    run: Word = ""


class FleetBlock(Stored):
    worker_id: Word = ""
    worker_url: Word = ""
    pr_url: Word = ""
    pr_id: Word = ""
    branch: Word = ""
    followup_state: Phase = Phase.STARTING
    nudge_count: Count = 0
    catch_up_count: Count = 0
    """Follow-ups that only asked the worker to merge the base branch."""
    refused_update: Word = ""
    """The head commit that GitHub would not bring up to date itself."""
    approvals: Count = 0
    """How often a drag to Ready has approved what the issue's author last wrote."""
    attempt: Count = 0
    run: Word = ""
    """The latest run that has been counted."""
    read: Word = ""
    """The latest run whose result has been dealt with."""
    sent: tuple[Word, ...] = ()
    history: tuple[RunNote, ...] = ()

    def of_attempt(self, ticket: Ticket, attempt: int) -> Self:
        """Return the block of a worker that has been told nothing yet."""
        return self.but(
            worker_id=ticket.worker_id(attempt),
            worker_url=ticket.worker_url(attempt),
            attempt=attempt,
            run="",
            read="",
            sent=(),
            followup_state=Phase.WORKING,
        )

    def with_run(self, run: str, note: RunNote) -> Self:
        history = (*self.history, note.but(run=run))
        return self.but(run=run, history=history[-MAX_HISTORY:])


def has_block(ticket: Ticket) -> bool:
    return bool(_BLOCK.search(ticket.body))


def read_block(ticket: Ticket) -> FleetBlock:
    """Return the ticket's block, or an empty one if it has none. Raise a `PadError` if it is damaged."""
    found = _BLOCK.search(ticket.body)
    if not found:
        return FleetBlock()
    try:
        block = FleetBlock.model_validate_json(found[1])
    except ValidationError as error:
        place = error.errors()[0]["loc"]
        raise _damaged(ticket, f"`{place[0]}` is not valid" if place else "it is not a JSON object") from None
    expected_worker = ticket.worker_id(block.attempt) if block.attempt else ""
    if block.worker_id != expected_worker:
        raise _damaged(ticket, "its worker is not this issue's")
    return block


def _damaged(ticket: Ticket, fault: str) -> PadError:
    fix = f"undo the edit on GitHub, or run `pad fleet reset {ticket.number}`."
    return PadError(f"The fleet's block in the issue is damaged: {fault}.", fix, ErrorKind.BAD_INPUT)


def salvage_block(ticket: Ticket) -> FleetBlock:
    """As `read_block`, for what must go ahead anyway: a damaged block counts as an empty one."""
    try:
        return read_block(ticket)
    except PadError:
        return FleetBlock()


def with_block(body: str, block: FleetBlock) -> str:
    """Return `body` with this block in place of its own, or after it. Every other byte stays.

    Where the body has too little room, the oldest history is left out.
    """
    found = _BLOCK.search(body)
    if found:
        before = body[: found.start()]
        after = body[found.end() :]
    else:
        before = f"{body}\n\n"
        after = ""
    for start in range(len(block.history) + 1):
        result = before + _as_markdown(block.but(history=block.history[start:])) + after
        if len(result) <= MAX_BODY:
            return result
    cause = "The issue's body leaves no room for the fleet's block."
    raise PadError(cause, "shorten it on GitHub.", ErrorKind.TOO_LARGE)


def _as_markdown(block: FleetBlock) -> str:
    lines = [f'  "{name}": {json.dumps(value)}' for name, value in block.model_dump().items()]
    fields = ",\n".join(lines).replace("<", r"\u003c")  # the history quotes comments, which may quote a block
    return f"{_OPENING}\n\n```json\n{{\n{fields}\n}}\n```\n</details>"


def without_block(body: str) -> str:
    return _BLOCK.sub("", body).strip()


def defused(text: str) -> str:
    """Return text for an issue that reads the same on GitHub, and cannot pass for a block."""
    return text.replace(_OPENING, _OPENING.replace("<summary>", " <summary>"))
