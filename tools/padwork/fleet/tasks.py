"""`push` and `pull`: scratchpad tasks as tickets. A task's `Ticket:` field is the link."""

import re
from collections.abc import Sequence
from functools import partial
from graphlib import TopologicalSorter

from padwork.fleet import block
from padwork.fleet.connect import open_board
from padwork.fleet.github import GitHub
from padwork.fleet.intake import MAX_TITLE, file_ticket
from padwork.fleet.ticket import Column, Ticket
from padwork.protocol import rules
from padwork.protocol.lessons import bearing_on
from padwork.scratchpad.board import CLOSED, FLEET, State
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span, escape
from padwork.workspace.errors import PadError
from padwork.workspace.reply import Reply
from padwork.workspace.text import clip

_MOST_LISTED = 20
_WAITS = {
    block.State.ASKED: "the worker has a question; answer it on the issue",
    block.State.HALTED: "stopped at the limit of nudges; `pad fleet reset` lets it carry on",
    block.State.PULL_CLOSED: "its pull request is closed; close the issue, or comment on it",
}


def push(store: Store, ids: Sequence[str], ready: bool) -> Reply:
    """Each link is written last, so a push that was cut short is finished by the next."""
    plan = store.edit(lambda plan: plan)  # numbers new tasks, and refuses a broken plan before any issue is made
    named = [rules.in_state(plan, task_id, State.TODO) for task_id in ids if not plan.task(task_id).ticket]
    chosen = named if ids else [task for task in plan.tasks.values() if task.state is State.TODO and not task.ticket]
    needs = {task.id: rules.waiting_for(plan, task) for task in chosen}
    links = {task.id: task.ticket for task in plan.tasks.values() if task.ticket}
    lines, pushed, skipped = [], {}, []
    with open_board(store.project) as github:
        for task_id in filter(needs.__contains__, TopologicalSorter(needs).static_order()):
            if unlinked := [need for need in needs[task_id] if need not in links]:
                lines.append(
                    f"{task_id} stays here: it needs {', '.join(unlinked)}, which is not done and has no ticket."
                )
                skipped.append(task_id)
                continue
            blockers = [_linked(github, need, links[need]) for need in needs[task_id]]
            ticket, new = _file(github, plan, plan.tasks[task_id], blockers, ready, list(links.values()))
            store.edit(partial(_link, task_id=task_id, ticket=ticket))
            links[task_id] = pushed[task_id] = ticket.url
            lines.append(f"{task_id} is {ticket.url}" + (f", in {ticket.column}" if new else ", which had its title"))
    step = "`pad fleet pull` brings their states back." if ready else "drag them to Ready; later, `pad fleet pull`."
    lines.append(f"Next: {step}" if pushed else "Nothing was pushed: only a todo task with no ticket can be.")
    return Reply("\n".join(lines), {"pushed": pushed, "skipped": skipped}, not skipped)


def _file(
    github: GitHub, plan: Plan, task: Task, blockers: list[Ticket], ready: bool, taken: list[str]
) -> tuple[Ticket, bool]:
    title = clip(task.title, MAX_TITLE)
    ticket, new = file_ticket(github, title, _body(plan, task), unlike=set(map(_number, taken)))
    for blocker in blockers:
        if not blocker.closed and blocker.number not in ticket.blockers:
            github.change("Block", issueId=ticket.id, blockingIssueId=blocker.id)
    # Only what a push wrote goes to Ready unread: an issue that merely has the title may be anyone's.
    if ready and ticket.ours and ticket.column == Column.BACKLOG and ticket.body.startswith(_heading(plan, task)):
        ticket = github.move(ticket, Column.READY)
    return ticket, new


def _heading(plan: Plan, task: Task) -> str:
    return plan.source(task.id).splitlines()[0]


def _body(plan: Plan, task: Task) -> str:
    guards = dict.fromkeys(guard.command for guard in plan.guards() if guard.task not in task.replaces)
    said = plan.feedback(task.id, "answer", "rejected", "amended")
    sections = {
        "Goal": [*filter(None, [clip(plan.prose(Part.GOAL), 2000)])],
        "The Planner said": [f"- {escape(entry.text)}" for entry in said[-_MOST_LISTED:]],
        "These must keep passing": [f"- {code_span(command)}" for command in guards],
        "Lessons": bearing_on(plan.source(task.id), plan.lessons)[:_MOST_LISTED],
    }
    parts = ["\n".join([f"### {name}", *lines]) for name, lines in sections.items() if lines]
    return "\n\n".join([plan.source(task.id), *parts])


def _link(plan: Plan, task_id: str, ticket: Ticket) -> None:
    _follow(plan, plan.change(plan.task(task_id).id, ticket=ticket.url), ticket)


def pull(store: Store) -> Reply:
    linked = [task for task in store.read().tasks.values() if task.ticket and task.state not in CLOSED]
    tickets, problems = {}, []
    with open_board(store.project) as github:
        for task in linked:
            try:
                tickets[task.id] = _linked(github, task.id, task.ticket)
            except _BadLink as error:
                problems.append(str(error))

    def follow_all(plan: Plan) -> dict[str, State]:
        before = {task_id: plan.tasks[task_id] for task_id in tickets if task_id in plan.tasks}
        for task in before.values():
            _follow(plan, task, tickets[task.id])
        return {key: plan.tasks[key].state for key, task in before.items() if plan.tasks[key].state is not task.state}

    changed = store.edit(follow_all)
    lines = [f"{task_id} is now {state}: {tickets[task_id].url}" for task_id, state in changed.items()]
    if merged := [task_id for task_id, state in changed.items() if state is State.REVIEW]:
        lines.append(f"Next: `git pull`, then `pad accept {' '.join(merged)} --note ...`, which runs the checks here.")
    text = "\n".join([*(lines or ["No task has changed."]), *problems])
    return Reply(text, {"changed": changed, "problems": problems}, not problems)


def _follow(plan: Plan, task: Task, ticket: Ticket) -> None:
    """Give the task its ticket's state, unless someone has taken it up here."""
    last = plan.feedback(task.id, "question", "blocked")[-1:]
    waited = task.state is State.BLOCKED and any(entry.text.startswith(f"{ticket.url}:") for entry in last)
    away = waited or (task.state is State.DOING and task.mark.branch == FLEET)
    if not away and task.state is not State.TODO:
        return
    wait = _WAITS.get(block.salvage_block(ticket).followup_state)
    if ticket.closed:
        _close(plan, task, ticket, away)
    elif ticket.column not in (Column.READY, Column.IN_PROGRESS):
        if away:
            rules.release(plan, task.id)
    elif wait:
        if not waited:
            rules.ask(plan, task.id, f"{ticket.url}: {wait}")
    elif task.state is not State.DOING:
        rules.claim(plan, task.id, FLEET)


def _close(plan: Plan, task: Task, ticket: Ticket, away: bool) -> None:
    text = f"{ticket.url} was closed as {ticket.closed.lower().replace('_', ' ')}"
    if not away and any(entry.text == text for entry in plan.feedback(task.id)):
        return  # the Planner has seen this, and has rejected or reopened the task since
    if ticket.closed != "COMPLETED":
        rules.drop(plan, task.id, text)
        return
    # A bare tick, as a person's: it counts as review, makes no guard, and only `accept` can stamp it.
    plan.note(task.id, "handoff", text)
    plan.mark(rules.release(plan, task.id).id, ticked=True)


class _BadLink(PadError):
    """A `Ticket:` field that names no issue of the fleet's repository."""


def _linked(github: GitHub, task_id: str, link: str) -> Ticket:
    ticket = github.ticket(_number(link)) if _number(link) else None
    if not ticket or not ticket.id or ("/" in link and link.lower() != ticket.url.lower()):
        raise _BadLink(f"{task_id}'s ticket, {link}, is no issue of this repository.", "correct its `Ticket:` line.")
    return ticket


def _number(link: str) -> int:
    found = re.fullmatch(r"(?:#|\S+/issues/)?(\d{1,9})", link)
    return int(found[1]) if found else 0
