"""The transitions. Each is a function of the plan alone, so chat, MCP and a run all obey the same ones."""

import re
from collections.abc import Collection
from typing import Any

from padwork.protocol.request_stages import advance_requests, cover_requests, unstart_requests
from padwork.scratchpad.board import CLOSED, State
from padwork.scratchpad.names import retired_check
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Entry, Guard, has_passed, passed_checks
from padwork.scratchpad.requests import RequestStage
from padwork.scratchpad.task import LABELS, Task, check_digest
from padwork.scratchpad.text import code_span
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.journal import FeedbackKind

SAME_FAILURES = 3
ALL_FAILURES = 7
REOPENINGS = 2

_STATUS = "`pad status` shows the board."
# The reason that `accept` notes for a guard that it ends, and that `undo` reads. Only a Standing Check names its owner.
_REPLACED = re.compile(r"(?:\(from (?P<owner>\S+)\) )?replaced by (?P<by>\S+)")


def waiting_for(plan: Plan, task: Task) -> list[str]:
    """Return what the task cannot start without: its unmet needs, and a sub-planner's open children."""
    needs = [need for need in task.needs if not _can_build_on(plan.find(need))]
    return needs + [child.id for child in children(plan, task) if child.state not in CLOSED]


def _can_build_on(task: Task | None) -> bool:
    return task is not None and (task.state is State.DONE or is_cleanly_submitted(task))


def is_cleanly_submitted(task: Task) -> bool:
    """Tell whether the task is in review with no flag, and as it was when it was submitted."""
    mark = task.mark
    was_examined = mark.state is State.REVIEW and bool(mark.proof)
    return was_examined and not mark.flagged and mark.pin == task.pin


def needs_not_done(plan: Plan, task: Task) -> list[str]:
    """Return what must be accepted before the task is."""
    return [need for need in task.needs if need in plan.tasks and plan.tasks[need].state not in CLOSED]


def children(plan: Plan, task: Task) -> list[Task]:
    return [plan.tasks[child] for child in plan.child_ids.get(task.id, ())] if task.role == "planner" else []


def is_ready(plan: Plan, task: Task) -> bool:
    return task.state is State.TODO and not waiting_for(plan, task)


def in_state(plan: Plan, task_id: str, *states: State, fix: str = _STATUS) -> Task:
    task = plan.task(task_id)
    if task.state not in states:
        raise PadError(f"{task.id} is {task.state}, not {' or '.join(states)}.", fix, ErrorKind.WRONG_STATE)
    return task


def current(plan: Plan) -> list[Task]:
    """What this checkout is doing. A run's tasks carry its branch; ticking a box does not end a task."""
    doing = (task for task in plan.tasks.values() if task.mark.state is State.DOING)
    return sorted((task for task in doing if not task.mark.branch), key=lambda task: task.mark.ticked)


def require_text(text: str, what: str) -> str:
    if not text.strip():
        raise PadError(f"The {what} is empty.", "say it in a few words.", ErrorKind.BAD_INPUT)
    return text


def add(plan: Plan, draft: Task, parent: str = "") -> Task:
    require_text(draft.title, "title")
    _require_tasks(plan, draft.needs + draft.replaces)
    task = plan.add(draft._replace(id=plan.next_id(parent)))
    _refuse_circle(plan, task)
    plan.log(task.id, "added", task.title)
    return task


def link(plan: Plan, task_id: str, *, needs: tuple[str, ...], replaces: tuple[str, ...]) -> Task:
    """Give a task that was just added its `Needs` and `Replaces`, which may name tasks that were added after it."""
    _require_tasks(plan, needs + replaces)
    task = plan.change(task_id, needs=needs, replaces=replaces)
    _refuse_circle(plan, task)
    return task


def amend(plan: Plan, task_id: str, reason: str, **fields: Any) -> Task:
    """Change a task, pin its checks as they now stand, and reopen it if it was blocked or must now do more."""
    before = plan.task(task_id)
    require_text(reason, "reason")
    _require_tasks(plan, (*fields.get("needs", ()), *fields.get("replaces", ())))
    task = plan.change(before.id, **fields)
    _refuse_circle(plan, task)
    changed = [LABELS.get(name, name).lower() for name in fields if getattr(before, name) != getattr(task, name)]
    plan.note(task.id, "amended", f"{reason.strip()} (changed {', '.join(changed)})" if changed else reason)
    for check in before.own_checks:
        if check not in task.own_checks:  # on a line of its own, which no Executor takes for a requirement
            plan.note(task.id, "retired", f"{code_span(check)} by that amendment")
    must_do_more = has_passed(before) and (task.terms != before.terms or before.state is State.TODO)
    if before.state in (State.BLOCKED, State.DROPPED) or must_do_more:
        task = _reopen(plan, task)
    elif has_passed(before) and task.state is not State.DONE:
        return _back_to_review(plan, before, task)
    if task.mark.pin or task.state is State.DOING:
        return plan.mark(task.id, pin=task.pin)
    return task


def _back_to_review(plan: Plan, before: Task, task: Task) -> Task:
    """A check that the task has gained has never passed, so it is no guard until the task is accepted."""
    was_edited_by_hand = before.mark.pin != before.pin and before.mark.stamp != before.stamp
    passed = () if was_edited_by_hand else passed_checks(before)
    untried = tuple(check_digest(check) for check in task.checks if check not in passed)
    proof = before.mark.proof if before.mark.pin == task.pin else ""
    return plan.mark(task.id, state=State.REVIEW, ticked=False, pin=task.pin, stamp="", proof=proof, untried=untried)


def _require_tasks(plan: Plan, ids: Collection[str]) -> None:
    for task_id in ids:
        if not (task := plan.find(task_id)):
            fix = "name tasks by id, as in T1,T2; `pad status` lists them."
            raise PadError(f"There is no task {task_id}.", fix, ErrorKind.NOT_FOUND)
        if task.state is State.DROPPED:
            raise PadError(f"{task_id} was dropped.", "name another task, or none.", ErrorKind.WRONG_STATE)


def _refuse_circle(plan: Plan, task: Task) -> None:
    seen = set()
    ahead = list(task.needs)
    while ahead:
        task_id = ahead.pop()
        if task_id == task.id:
            raise PadError(
                f"{task.id} would wait for itself through its needs.", "leave out one of them.", ErrorKind.BAD_INPUT
            )
        need = plan.tasks.get(task_id)
        if need and need.state not in CLOSED and task_id not in seen:
            seen.add(task_id)
            ahead += [*need.needs, *(child.id for child in children(plan, need))]


def drop(plan: Plan, task_id: str, reason: str) -> Task:
    open_states = [state for state in State if state not in CLOSED]
    task = in_state(plan, task_id, *open_states, fix="to end a finished task's guard, use `pad retire`.")
    for child in children(plan, task):
        if child.state not in CLOSED:
            drop(plan, child.id, reason)
    plan.note(task.id, "dropped", require_text(reason, "reason"))
    task = _move(plan, task.id, State.DROPPED, pin="")
    unstart_requests(plan)
    return task


def answer(plan: Plan, task_id: str, text: str) -> Task:
    task = in_state(plan, task_id, State.BLOCKED, State.TODO, State.DOING, State.REVIEW)
    plan.note(task.id, "answer", require_text(text, "answer"))
    cover_requests(plan, [task])
    return _reopen(plan, task) if task.state is State.BLOCKED else task


def _reopen(plan: Plan, task: Task) -> Task:
    return _move(plan, task.id, State.TODO, failed=0, reopened=task.mark.reopened + 1)


def _move(plan: Plan, task_id: str, state: State, **details: Any) -> Task:
    """Put the task in a state that vouches for nothing, and clear what its last submission and its owner left."""
    cleared = {"ticked": False, "stamp": "", "branch": "", "proof": "", "flagged": False, "terms": "", "untried": ()}
    return plan.mark(task_id, state=state, **(cleared | details))


def undo(plan: Plan, task_id: str, text: str) -> Task:
    """Note that the task's changes were taken out, and reopen it unless it was dropped.

    The guards that it replaced come back. A guard that took the place of one of its own checks becomes its check.
    """
    for guard in _guards_replaced_by(plan, plan.tasks[task_id]):
        _bring_back(plan, guard)
    standing = [guard for guards in plan.standing.values() for guard in guards]
    for guard in standing:
        if guard.task == task_id:
            _give_check(plan, plan.tasks[task_id], guard.command)
    plan.end_standing(lambda guard: guard.task == task_id)
    plan.note(task_id, "undone", text)
    task = plan.tasks[task_id]
    return task if task.state is State.DROPPED else _move(plan, task_id, State.TODO)


def _guards_replaced_by(plan: Plan, task: Task) -> list[Guard]:
    """Return the guards that accepting the task has ended since it was last undone, and that no other task replaces."""
    entries: list[Entry] = []
    for entry in plan.entries.values():
        if entry.task == task.id and entry.kind == "undone":
            entries.clear()
        else:
            entries.append(entry)
    entries += plan.archived.entries.values()
    others = [other for other in plan.tasks.values() if other.id != task.id and other.state is State.DONE]
    still_replaced = {old for other in others for old in other.replaced}
    guards = []
    for entry in entries:
        command = retired_check(entry)
        if not command:
            continue
        reason = entry.text.removeprefix(code_span(command)).strip()
        found = _REPLACED.fullmatch(reason)
        if found and found["by"] == task.id:
            guards.append(Guard(command, found["owner"] or entry.task))
    return [guard for guard in guards if guard.task not in still_replaced]


def _bring_back(plan: Plan, guard: Guard) -> None:
    """Return the guard to its task's checks, or to the Standing Checks if that is where it belongs."""
    owner = plan.tasks.get(guard.task)
    if owner and (guard.command in owner.retired or not has_passed(owner)):
        _give_check(plan, owner, guard.command)
    else:
        plan.keep_standing([guard])


def _give_check(plan: Plan, task: Task, command: str) -> None:
    checks = tuple(dict.fromkeys([*task.checks, command]))
    retired = tuple(check for check in task.retired if check != command)
    _change_checks(plan, task, checks, retired)


def reject(plan: Plan, task_id: str, reason: str) -> Task:
    task = in_state(plan, task_id, State.REVIEW)
    plan.mark_requests_planned()
    return count_failure(plan, task.id, "rejected", require_text(reason, "reason"), then=State.TODO)


def count_failure(plan: Plan, task_id: str, kind: FeedbackKind, text: str, *, then: State, cause: str = "") -> Task:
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
    return _move(plan, task_id, then, failed=failed)


def claim(plan: Plan, task_id: str, branch: str = "") -> Task:
    """The pin is set once, so that releasing a task and starting it again cannot bless an edited check."""
    task = plan.tasks[task_id]
    plan.log(task.id, "started", task.title)
    return _move(plan, task.id, State.DOING, pin=task.mark.pin or task.pin, branch=branch)


def release(plan: Plan, task_id: str) -> Task:
    plan.log(task_id, "released", "")
    return _move(plan, task_id, State.TODO)


def ask(plan: Plan, task_id: str, question: str) -> Task:
    plan.note(task_id, "question", require_text(question, "question"))
    return _move(plan, task_id, State.BLOCKED)


def hand_in(plan: Plan, task_id: str, handoff: str) -> Task:
    if handoff.strip():
        plan.note(task_id, "handoff", handoff)
    return plan.mark(task_id, state=State.REVIEW, ticked=False)


def accept(plan: Plan, task_id: str, note: str = "", branch: str = "", proof: str = "unknown") -> Task:
    """Stamp a task whose checks the caller has seen pass, and retire the checks that it replaces."""
    task = plan.tasks[task_id]
    for old in task.replaced:
        for check in passed_checks(plan.tasks[old]) if old in plan.tasks else ():
            _retire_from(plan, plan.tasks[old], check, f"replaced by {task.id}")
    standing = [guard for guards in plan.standing.values() for guard in guards]
    for guard in standing:
        if guard.task in task.replaced:
            plan.note("", "retired", f"{code_span(guard.command)} (from {guard.task}) replaced by {task.id}")
    plan.end_standing(lambda guard: guard.task in task.replaced)
    if note.strip():
        plan.note(task.id, "accepted", note)
    else:
        plan.log(task.id, "accepted", "")
    advance_requests(plan, RequestStage.ACCEPTED)
    basis = "checked" if task.own_checks else "unchecked"
    vouched = {"basis": basis, "stamp": task.stamp, "terms": task.terms, "proof": proof}
    return _move(plan, task.id, State.DONE, ticked=True, pin="", branch=branch, **vouched)


def retire(plan: Plan, command: str, reason: str) -> None:
    require_text(reason, "reason")
    owners = [task for task in plan.tasks.values() if has_passed(task) and command in task.checks]
    for task in owners:
        _retire_from(plan, task, command, reason)
    plan.end_standing(lambda guard: guard.command == command)
    if not owners:
        plan.note("", "retired", f"{code_span(command)} {reason}")


def _retire_from(plan: Plan, before: Task, command: str, reason: str) -> None:
    kept = tuple(check for check in before.checks if check != command)
    _change_checks(plan, before, kept, (*before.retired, command))
    plan.note(before.id, "retired", f"{code_span(command)} {reason}")


def _change_checks(plan: Plan, before: Task, checks: tuple[str, ...], retired: tuple[str, ...]) -> None:
    """A pin or a stamp that matched the old checks is renewed, so the task's state stays as it is."""
    task = plan.change(before.id, checks=checks, retired=retired)
    pin = task.pin if before.mark.pin == before.pin else before.mark.pin
    plan.mark(task.id, pin=pin, stamp=task.stamp if before.mark.stamp == before.stamp else before.mark.stamp)
