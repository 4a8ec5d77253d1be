"""A task in its ticket's words: the issue's body, and comments for what the Planner says afterwards."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from padwork.fleet.block import defused
from padwork.fleet.feedback import quoted
from padwork.fleet.intake import MAX_TEXT
from padwork.fleet.marks import key_of, relayed_body, relayed_keys
from padwork.fleet.ticket import Comment, Ticket
from padwork.protocol.guards import guard_lines, guards_for
from padwork.protocol.lessons import bearing_on
from padwork.protocol.requests import assumption_lines, requests_text
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Reading
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import escape, unescape
from padwork.workspace.journal import EventKind
from padwork.workspace.secrets import redact
from padwork.workspace.text import clip, non_empty, one_line

_END_OF_TASK = "<!-- The task ends here. `pad fleet push` rewrites what is above when the task is amended. -->"
_SAID = "### The Planner said"
_MOST_LISTED = 20
_ROOM_FOR_ASSUMPTIONS = 12_000
_OPENINGS: dict[EventKind, str] = {
    "answer": "The Planner answers:",
    "rejected": "The Planner rejected the work:",
    "amended": "The Planner amended the task:",
    "undone": "The work was taken out again:",
    "dropped": "The Planner dropped the task:",
}


class Remark(NamedTuple):
    """Something that the Planner said about a task, and that its ticket should hear."""

    kind: EventKind
    text: str
    earlier: int
    """How often the same words were said before."""

    @property
    def key(self) -> str:
        return key_of(one_line(self.text), str(self.earlier))


def remarks(plan: Reading, task: Task) -> list[Remark]:
    """Return them oldest first, less what `pull` itself noted about the ticket."""
    said: Counter[str] = Counter()
    found = []
    for entry in plan.feedback(task.id, *_OPENINGS):
        if not (task.ticket and entry.text.startswith(f"{task.ticket} was closed")):
            found.append(Remark(entry.kind, entry.text, said[entry.text]))
            said[entry.text] += 1
    return found


def unsent_remarks(plan: Reading, task: Task, ticket: Ticket, trusted_comments: Iterable[Comment]) -> list[Remark]:
    """Return the remarks that are neither in a comment nor, from before the ticket was filed, in its body."""
    sent = relayed_keys(trusted_comments)
    listed = unescape(ticket.body.replace("\r\n", "\n").partition(_SAID)[2])

    def is_in_the_body(remark: Remark) -> bool:
        return len(re.findall(rf"^- {re.escape(remark.text)}$", listed, re.MULTILINE)) > remark.earlier

    return [remark for remark in remarks(plan, task) if remark.key not in sent and not is_in_the_body(remark)]


def remark_comment(plan: Reading, task: Task, remark: Remark) -> str:
    parts = [_OPENINGS[remark.kind], quoted(clip(remark.text, 20_000))]
    if remark.kind == "amended":
        parts += ["The task is now:", quoted(clip(plan.source(task.id), 40_000))]
    return relayed_body(remark.key, "\n\n".join(parts))


def ticket_body(store: Store, plan: Plan, task: Task) -> str:
    """Return all that a worker needs. The user's requests are whole if they fit, and are otherwise named as files."""
    source = plan.source(task.id)
    assumptions = assumption_lines(plan)
    if len("".join(assumptions)) > _ROOM_FOR_ASSUMPTIONS:
        assumptions = bearing_on(source, list(plan.assumptions.values()))[:_MOST_LISTED]
    sections = {
        "### Goal": non_empty(clip(plan.prose(Part.GOAL), 10_000)),
        _SAID: [f"- {escape(remark.text)}" for remark in remarks(plan, task)],
        "### These must keep passing": guard_lines(guards_for(store, plan, [task])),
        "### Lessons": bearing_on(source, plan.lessons)[:_MOST_LISTED],
        "### Assumed, where the request leaves room": [quoted("\n".join(assumptions))] if assumptions else [],
    }
    parts = ["\n".join([heading, *lines]) for heading, lines in sections.items() if lines]
    body = "\n\n".join([source, _END_OF_TASK, *parts])
    requests = requests_text(store.project, plan, limit=MAX_TEXT - len(body) - 3000)
    if not requests:
        return body
    scope = "This ticket is one part of it. The request outranks the assumptions."
    return f"{body}\n\n### What the user asked for\n{scope}\n\n{quoted(requests)}"


def with_task(body: str, plan: Reading, task: Task) -> str:
    """Return a ticket's body with the task as it now stands. A body that `push` did not write stays as it is."""
    _, end, rest = body.partition(_END_OF_TASK)
    if not end:
        return body
    return f"{defused(redact(plan.source(task.id)))}\n\n{end}{rest}"
