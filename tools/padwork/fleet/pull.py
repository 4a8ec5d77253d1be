"""`pad fleet pull`: each task takes its ticket's state, and merged work becomes the task's attempt."""

import time
from typing import NamedTuple

from padwork.checkout.trees import Work
from padwork.fleet.block import Phase, salvage_block
from padwork.fleet.connect import open_board
from padwork.fleet.conversations import Conversations
from padwork.fleet.github import GitHub
from padwork.fleet.links import closing_note, has_seen_it_close, ticket_of
from padwork.fleet.marks import relayed_keys
from padwork.fleet.merges import merged_work
from padwork.fleet.service import Unavailable
from padwork.fleet.task_text import unsent_remarks
from padwork.fleet.ticket import COMPLETED, Column, Ticket
from padwork.protocol import attempts, request_stages, rules
from padwork.protocol.submissions import SUBMISSION
from padwork.scratchpad.board import CLOSED, FLEET, State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.requests import RequestStage
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task, check_digest
from padwork.workspace.errors import PadError
from padwork.workspace.reply import Reply


class TicketStanding(NamedTuple):
    """Where a task's ticket stands."""

    ticket: Ticket
    waits_for: str = ""
    """What it needs from a person."""
    merged: tuple[Work, ...] = ()


def pull(store: Store) -> Reply:
    """Give each open task that has a ticket the ticket's state. A ticket that cannot be read stops no other."""
    standings, problems = _read_tickets(store)
    changed = store.edit(lambda plan: _follow_all(store, plan, standings))
    lines = [f"{task_id} is now {state}: {standings[task_id].ticket.url}" for task_id, state in changed.items()]
    merged = " ".join(task_id for task_id, state in changed.items() if state is State.REVIEW)
    if merged:
        lines.append(f"Next: `git pull`, then `pad accept {merged}`, which checks and examines the work here.")
    if not changed:
        lines.append("No task has changed.")
    return Reply("\n".join(lines + problems), {"changed": changed, "problems": problems}, not problems)


def _read_tickets(store: Store) -> tuple[dict[str, TicketStanding], list[str]]:
    """Return where each open task's ticket stands, by task id, and a line for each that could not be read."""
    plan = store.read()
    standings = {}
    problems = []
    with open_board(store.project) as github:
        conversations = Conversations(github)
        for task in plan.tasks.values():
            if not task.ticket or task.state in CLOSED:
                continue
            try:
                ticket = ticket_of(github, task)
                standings[task.id] = standing_of(github, conversations, plan, task, ticket)
            except Unavailable:
                raise
            except PadError as error:
                problems.append(f"{task.id} was not pulled: {error}")
    return standings, problems


def _follow_all(store: Store, plan: Plan, standings: dict[str, TicketStanding]) -> dict[str, State]:
    """Within an edit: follow each ticket, and return the new state of each task whose state has changed."""
    tasks = [plan.tasks[task_id] for task_id in standings if task_id in plan.tasks]
    changed = {}
    for task in tasks:
        follow_ticket(store, plan, task, standings[task.id])
        new_state = plan.tasks[task.id].state
        if new_state is not task.state:
            changed[task.id] = new_state
    return changed


def standing_of(github: GitHub, conversations: Conversations, plan: Plan, task: Task, ticket: Ticket) -> TicketStanding:
    if ticket.closed == COMPLETED:
        return TicketStanding(ticket, merged=tuple(merged_work(github, ticket)))
    phase = salvage_block(ticket).followup_state
    if phase is Phase.HALTED:
        return TicketStanding(ticket, f"stopped at its limit; `pad fleet reset {ticket.number}` lets it carry on")
    if phase not in (Phase.ASKED, Phase.PULL_CLOSED):
        return TicketStanding(ticket)
    # The Planner's answer may be on its way: still in the plan, or on the issue and waiting for a tick.
    comments = conversations.trusted_comments(ticket)
    said = conversations.notices(ticket)
    since_the_notice = [comment for comment in comments if said and comment.created_at >= said[-1].comment.created_at]
    if relayed_keys(since_the_notice) or unsent_remarks(plan, task, ticket, comments):
        return TicketStanding(ticket)
    if phase is Phase.PULL_CLOSED:
        return TicketStanding(ticket, "its pull request is closed; close the issue, or say what is left")
    return TicketStanding(ticket, f"the worker asks: {said[-1].quote}" if said else "the worker has a question")


def follow_ticket(store: Store, plan: Plan, task: Task, standing: TicketStanding) -> None:
    """Within an edit: give the task its ticket's state, unless someone has taken it up here."""
    ticket = standing.ticket
    is_waiting = _is_blocked_by(ticket, plan, task)
    is_with_the_fleet = is_waiting or (task.state is State.DOING and task.mark.branch == FLEET)
    if not is_with_the_fleet and task.state is not State.TODO:
        return
    if ticket.closed:
        if is_with_the_fleet or not has_seen_it_close(plan, task, ticket):
            _follow_closing(store, plan, task, standing)
    elif ticket.column not in (Column.READY, Column.IN_PROGRESS):
        if is_with_the_fleet:
            rules.release(plan, task.id)
    elif standing.waits_for:
        if not is_waiting:
            rules.ask(plan, task.id, f"{ticket.url}: {standing.waits_for}")
    elif task.state is not State.DOING:
        rules.claim(plan, task.id, FLEET)
        request_stages.advance_requests(plan, RequestStage.STARTED)


def _is_blocked_by(ticket: Ticket, plan: Plan, task: Task) -> bool:
    """Tell whether the task is blocked, and its latest question came from the ticket."""
    if task.state is not State.BLOCKED:
        return False
    questions = plan.feedback(task.id, "question", "blocked")
    return bool(questions) and questions[-1].text.startswith(f"{ticket.url}:")


def _follow_closing(store: Store, plan: Plan, task: Task, standing: TicketStanding) -> None:
    if standing.ticket.closed == COMPLETED:
        _hand_in(store, plan, task, standing)
    else:
        rules.drop(plan, task.id, closing_note(standing.ticket))


def _hand_in(store: Store, plan: Plan, task: Task, standing: TicketStanding) -> None:
    """Put the task in review. Its checks have not passed here, so they are no guards until `accept` has run them."""
    journal = store.project.journal
    recorded = {attempt.after for attempt in attempts.attempts_of(journal, task.id)}
    was_undone = attempts.was_recorded(journal, task.id) and not recorded
    for work in standing.merged[-1:] if was_undone else standing.merged:
        if work.after not in recorded:
            attempt = attempts.Attempt(task.id, FLEET, work.before, work.after, task.pin, ended=time.time())
            attempts.record(journal, attempt)
    journal.write(SUBMISSION.of(task.id), None)  # it would describe work that has been rejected since
    if task.state is not State.DOING:  # its ticket was taken up and closed between two pulls
        request_stages.advance_requests(plan, RequestStage.STARTED)
    rules.claim(plan, task.id)
    rules.hand_in(plan, task.id, closing_note(standing.ticket))
    plan.mark(task.id, untried=tuple(check_digest(check) for check in task.checks))
