"""The JSON block at the end of an issue: the fleet's whole memory.

An issue's author can edit it, so it is validated, and never decides which agent, branch or pull request is touched.
"""

import json
import re
from enum import StrEnum
from typing import Any, NamedTuple

from padwork.fleet.ticket import Ticket
from padwork.workspace.errors import PadError

MAX_BODY = 65_536
_OPENING = "<details><summary>Padwork fleet</summary>"
_BLOCK = re.compile(rf"{_OPENING}(?!.*{_OPENING})\s*```json(.*?)\n```\s*</details>", re.DOTALL)


class State(StrEnum):
    STARTING = "starting"
    WORKING = "working"
    IDLE = "idle"
    ASKED = "asked"
    PULL_CLOSED = "pull_closed"
    HALTED = "halted"


class Block(NamedTuple):
    worker_id: str = ""
    worker_url: str = ""
    pr_url: str = ""
    pr_id: str = ""
    branch: str = ""
    followup_state: State = State.STARTING
    nudge_count: int = 0
    attempt: int = 0
    run: str = ""
    """The latest run that has been counted."""
    read: str = ""
    """The latest run whose result has been dealt with."""
    sent: tuple[str, ...] = ()

    def of_attempt(self, ticket: Ticket, attempt: int) -> "Block":
        """The block of a worker that has been told nothing yet."""
        worker = self._replace(worker_id=ticket.worker_id(attempt), worker_url=ticket.worker_url(attempt))
        return worker._replace(attempt=attempt, run="", read="", sent=(), followup_state=State.WORKING)


def has_block(ticket: Ticket) -> bool:
    return bool(_BLOCK.search(ticket.body))


def read_block(ticket: Ticket) -> Block:
    """The ticket's block, an empty one if it has none, or a `PadError` that names what is wrong with it."""
    found = _BLOCK.search(ticket.body)
    try:
        block = _validated(json.loads(found[1])) if found else Block()
        if block.worker_id != (ticket.worker_id(block.attempt) if block.attempt else ""):
            raise ValueError("its worker is not this issue's")
    except (ValueError, RecursionError) as error:
        fix = f"undo the edit on GitHub, or run `pad fleet reset {ticket.number}`."
        raise PadError(f"The fleet's block in the issue is damaged: {error}.", fix) from None
    return block


def salvage_block(ticket: Ticket) -> Block:
    """For what must go ahead even when the block is damaged."""
    try:
        return read_block(ticket)
    except PadError:
        return Block()


def _validated(data: object) -> Block:
    if not isinstance(data, dict):
        raise ValueError("it is not a JSON object")
    values: dict[str, Any] = {name: data.get(name, default) for name, default in Block()._asdict().items()}
    for name, value in values.items():
        if name in ("nudge_count", "attempt"):
            valid = type(value) is int and 0 <= value < 1_000_000
        elif name == "sent":
            valid = isinstance(value, list | tuple) and all(map(_is_word, value))
        else:
            valid = value in list(State) if name == "followup_state" else _is_word(value)
        if not valid:
            raise ValueError(f"`{name}` is not valid")
    return Block(**values)._replace(followup_state=State(values["followup_state"]), sent=tuple(values["sent"]))


def _is_word(value: object) -> bool:
    return isinstance(value, str) and value.isprintable() and " " not in value and len(value) < 500


def with_block(body: str, block: Block) -> str:
    """`body` with this block in place of its own, or after it. Every other byte stays."""
    fields = ",\n".join(f'  "{name}": {json.dumps(value)}' for name, value in block._asdict().items())
    text = f"{_OPENING}\n\n```json\n{{\n{fields}\n}}\n```\n</details>"
    found = _BLOCK.search(body)
    result = body[: found.start()] + text + body[found.end() :] if found else f"{body}\n\n{text}"
    if len(result) > MAX_BODY:
        raise PadError("The issue's body leaves no room for the fleet's block.", "shorten it on GitHub.")
    return result


def without_block(body: str) -> str:
    return _BLOCK.sub("", body).strip()


def defused(text: str) -> str:
    """Text for a new issue, which reads the same on GitHub and cannot pass for a block."""
    return text.replace(_OPENING, _OPENING.replace("<summary>", " <summary>"))
