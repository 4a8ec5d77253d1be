"""The commands that any role may use."""

import time
from collections.abc import Sequence

from padwork.protocol import rules
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.scratchpad.versions import Versions
from padwork.workspace.reply import Reply
from padwork.workspace.text import clip, non_empty

_LINES_SHOWN = 30


def status(store: Store, everything: bool = False) -> Reply:
    from padwork.protocol.board_lines import board_lines, tally
    from padwork.protocol.problems import problems
    from padwork.protocol.standing import standing
    from padwork.protocol.turns import describe_audit
    from padwork.scratchpad.other_worktrees import held_elsewhere

    plan = store.read()
    tasks = list(plan.tasks.values())
    wrong = problems(store, plan)
    now = standing(store, plan)
    elsewhere = held_elsewhere(store.project, plan)
    most = len(tasks) + len(wrong) if everything else _LINES_SHOWN
    lines = [
        f"{store.project.scratchpad_name}: {tally(tasks)}; lessons: {len(plan.lessons)}",
        *_first(most, board_lines(plan, tasks, most)),
        *_first(most, [f"{task_id} is {holding}." for task_id, holding in elsewhere.items()]),
        *_first(most, [f"Problem: {text}" for text in wrong]),
        f"{now} {describe_audit(store, plan)}".strip(),
        f"Next: {now.turn}",
    ]
    rows = [
        {"id": task.id, "title": task.title, "state": task.state, "needs": task.needs, "checks": task.own_checks}
        for task in tasks
    ]
    data: dict[str, object] = {
        "tasks": rows,
        "lessons": plan.lessons,
        "problems": wrong + store.notices,
    }
    data |= {"outcome": now.outcome, "why": now.why, "next": now.turn._asdict()}
    data["elsewhere"] = {task_id: holding._asdict() for task_id, holding in elsewhere.items()}
    return Reply("\n".join(lines), data)


def _first(most: int, lines: list[str]) -> list[str]:
    if len(lines) <= most:
        return lines
    return [*lines[:most], f"(Left out: {len(lines) - most} more. `pad status --all`)"]


def brief(store: Store, role: str, task_id: str = "") -> Reply:
    from padwork.protocol.briefs import executor_brief, planner_brief
    from padwork.protocol.turns import next_turn

    plan = store.read()
    if role == "planner":
        text = planner_brief(store, plan)
    elif role == "judge":
        text = _judge_brief(store, plan, task_id)
    elif task := plan.task(task_id) if task_id else _next_task(plan):
        text = executor_brief(store, plan, task)
    else:
        text = f"No task is ready.\nNext: {next_turn(store, plan)}"
    return Reply(text, {"role": role, "brief": text})


def _next_task(plan: Plan) -> Task | None:
    ready = (task for task in plan.tasks.values() if rules.is_ready(plan, task))
    return next(iter(rules.current(plan) or ready), None)


def _judge_brief(store: Store, plan: Plan, task_id: str) -> str:
    """Brief the Judge for the audit once no task is left to do. Otherwise it gives a second opinion."""
    from padwork.protocol.briefs import planner_brief
    from padwork.protocol.judge_briefs import audit_brief, verdict_brief
    from padwork.protocol.turns import is_audit_due

    in_review = [task for task in plan.open_tasks() if task.state is State.REVIEW]
    if not task_id and is_audit_due(store, plan) and in_review == plan.open_tasks():
        step = "Next: try the program against the request, then read `pad show assumptions`, and end with `pad audit`."
        return audit_brief(store, plan, step)
    if task := plan.task(task_id) if task_id else next(iter(in_review), None):
        return verdict_brief(store, plan, task, "Next: no audit is due. Give the user your opinion of this task.")
    return planner_brief(store, plan, "Next: no audit is due. Run `pad verify`, and give the user your opinion.")


def lesson(store: Store, text: str) -> Reply:
    is_new = store.edit(lambda plan: plan.learn(rules.require_text(text, "lesson")))
    return Reply(f"{'Kept' if is_new else 'Already kept'}.\nNext: go on.", {"lesson": text.strip(), "new": is_new})


def log(store: Store, words: Sequence[str], limit: int, in_full: bool = False) -> Reply:
    store.notice()
    words = " ".join(words).split()
    task = next((word for word in words if word[0] in "tT" and word[1:].replace(".", "").isdigit()), "")
    events = store.project.journal.events(task=task.upper(), words=[w for w in words if w != task], limit=limit)
    lines = []
    for event in events:
        text = event.text if in_full else _excerpt(event.text, words)
        lines.append(" ".join(non_empty(_when(event.at), event.task, f"{event.kind}: {text}" if text else event.kind)))
    return Reply("\n".join(lines) or "Nothing in the journal matches.", [event._asdict() for event in events])


def _excerpt(text: str, words: Sequence[str]) -> str:
    line = " ".join(text.split())
    start = max((line.lower().find(word.lower()) - 60 for word in words[-1:]), default=0)
    return clip(f"…{line[start:]}" if start > 0 and len(line) > 240 else line, 240)


def _when(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(at))


def restore(store: Store, version: int = 0) -> Reply:
    back = store.restore(version)
    text = f"Restored {back}." if back else "Nothing is missing. `pad restore --list` shows the versions seen."
    return Reply(f"{text}\nNext: `pad status`.", {"restored": back})


def versions(store: Store) -> Reply:
    kept = Versions(store.project)
    rows = []
    for version, at in kept.times()[-20:]:
        plan = Plan(kept.text(version))
        rows.append({"version": version, "at": _when(at), "tasks": len(plan.tasks), "lessons": len(plan.lessons)})
    lines = ["{version}  {at}  tasks: {tasks}, lessons: {lessons}".format(**row) for row in rows]
    if not lines:
        return Reply("No version has been seen yet.", rows)
    lines.append("Next: `pad restore VERSION` adds back what that one has and the file lacks.")
    return Reply("\n".join(lines), rows)
