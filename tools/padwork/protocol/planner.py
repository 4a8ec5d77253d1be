"""The Planner's commands."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from padwork.protocol import rules
from padwork.protocol.guards import show_flaky, unmerged
from padwork.roles import role_files
from padwork.scratchpad.archive import archive_finished
from padwork.scratchpad.board import State
from padwork.scratchpad.losses import listed
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Guard
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import FIELD, code_span
from padwork.workspace.errors import PadError, nearest
from padwork.workspace.reply import Reply, present

SECTIONS = {"goal": Part.GOAL, "challenges": Part.CHALLENGES, "criteria": Part.CRITERIA}

_ENDLESS = (
    r"\b(?:npm|pnpm|yarn|bun)\s+(?:run\s+)?(?:dev|start|serve|watch)\b|--watch(?:All)?(?!\S)|\brunserver\b|\btail\s+-f"
    r"|(?:^|[\s/])(?:uvicorn|gunicorn|nodemon|ptw|http\.server|(?:next|vite|astro) dev|flask run|streamlit run)(?!\S)"
)


def warnings(checks: Iterable[str]) -> list[str]:
    return [
        f"Warning: {code_span(check)} looks like a server or a watcher. A check must end by itself."
        for check in checks
        if re.search(_ENDLESS, check)
    ]


def next_step(plan: Plan) -> str:
    """What the Planner should do now."""
    tasks = plan.open_tasks()
    if review := [task.id for task in tasks if task.state is State.REVIEW]:
        return f"Next: review {listed(review)}, with `pad accept ID` or `pad reject ID --reason '...'`."
    if blocked := [task.id for task in tasks if task.state is State.BLOCKED]:
        return f"Next: unblock {listed(blocked)}, with `pad answer ID '...'`, `pad amend` or `pad drop`."
    if ready := next((task for task in tasks if task.state is State.DOING or rules.is_ready(plan, task)), None):
        return f"Next: unless the plan needs changing, it is the Executor's turn ({ready.id})."
    if tasks:
        return "Next: no task can start; correct their needs with `pad amend`."
    if plan.tasks:
        return "Next: `pad verify` if these tasks reach the goal; if not, `pad add` more."
    return "Next: `pad add` the tasks." if plan.prose(Part.GOAL) else "Next: `pad set goal`, then `pad add` the tasks."


def _reply(plan: Plan, task: Task, *lines: str) -> Reply:
    return Reply("\n".join([*lines, next_step(plan)]), {"id": task.id, "state": task.state})


def add(store: Store, draft: Task) -> Reply:
    task = store.edit(lambda plan: rules.add(plan, draft))
    lines = [f"{task.id} added.", *warnings(task.own_checks)]
    lines += present(not task.own_checks and "It has no check, so accepting it will take a note.")
    if task.role and task.role not in (known := [*role_files(store.project.root), *store.project.settings.roles]):
        lines.append(
            f"Warning: there is no role {task.role}, so it gets no prompt; the nearest is {nearest(task.role, known)}."
        )
    step = "Next: add another, or stop and show the user the plan."
    return Reply("\n".join([*lines, step]), {"id": task.id, "state": task.state, "warnings": lines[1:]})


def set_section(plan: Plan, name: str, text: str, checks: Sequence[str] = ()) -> list[str]:
    """Replace a section's text. The criteria keep their checks unless new ones are given."""
    if checks and name != "criteria":
        raise PadError("Only the criteria have checks.", "leave out --check, or use `pad guard`.")
    checks = tuple(checks) or (plan.criteria()[1] if name == "criteria" else ())
    plan.set_prose(SECTIONS[name], rules.said(text, "text"), checks)
    plan.log("", f"set {name}", text)
    lines = present(f"Set the {name}.", checks and f"`pad verify` will run {', '.join(map(code_span, checks))}.")
    if name == "criteria" and any(map(FIELD.match, text.splitlines())):
        lines.append("A `Check:` line in the text stays text and never runs; give the command with --check.")
    return lines + warnings(checks)


def set_text(store: Store, name: str, text: str, checks: Sequence[str] = ()) -> Reply:
    lines = store.edit(lambda plan: [*set_section(plan, name, text, checks), next_step(plan)])
    return Reply("\n".join(lines), {"section": name, "text": text.strip()})


def add_guard(plan: Plan, check: str) -> list[str]:
    plan.keep_standing([Guard(check.strip())])
    plan.log("", "guard", check)
    return [f"{code_span(check)} is a Standing Check: every submission must pass it.", *warnings([check])]


def guard(store: Store, check: str) -> Reply:
    lines = store.edit(lambda plan: add_guard(plan, check))
    return Reply(
        "\n".join([*lines, "Next: go on planning. pad has not run it; be sure that it passes today."]),
        {"check": check.strip()},
    )


def amend_task(store: Store, plan: Plan, task_id: str, reason: str, **fields: Any) -> list[str]:
    """Within an edit: the rule, and ending what the journal held against the task's old checks."""
    task = rules.amend(plan, task_id, reason, **fields)
    ended = store.let_go(lambda guard: guard.task == task.id)
    if noted := store.project.journal.get(f"start:{task.id}"):
        store.project.journal.put(f"start:{task.id}", noted | {"checks": task.own_checks, "replaces": task.replaces})
    checks = ", ".join(map(code_span, task.own_checks)) or "none"
    lines = [f"{task.id} is amended, and {task.state}. Its checks: {checks}.", *warnings(task.own_checks)]
    return lines + [f"{code_span(guard.command)} is no longer a guard." for guard in ended]


def amend(store: Store, task_id: str, reason: str, **fields: Any) -> Reply:
    def change(plan: Plan) -> Reply:
        lines = amend_task(store, plan, task_id, reason, **fields)
        return _reply(plan, plan.task(task_id), *lines)

    return store.edit(change)


def drop(store: Store, task_id: str, reason: str) -> Reply:
    def change(plan: Plan) -> Reply:
        task = rules.drop(plan, task_id, reason)
        stranded = [other.id for other in plan.open_tasks() if task.id in other.needs]
        return _reply(
            plan, task, *present(f"{task.id} is dropped.", stranded and f"Still needed by {listed(stranded)}.")
        )

    return store.edit(change)


def answer(store: Store, task_id: str, text: str) -> Reply:
    def change(plan: Plan) -> Reply:
        task = rules.answer(plan, task_id, text)
        return _reply(plan, task, f"{task.id} is {task.state}; your answer is in its brief.")

    return store.edit(change)


def reject(store: Store, task_id: str, reason: str) -> Reply:
    def change(plan: Plan) -> Reply:
        task = rules.reject(plan, task_id, reason)
        return _reply(plan, task, f"{task.id} is {task.state}; your reason is in its brief.")

    return store.edit(change)


def accept(store: Store, task_ids: Sequence[str], note: str = "") -> Reply:
    from padwork.protocol.review import check_for_acceptance, record_acceptance

    checked = check_for_acceptance(store, dict.fromkeys(task_ids, note))

    def change(plan: Plan) -> Reply:
        record_acceptance(store, plan, checked)
        lines = [f"Done: {', '.join(checked.notes)}. Checks passing on this tree: {len(checked.commands)}."]
        data = {"accepted": list(checked.notes), "flaky": checked.flaky}
        return Reply("\n".join([*lines, *show_flaky(checked.flaky), next_step(plan)]), data)

    return store.edit(change)


def retire_guard(store: Store, plan: Plan, check: str, reason: str) -> str:
    """Within an edit: end a guard, or a check among the success criteria."""
    check = check.strip()
    known = {guard.command for guard in plan.guards() + store.held()}.union(plan.criteria()[1])
    if check not in known:
        fix = f"the nearest is {code_span(nearest(check, known))}." if known else "there are no guards to retire."
        raise PadError(f"{code_span(check)} is not a guard.", fix)
    plan.end_criterion(check)
    rules.retire(plan, check, reason)
    store.let_go(lambda guard: guard.command == check)
    return f"{code_span(check)} is retired."


def retire(store: Store, check: str, reason: str) -> Reply:
    text = store.edit(lambda plan: f"{retire_guard(store, plan, check, reason)}\n{next_step(plan)}")
    return Reply(text, {"retired": check.strip()})


def archive(store: Store) -> Reply:
    away = unmerged(store.project, store.read_to_edit())

    def change(plan: Plan) -> Reply:
        ids = archive_finished(plan, store.project, keep=away)
        said = f"Archived {listed(ids)}; their checks are now Standing Checks." if ids else "Nothing to archive."
        return Reply(f"{said}\n{next_step(plan)}", {"archived": ids})

    return store.edit(change)
