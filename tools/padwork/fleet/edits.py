"""Changing an issue's body without losing what someone else wrote in it at the same moment.

GitHub has no conditional write. But the reply to a write lists the body's latest revisions, newest first.
"""

from collections.abc import Callable

from padwork.fleet.conversations import Conversations
from padwork.fleet.github import GitHub
from padwork.fleet.service import TRIES, Json
from padwork.fleet.ticket import Ticket
from padwork.workspace.errors import ErrorKind, PadError


def edit_body(github: GitHub, ticket: Ticket, change: Callable[[str], str], **fields: object) -> Ticket:
    """Apply `change` to a ticket that has just been read, and return the ticket as that leaves it.

    An edit that the write replaced is put back, with the change applied to it. Raise if that edit needs approval.
    """
    replaced = ticket.body
    body = change(ticket.body)
    for tries in range(TRIES):
        overwritten = None
        if body != replaced:
            reply = github.change("EditIssue", id=ticket.id, body=body, **fields)
            overwritten = _overwritten(reply["issue"], body, replaced)
        if overwritten is None:
            if tries:
                Conversations(github).require_approved(github.ticket(ticket.number))
            return ticket._replace(body=body)
        replaced = body
        body = change(overwritten)
    cause = "The issue kept being edited while it was saved, and the last of those edits was replaced."
    raise PadError(cause, "copy it back from the issue's history, under `edited` on GitHub.", ErrorKind.BUSY)


def _overwritten(issue: Json, written: str, expected: str) -> str | None:
    """Return the body that the write replaced, if the history shows that it came after the one expected."""
    revisions = (issue["userContentEdits"] or {}).get("nodes") or []
    bodies = [revision["diff"] for revision in revisions if revision]  # despite its name, `diff` is the whole body
    if bodies[:1] != [written] or expected not in bodies[2:] or bodies[1] == expected:
        return None
    overwritten: str | None = bodies[1]
    return overwritten
