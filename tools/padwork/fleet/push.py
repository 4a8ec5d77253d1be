"""`pad fleet push`: tasks become tickets, and what the Planner has said since reaches the tickets that exist.

Each step can be seen on GitHub or in the plan once it is taken, so a push that was cut short is finished by the next.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from graphlib import TopologicalSorter

from padwork.fleet.act import read_again
from padwork.fleet.block import has_block
from padwork.fleet.connect import open_board
from padwork.fleet.conversations import Conversations
from padwork.fleet.edits import edit_body
from padwork.fleet.github import GitHub
from padwork.fleet.intake import MAX_TITLE, file_ticket
from padwork.fleet.links import has_seen_it_close, issue_number, ticket_of
from padwork.fleet.marks import key_of, relayed_body, relayed_keys
from padwork.fleet.pull import TicketStanding, follow_ticket, standing_of
from padwork.fleet.service import Unavailable
from padwork.fleet.task_text import remark_comment, remarks, ticket_body, unsent_remarks, with_task
from padwork.fleet.ticket import COMPLETED, Column, Ticket, closed_as
from padwork.protocol import rules
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Reading
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.reply import Reply
from padwork.workspace.secrets import redact
from padwork.workspace.text import clip, one_line

_NAMES = {
    "answer": "your answer",
    "rejected": "your reason",
    "amended": "the amendment",
    "undone": "word of the undo",
    "dropped": "your reason",
}


def push(store: Store, ids: Sequence[str], ready: bool) -> Reply:
    plan = store.edit(lambda plan: plan)  # numbers new tasks, and refuses a broken plan before any issue is made
    tasks = _chosen(plan, ids)
    lines = []
    pushed = {}
    updated = []
    skipped = []
    with open_board(store.project) as github:
        pusher = _Pusher(store, plan, github, ready)
        for source, task in tasks:
            try:
                if not task.ticket:
                    pushed[task.id], line = pusher.file(task)
                    lines.append(line)
                elif changes := list(pusher.update(source, task)):
                    updated.append(task.id)
                    lines.append(f"{task.id}: {task.ticket} {', '.join(changes)}.")
            except Unavailable:
                raise
            except PadError as error:
                skipped.append(task.id)
                lines.append(f"{task.id} was not pushed: {error}")
    if pushed or updated:
        next_step = "Next: commit and push the plan, so that CI can check the pull requests against it."
        if pushed and not ready:
            next_step += " Then drag the new tickets to Ready."
        lines.append(next_step)
    elif not skipped:
        lines.append("Nothing to push: no todo task lacks a ticket, and the tickets have heard all that was said.")
    return Reply("\n".join(lines), {"pushed": pushed, "updated": updated, "skipped": skipped}, not skipped)


def _chosen(plan: Plan, ids: Sequence[str]) -> list[tuple[Reading, Task]]:
    """Return the tasks to push, each after those that it needs, and each with the plan or the archive that holds it."""
    named = [plan.task(task_id) for task_id in ids]
    for task in named:
        if not task.ticket:
            rules.in_state(plan, task.id, State.TODO)
    candidates = named or list(plan.tasks.values())
    chosen: list[tuple[Reading, Task]] = [(plan, task) for task in _in_order_to_push(plan, candidates)]
    if named:
        return chosen
    for task in plan.archived.tasks.values():
        if task.ticket and task.state is State.DROPPED and task.id not in plan.tasks:
            chosen.append((plan.archived, task))
    return chosen


def _in_order_to_push(plan: Plan, tasks: list[Task]) -> list[Task]:
    """Return those that have something to push, each after those that it needs."""
    needs = {}
    for task in tasks:
        if _has_something_to_push(plan, task):
            needs[task.id] = [need.id for need in _needs(plan, task)]
    return [plan.tasks[task_id] for task_id in TopologicalSorter(needs).static_order() if task_id in needs]


def _has_something_to_push(plan: Plan, task: Task) -> bool:
    if not task.ticket:
        return task.state is State.TODO
    return task.state is not State.DONE and bool(remarks(plan, task))


def _needs(plan: Plan, task: Task) -> list[Task]:
    """Return what a worker must wait for. That includes work in review, which may be only on this machine."""
    if task.state is State.DROPPED:
        return []
    ids = dict.fromkeys([*task.needs, *rules.waiting_for(plan, task)])
    return [need for need in map(plan.find, ids) if need and need.state is not State.DONE]


class _Pusher:
    def __init__(self, store: Store, plan: Plan, github: GitHub, ready: bool) -> None:
        self.store = store
        self.plan = plan
        self.github = github
        self.conversations = Conversations(github)
        self.ready = ready
        self.links = {task.id: task.ticket for task in plan.tasks.values() if task.ticket}

    def file(self, task: Task) -> tuple[str, str]:
        """Give the task a ticket. Return its URL, and a line for the user."""
        blockers = self._blockers(task)
        body = ticket_body(self.store, self.plan, task)
        ticket, is_new = file_ticket(self.github, _title(task), body, unlike=self._linked_numbers())
        self._block(ticket, blockers)
        if ticket.task_id != task.id:
            self._add_task_to(ticket, task, body)
        # Only what a push wrote goes to Ready unread: an issue that merely has the title may be anyone's.
        if self.ready and ticket.ours and ticket.column == Column.BACKLOG and ticket.task_id == task.id:
            ticket = self.github.move(ticket, Column.READY)
        self._record(task, ticket)
        self.links[task.id] = ticket.url
        where = f"in {ticket.column}" if is_new else "which had its title"
        return ticket.url, f"{task.id} is {ticket.url}, {where}"

    def _add_task_to(self, ticket: Ticket, task: Task, body: str) -> None:
        """Give the task in a comment to an issue that only had its title."""
        key = key_of("task", task.id)
        if key not in relayed_keys(self.conversations.trusted_comments(ticket)):
            self.github.comment(ticket, relayed_body(key, body))

    def update(self, source: Reading, task: Task) -> Iterator[str]:
        """Bring the ticket into line with the task, and yield what was done."""
        ticket = ticket_of(self.github, task)
        unsent = unsent_remarks(source, task, ticket, self.conversations.trusted_comments(ticket))
        kinds = {remark.kind for remark in unsent}
        if "amended" in kinds and task.state is not State.DROPPED:
            ticket = self._amend(task, ticket)
        if "dropped" in kinds and task.state is State.DROPPED and not ticket.closed:
            self.github.change("Close", issueId=ticket.id, stateReason="NOT_PLANNED")
            yield "is closed as not planned"
        for remark in unsent:
            self.github.comment(ticket, remark_comment(source, task, remark))
            yield f"has {_NAMES[remark.kind]}"
        if task.state is State.TODO:
            yield from self._reopen(task, ticket, has_commented=bool(unsent))

    def _reopen(self, task: Task, ticket: Ticket, *, has_commented: bool) -> Iterator[str]:
        """Put a todo task's ticket back in play, unless it has closed since the last pull. Yield what was done."""
        was_closed = bool(ticket.closed)
        if was_closed and not has_seen_it_close(self.plan, task, ticket):
            if has_commented:
                yield f"but was {closed_as(ticket.closed)}, which `pad fleet pull` will record"
            return
        if was_closed:
            self.github.change("Reopen", issueId=ticket.id)
        if was_closed or ticket.column == Column.DONE:
            ticket = self._send_back(ticket._replace(closed=""))
            yield f"is open again, in {ticket.column}"
        self._record(task, ticket)

    def _amend(self, task: Task, ticket: Ticket) -> Ticket:
        blockers = self._blockers(task)
        self._block(ticket, blockers)
        no_longer_needed = self._linked_numbers() - {blocker.number for blocker in blockers}
        for blocker in ticket.unmet_blockers:
            if blocker.number in no_longer_needed:
                self.github.change("Unblock", issueId=ticket.id, blockingIssueId=blocker.id)
        ticket = read_again(self.github, ticket)
        amended = partial(with_task, plan=self.plan, task=task)
        if amended(ticket.body) != ticket.body:
            self.conversations.require_approved(ticket)
            edit_body(self.github, ticket, amended, title=_title(task))
        return ticket

    def _send_back(self, ticket: Ticket) -> Ticket:
        """Work that a worker once had goes back to Ready, unless its author could have changed the issue unseen."""
        is_trusted = ticket.ours or self.conversations.may_write(ticket.author)
        if is_trusted and (has_block(ticket) or (self.ready and ticket.task_id)):
            return self.github.move(ticket, Column.READY)
        return self.github.move(ticket, Column.BACKLOG)

    def _blockers(self, task: Task) -> list[Ticket]:
        """Return the tickets of what the task needs. Raise if a worker could never have that work."""
        blockers = []
        for need in _needs(self.plan, task):
            fix = f"push or finish {need.id}, or change the needs with `pad amend {task.id}`."
            if need.id not in self.links:
                raise PadError(f"it needs {need.id}, which is not done and has no ticket.", fix, ErrorKind.NOT_READY)
            blocker = ticket_of(self.github, need._replace(ticket=self.links[need.id]))
            if blocker.closed not in ("", COMPLETED):
                cause = f"it needs {need.id}, whose ticket was {closed_as(blocker.closed)}."
                raise PadError(cause, fix, ErrorKind.NOT_READY)
            blockers.append(blocker)
        return blockers

    def _block(self, ticket: Ticket, blockers: list[Ticket]) -> None:
        known = {blocker.number for blocker in ticket.blockers}
        for blocker in blockers:
            if blocker.number not in known:
                self.github.change("Block", issueId=ticket.id, blockingIssueId=blocker.id)

    def _linked_numbers(self) -> set[int]:
        return {issue_number(link) for link in self.links.values()}

    def _record(self, task: Task, ticket: Ticket) -> None:
        standing = standing_of(self.github, Conversations(self.github), self.plan, task, ticket)
        self.store.edit(partial(self._link, task_id=task.id, standing=standing))

    def _link(self, plan: Plan, task_id: str, standing: TicketStanding) -> None:
        task = plan.task(task_id)
        if not task.ticket:
            task = plan.change(task.id, ticket=standing.ticket.url)
        follow_ticket(self.store, plan, task, standing)


def _title(task: Task) -> str:
    return clip(one_line(redact(task.title)), MAX_TITLE)
