"""The link between a scratchpad task and its ticket, which is the task's `Ticket:` field."""

import re

from padwork.fleet.github import GitHub
from padwork.fleet.ticket import COMPLETED, Ticket, closed_as
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.task import Task
from padwork.workspace.errors import ErrorKind, PadError


def ticket_of(github: GitHub, task: Task) -> Ticket:
    number = issue_number(task.ticket)
    ticket = github.ticket(number) if number else None
    is_a_url = "/" in task.ticket
    if not ticket or not ticket.id or (is_a_url and task.ticket.lower() != ticket.url.lower()):
        cause = f"{task.id}'s ticket, {task.ticket}, is no issue of this repository."
        raise PadError(cause, "correct its `Ticket:` line.", ErrorKind.NOT_FOUND)
    return ticket


def issue_number(link: str) -> int:
    """Return the number in an issue's URL, in "#12" or in "12", or else 0."""
    found = re.fullmatch(r"(?:#|\S+/issues/)?(\d{1,9})", link)
    return int(found[1]) if found else 0


def closing_note(ticket: Ticket) -> str:
    """Return the line of feedback in which `pull` records this closing of the ticket."""
    return f"{ticket.url} was {closed_as(ticket.closed)} at {ticket.closed_at}"


def has_seen_it_close(plan: Plan, task: Task, ticket: Ticket) -> bool:
    """Tell whether the plan already knows of this closing. If the task is to do again, the Planner has overruled it."""
    if ticket.closed != COMPLETED:
        return bool(plan.feedback(task.id, "dropped"))
    as_release_01_wrote_it = f"{ticket.url} was {closed_as(ticket.closed)}"
    return any(entry.text in (closing_note(ticket), as_release_01_wrote_it) for entry in plan.feedback(task.id))
