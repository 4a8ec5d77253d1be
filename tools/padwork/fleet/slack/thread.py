"""What a ticket remembers of its Slack thread: a hidden first line in the issue's body.

It is apart from the fleet's block, whose presence says that the ticket has been approved for a worker.
"""

import re
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from padwork.fleet.block import Stored
from padwork.fleet.ticket import Ticket

TAG = "padwork_slack"
_LINE = re.compile(rf"\A(?:<!-- {TAG} (.*) -->\s*)+")

Name = Annotated[str, Field(pattern=r"^\w*$")]
Timestamp = Annotated[str, Field(pattern=r"^[0-9]+(\.[0-9]+)?$")]


class SlackThread(Stored):
    channel: Name
    ts: Timestamp
    """The request's timestamp, which is also its id."""
    bot: Name
    asker: Name
    words: Name
    """The key of the request's text as it was filed, to tell when it has been edited."""
    state: Literal["following", "ended", "deleted"] = "following"
    """A search for the word `following` finds the threads that a tick must look at."""
    done: tuple[Name, ...] = ()
    """The keys of what the thread has been told, and of the replies that have been dealt with."""
    replies_after: Timestamp = "0"
    """Moves on only when the replies near a page's worth, and then leaves the latest half page to see edits."""


def thread_of(ticket: Ticket) -> SlackThread | None:
    """Return the ticket's thread. Only an issue that the fleet's account opened can have one."""
    found = _LINE.match(ticket.body)
    if not found or not ticket.ours:
        return None
    try:
        return SlackThread.model_validate_json(found[1])
    except ValidationError:
        return None


def with_thread(body: str, thread: SlackThread) -> str:
    return f"<!-- {TAG} {thread.model_dump_json()} -->\n{without_thread(body)}"


def without_thread(body: str) -> str:
    return _LINE.sub("", body)
