"""The transitions. Each is a function of the plan alone, so chat, MCP and a run all obey the same ones."""

from collections.abc import Collection
from typing import Any

from padwork.scratchpad.board import CLOSED, State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import has_passed
from padwork.scratchpad.task import LABELS, Task
from padwork.scratchpad.text import code_span
from padwork.workspace.errors import PadError

SAME_FAILURES = 3
ALL_FAILURES = 7
REOPENINGS = 2

_STATUS = "`pad status` shows the board."


def waiting_for(plan: Plan, task: Task) -> list[str]:
    """The tasks that must close first: what it needs, and a sub-planner's children."""
    needs = [need for need in task.needs if not (found := plan.find(need)) or found.state is not State.DONE]
    return needs + [child.id for child in children(plan, task) if child.state not in CLOSED]


def children(plan: Plan, task: Task) -> list[Task]:
    return [plan.tasks[child] for child in plan.child_ids.get(task.id, ())] if task.role == "planner" else []


def is_ready(plan: Plan, task: Task) -> bool:
    return task.state is State.TODO and not waiting_for(plan, task)


def in_state(plan: Plan, task_id: str, *states: State, fix: str = _STATUS) -> Task:
    task = plan.task(task_id)
    if task.state not in states:
        raise PadError(f"{task.id} is {task.state}, not {' or '.join(states)}.", fix)
    return task


def current(plan: Plan) -> list[Task]:
    """What this checkout is doing. A run's tasks carry its branch; ticking a box does not end a task."""
    doing = (task for task in plan.tasks.values() if task.mark.state is State.DOING)
    return sorted((task for task in doing if not task.mark.branch), key=lambda task: task.mark.ticked)


def said(text: str, what: str) -> str:
    if not text.strip():
        raise PadError(f"The {what} is empty.", "say it in a few words.")
    return text


def add(plan: Plan, draft: Task, parent: str = "") -> Task:
    said(draft.title, "title")
    _require_tasks(plan, draft.needs + draft.replaces)
    task = plan.add(draft._replace(id=plan.next_id(parent)))
    _refuse_circle(plan, task)
    plan.log(task.id, "added", task.title)
    return task


def amend(plan: Plan, task_id: str, reason: str, **fields: Any) -> Task:
    """Change a task, pin its checks as they now stand, and reopen it if it was blocked."""
    before = plan.task(task_id)
    said(reason, "reason")
    _require_tasks(plan, (*fields.get("needs", ()), *fields.get("replaces", ())))
    task = plan.change(before.id, **fields)
    _refuse_circle(plan, task)
    changed = [LABELS.get(name, name).lower() for name in fields if getattr(before, name) != getattr(task, name)]
    plan.note(task.id, "amended", f"{reason.strip()} (changed {', '.join(changed)})" if changed else reason)
    for check in before.own_checks:
        if check not in task.own_checks:  # on a line of its own, which no Executor takes for a requirement
            plan.note(task.id, "retired", f"{code_span(check)} by that amendment")
    if before.state in (State.BLOCKED, State.DROPPED):
        _reopen(plan, task)
    if has_passed(before) and task.state is not State.DONE:
        return plan.mark(task.id, state=State.REVIEW, ticked=False, pin=task.pin, stamp="")
    return plan.mark(task.id, pin=task.pin) if task.mark.pin or task.state is State.DOING else plan.tasks[task.id]


def _require_tasks(plan: Plan, ids: Collection[str]) -> None:
    for task_id in ids:
        if not (task := plan.find(task_id)):
            raise PadError(f"There is no task {task_id}.", "name tasks by id, as in T1,T2; `pad status` lists them.")
        if task.state is State.DROPPED:
            raise PadError(f"{task_id} was dropped.", "name another task, or none.")


def _refuse_circle(plan: Plan, task: Task) -> None:
    seen, ahead = set(), list(task.needs)
    while ahead:
        if (task_id := ahead.pop()) == task.id:
            raise PadError(f"{task.id} would wait for itself through its needs.", "leave out one of them.")
        if task_id not in seen and (need := plan.tasks.get(task_id)) and need.state not in CLOSED:
            seen.add(task_id)
            ahead += [*need.needs, *(child.id for child in children(plan, need))]


def drop(plan: Plan, task_id: str, reason: str) -> Task:
    open_states = [state for state in State if state not in CLOSED]
    task = in_state(plan, task_id, *open_states, fix="to end a finished task's guard, use `pad retire`.")
    for child in children(plan, task):
        if child.state not in CLOSED:
            drop(plan, child.id, reason)
    plan.note(task.id, "dropped", said(reason, "reason"))
    return plan.mark(task.id, state=State.DROPPED, ticked=False, pin="", stamp="", branch="")


def answer(plan: Plan, task_id: str, text: str) -> Task:
    task = in_state(plan, task_id, State.BLOCKED, State.TODO, State.DOING, State.REVIEW)
    plan.note(task.id, "answer", said(text, "answer"))
    return _reopen(plan, task) if task.state is State.BLOCKED else task


def _reopen(plan: Plan, task: Task) -> Task:
    return plan.mark(task.id, state=State.TODO, ticked=False, failed=0, reopened=task.mark.reopened + 1, branch="")


def reject(plan: Plan, task_id: str, reason: str) -> Task:
    task = in_state(plan, task_id, State.REVIEW)
    return count_failure(plan, task.id, "rejected", said(reason, "reason"), then=State.TODO)


def count_failure(plan: Plan, task_id: str, kind: str, text: str, *, then: State, cause: str = "") -> Task:
    """Note a failed or rejected submission, and block the task when it has had too many.

    `cause` opens the note and tells one failure from another: a command in backticks, or "the agent".
    """
    plan.note(task_id, kind, f"{cause} {text}")
    failed = plan.tasks[task_id].mark.failed + 1
    recent = plan.feedback(task_id, "failed", "rejected")[-failed:]
    repeats = sum(entry.kind == "failed" and entry.text.startswith(f"{cause} ") for entry in recent)
    if repeats >= SAME_FAILURES or failed >= ALL_FAILURES:
        why = f"{cause} failed {repeats} times" if repeats >= SAME_FAILURES else f"{failed} submissions did not pass"
        plan.note(task_id, "blocked", why)
        then = State.BLOCKED
    return plan.mark(task_id, state=then, ticked=False, failed=failed, stamp="", branch="")


def claim(plan: Plan, task_id: str, branch: str = "") -> Task:
    """The pin is set once, so that releasing a task and starting it again cannot bless an edited check."""
    task = plan.tasks[task_id]
    plan.log(task.id, "started", task.title)
    return plan.mark(task.id, state=State.DOING, ticked=False, stamp="", pin=task.mark.pin or task.pin, branch=branch)


def release(plan: Plan, task_id: str) -> Task:
    plan.log(task_id, "released", "")
    return plan.mark(task_id, state=State.TODO, ticked=False, branch="")


def ask(plan: Plan, task_id: str, question: str) -> Task:
    plan.note(task_id, "question", said(question, "question"))
    return plan.mark(task_id, state=State.BLOCKED, ticked=False, branch="")


def hand_in(plan: Plan, task_id: str, handoff: str) -> Task:
    if handoff.strip():
        plan.note(task_id, "handoff", handoff)
    return plan.mark(task_id, state=State.REVIEW, ticked=False)


def accept(plan: Plan, task_id: str, note: str = "", branch: str = "") -> Task:
    """Stamp a task whose checks the caller has seen pass, and retire the checks that it replaces."""
    task = plan.tasks[task_id]
    for old in task.replaced:
        for check in plan.tasks[old].checks if old in plan.tasks else ():
            _retire_from(plan, plan.tasks[old], check, f"replaced by {task.id}")
    plan.end_standing(lambda guard: guard.task in task.replaced)
    (plan.note if note.strip() else plan.log)(task.id, "accepted", note)
    basis = "checked" if task.own_checks else "unchecked"
    return plan.mark(task.id, state=State.DONE, ticked=True, pin="", basis=basis, stamp=task.stamp, branch=branch)


def retire(plan: Plan, command: str, reason: str) -> None:
    said(reason, "reason")
    owners = [task for task in plan.tasks.values() if has_passed(task) and command in task.checks]
    for task in owners:
        _retire_from(plan, task, command, reason)
    plan.end_standing(lambda guard: guard.command == command)
    if not owners:
        plan.note("", "retired", f"{code_span(command)} {reason}")


def _retire_from(plan: Plan, before: Task, command: str, reason: str) -> None:
    kept = tuple(check for check in before.checks if check != command)
    task = plan.change(before.id, checks=kept, retired=(*before.retired, command))
    pin = task.pin if before.mark.pin == before.pin else before.mark.pin
    plan.mark(task.id, pin=pin, stamp=task.stamp if before.mark.stamp == before.stamp else before.mark.stamp)
    plan.note(task.id, "retired", f"{code_span(command)} {reason}")
