"""What needs a person, most pressing first, each with the command that settles it."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from padwork.protocol.guards import describe_failure, guards_for, unmerged
from padwork.protocol.problems import problems
from padwork.report.history import History
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Entry
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span
from padwork.workspace.text import join_some

# Each kind of call on a person, in order -> its colour.
KINDS = {
    "question": "review",
    "blocked": "blocked",
    "review": "review",
    "problem": "blocked",
    "stopped": "blocked",
    "merge": "done",
}


class Item(NamedTuple):
    kind: str
    text: str
    commands: Sequence[str] = ()
    task: str = ""


def needs_you(store: Store, plan: Plan, history: History, said: Mapping[str, list[Entry]]) -> list[Item]:
    away = unmerged(store.project, plan)
    waiting = [task for task in plan.tasks.values() if task.state in (State.BLOCKED, State.REVIEW)]
    items = [_waiting(task, said.get(task.id, []), away.get(task.id, "")) for task in waiting]
    items += [Item("problem", text) for text in problems(store, plan) + store.notices]
    items += [*_failing(store, plan, history), *_stopped(store, history), *_merges(plan, away)]
    return sorted(items, key=lambda item: list(KINDS).index(item.kind))


def _waiting(task: Task, entries: list[Entry], branch: str) -> Item:
    if task.state is State.REVIEW:
        latest = {entry.kind: entry.text for entry in entries if entry.kind in ("handoff", "note")}
        first = f"git merge {shlex.quote(branch)}" if branch else f"pad show {task.id} --diff"
        commands = [first, f"pad accept {task.id}", f'pad reject {task.id} --reason "..."']
        return Item("review", "\n".join(latest.values()), commands, task.id)
    causes = [entry for entry in entries if entry.kind in ("question", "failed", "rejected", "blocked")]
    answer = [f'pad answer {task.id} "..."']
    if causes and causes[-1].kind == "question":
        return Item("question", causes[-1].text, answer, task.id)
    return Item("blocked", "\n".join(entry.text for entry in reversed(causes[-2:])), answer, task.id)


def _failing(store: Store, plan: Plan, history: History) -> Iterator[Item]:
    guards = guards_for(store, plan) if history.failing else {}
    for result in history.failing:
        if result.command in guards:
            text = f"When it last ran, {code_span(result.command)} {describe_failure(plan, result, guards)}."
            yield Item("problem", text, ["pad verify"])


def _stopped(store: Store, history: History) -> Iterator[Item]:
    if run := history.last_run():
        yield from (
            Item("question", event.text)
            for event in store.project.journal.events(kind="message", limit=2)
            if event.at >= run.data["began"]
        )
        if not run.data["done"]:
            yield Item("stopped", f"The run ended before all was done. {run.text}", ["pad run"])


def _merges(plan: Plan, away: Mapping[str, str]) -> Iterator[Item]:
    landed = defaultdict(list)
    for task_id, branch in away.items():
        if plan.tasks[task_id].state is State.DONE:
            landed[branch].append(task_id)
    for branch, ids in landed.items():
        text = f"Landed on {code_span(branch)}, and not yet in your checkout: {join_some(ids)}."
        yield Item("merge", text, [f"git merge {shlex.quote(branch)}"])
