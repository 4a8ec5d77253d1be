"""The Planner's commands for writing and changing the plan."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from padwork.protocol import request_stages, rules
from padwork.protocol.guards import unmerged
from padwork.protocol.turns import planner_step
from padwork.scratchpad.archive import archive_finished, archive_section
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Guard
from padwork.scratchpad.requests import Request
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import FIELD, code_span
from padwork.workspace.errors import ErrorKind, PadError, nearest
from padwork.workspace.reply import Reply
from padwork.workspace.text import clip, join_some, one_line

SECTIONS = {"goal": Part.GOAL, "challenges": Part.CHALLENGES, "criteria": Part.CRITERIA}

_ENDLESS = (
    r"\b(?:npm|pnpm|yarn|bun)\s+(?:run\s+)?(?:dev|start|serve|watch)\b|--watch(?:All)?(?!\S)|\brunserver\b|\btail\s+-f"
    r"|(?:^|[\s/])(?:uvicorn|gunicorn|nodemon|ptw|http\.server|(?:next|vite|astro) dev|flask run|streamlit run)(?!\S)"
)


def check_warnings(checks: Iterable[str]) -> list[str]:
    return [
        f"Warning: {code_span(check)} looks like a server or a watcher. A check must end by itself;"
        " for a page, use `pad screenshot URL --serve COMMAND --expect TEXT --strict`."
        for check in checks
        if re.search(_ENDLESS, check) and "--serve" not in check
    ]


def task_warnings(store: Store, task: Task) -> list[str]:
    warnings = check_warnings(task.own_checks)
    if not task.own_checks:
        warnings.append(f"{task.id} has no check, so accepting it will take a note.")
    if task.role:
        from padwork.roles import role_files

        known = [*role_files(store.project.root), *store.project.settings.roles]
        if task.role not in known:
            close = nearest(task.role, known)
            warnings.append(f"Warning: there is no role {task.role}, so it gets no prompt; the nearest is {close}.")
    return warnings


def task_reply(store: Store, plan: Plan, task: Task, *lines: str) -> Reply:
    return Reply("\n".join([*lines, planner_step(store, plan)]), {"id": task.id, "state": task.state})


def add(store: Store, draft: Task) -> Reply:
    def change(plan: Plan) -> Task:
        plan.mark_requests_planned()
        return rules.add(plan, draft)

    task = store.edit(change)
    warnings = task_warnings(store, task)
    lines = [f"{task.id} added.", *warnings, "Next: add another, or stop and show the user the plan."]
    return Reply("\n".join(lines), {"id": task.id, "state": task.state, "warnings": warnings})


def set_section(plan: Plan, name: str, text: str, checks: Sequence[str] = ()) -> list[str]:
    """Within an edit: replace a section's text, and archive the old. The criteria's checks are only ever added to."""
    if checks and name != "criteria":
        raise PadError("Only the criteria have checks.", "leave out --check, or use `pad guard`.", ErrorKind.BAD_INPUT)
    rules.require_text(text, "text")
    part = SECTIONS[name]
    old_text, old_checks = plan.criteria() if part is Part.CRITERIA else (plan.prose(part), ())
    if old_text != text.strip() and part is not Part.CHALLENGES:
        archive_section(plan, part, old_text)
    if old_text != text.strip() and part is Part.GOAL and not _has_work_coming(plan):
        request_stages.add_request(plan, Request("", clip(one_line(text), 80)))
    all_checks = tuple(dict.fromkeys([*old_checks, *(check.strip() for check in checks)]))
    plan.set_prose(part, text, all_checks)
    plan.log("", "set", f"{name}: {text}")
    lines = [f"Set the {name}."]
    if all_checks:
        lines.append(f"`pad verify` will run {', '.join(map(code_span, all_checks))}.")
    if checks and set(old_checks) - set(checks):
        lines.append("The earlier checks stay, until `pad retire` ends one with a reason.")
    if part is Part.CRITERIA and any(map(FIELD.match, text.splitlines())):
        lines.append("A `Check:` line in the text stays text and never runs; give the command with --check.")
    return lines + check_warnings(checks)


def _has_work_coming(plan: Plan) -> bool:
    return bool(request_stages.unstarted_requests(plan))


def set_text(store: Store, name: str, text: str, checks: Sequence[str] = ()) -> Reply:
    plan, lines = store.edit(lambda plan: (plan, set_section(plan, name, text, checks)))
    return Reply("\n".join([*lines, planner_step(store, plan)]), {"section": name, "text": text.strip()})


def add_guard(plan: Plan, check: str) -> list[str]:
    plan.keep_standing([Guard(check.strip())])
    plan.log("", "guard", check)
    return [f"{code_span(check)} is a Standing Check: every submission must pass it.", *check_warnings([check])]


def guard(store: Store, check: str) -> Reply:
    lines = store.edit(lambda plan: add_guard(plan, check))
    step = "Next: go on planning. pad has not run it; `pad check` shows whether it passes today."
    return Reply("\n".join([*lines, step]), {"check": check.strip()})


def amend_task(store: Store, plan: Plan, task_id: str, reason: str, **fields: Any) -> list[str]:
    """Within an edit: amend the task, and end what the journal held against its old checks."""
    from padwork.protocol.submissions import FIRST_CHECKS, note_checks

    task = rules.amend(plan, task_id, reason, **fields)
    request_stages.cover_requests(plan, [task])
    ended = store.let_go(lambda guard: guard.task == task.id)
    if store.project.journal.read(FIRST_CHECKS.of(task.id)):
        note_checks(store.project.journal, task)
    checks = ", ".join(map(code_span, task.own_checks)) or "none"
    lines = [f"{task.id} is amended, and {task.state}. Its checks: {checks}.", *check_warnings(task.own_checks)]
    if task.ticket:
        lines.append(where_it_goes(task, "The change"))
    return lines + [f"{code_span(guard.command)} is no longer a guard." for guard in ended]


def amend(store: Store, task_id: str, reason: str, **fields: Any) -> Reply:
    plan, lines = store.edit(lambda plan: (plan, amend_task(store, plan, task_id, reason, **fields)))
    return task_reply(store, plan, plan.task(task_id), *lines)


def answer(store: Store, task_id: str, text: str) -> Reply:
    plan, task = store.edit(lambda plan: (plan, rules.answer(plan, task_id, text)))
    return task_reply(store, plan, task, f"{task.id} is {task.state}; {where_it_goes(task, 'your answer')}")


def reject(store: Store, task_id: str, reason: str) -> Reply:
    plan, task = store.edit(lambda plan: (plan, rules.reject(plan, task_id, reason)))
    return task_reply(store, plan, task, f"{task.id} is {task.state}; {where_it_goes(task, 'your reason')}")


def where_it_goes(task: Task, what: str) -> str:
    if task.ticket:
        return f"{what} reaches its ticket at the next `pad fleet push`."
    return f"{what} is in its brief."


def archive(store: Store) -> Reply:
    absent = unmerged(store.project, store.read_to_edit())
    plan, ids = store.edit(lambda plan: (plan, archive_finished(plan, keep=absent)))
    said = f"Archived {join_some(ids)}; their checks are now Standing Checks." if ids else "Nothing to archive."
    return Reply(f"{said}\n{planner_step(store, plan, absent)}", {"archived": ids})
