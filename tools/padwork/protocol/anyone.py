"""The commands that any role may use."""

import time
from collections.abc import Sequence
from typing import Any

from padwork.protocol import rules
from padwork.protocol.briefs import board_lines, executor_brief, guard_lines, judge_brief, planner_brief, tally
from padwork.protocol.guards import chat_guards, unmerged
from padwork.protocol.problems import problems
from padwork.scratchpad.board import FLEET, State, write_line
from padwork.scratchpad.losses import listed
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan, normal_id
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import clip
from padwork.scratchpad.versions import Versions, digest
from padwork.workspace.reply import Reply, present

_LINES_SHOWN = 30


def status(store: Store, everything: bool = False) -> Reply:
    plan = store.read()
    tasks, wrong = list(plan.tasks.values()), problems(store, plan)
    lines = [f"{store.project.scratchpad_name}: {tally(tasks)}; lessons: {len(plan.lessons)}"]
    for group in (
        board_lines(plan, tasks, len(tasks) if everything else _LINES_SHOWN),
        [f"Problem: {text}" for text in wrong],
    ):
        shown = group if everything else group[:_LINES_SHOWN]
        lines += present(*shown, shown != group and f"(Left out: {len(group) - len(shown)} more. `pad status --all`)")
    rows = [
        {"id": task.id, "title": task.title, "state": task.state, "needs": task.needs, "checks": task.own_checks}
        for task in tasks
    ]
    data = {"tasks": rows, "lessons": plan.lessons, "problems": wrong + store.notices}
    return Reply("\n".join([*lines, f"Next: {whose_turn(store, plan)}"]), data)


def whose_turn(store: Store, plan: Plan) -> str:
    tasks = plan.open_tasks()
    if waiting := [task.id for task in tasks if task.state in (State.REVIEW, State.BLOCKED)]:
        return f'the Planner\'s turn, for {listed(waiting)}. Say "act as Planner".'
    if ready := _next_task(plan):
        return f'the Executor\'s turn, for {ready.id}. Say "act as Executor".'
    if any(task.mark.is_with_a_run for task in tasks):
        return "a run has these tasks. If it has stopped, `pad run` resumes it."
    if any(task.mark.branch == FLEET for task in tasks):
        return "the fleet has these tasks; `pad fleet pull` brings their states back."
    if tasks or not plan.tasks:
        return 'the Planner\'s turn. Say "act as Planner" and what you want.'
    if store.project.journal.get("verified") == digest(plan.text()):
        return 'nothing; `pad verify` passed when it last ran. For a new goal, say "act as Planner".'
    branch = next(iter(unmerged(store.project, plan).values()), "")
    return f"`git merge {branch}`, then `pad verify`." if branch else "`pad verify`."


def brief(store: Store, role: str, task_id: str = "") -> Reply:
    plan = store.read()
    if role == "planner":
        text = planner_brief(store, plan)
    elif role == "judge":
        text = _judge_brief(store, plan, task_id)
    elif task := plan.task(task_id) if task_id else _next_task(plan):
        text = executor_brief(store, plan, task)
    else:
        text = f"No task is ready.\nNext: {whose_turn(store, plan)}"
    return Reply(text, {"role": role, "brief": text})


def _next_task(plan: Plan) -> Task | None:
    ready = (task for task in plan.tasks.values() if rules.is_ready(plan, task))
    return next(iter(rules.current(plan) or ready), None)


def _judge_brief(store: Store, plan: Plan, task_id: str) -> str:
    from padwork.protocol.review import diff, evidence
    from padwork.workspace.tree import Trees

    task = plan.task(task_id) if task_id else next((t for t in plan.tasks.values() if t.state is State.REVIEW), None)
    if not task:
        return planner_brief(store, plan, "Next: `pad verify`, then judge the goal: continue, done or stuck.")
    trees = Trees.of(store.project)
    tree = trees.snapshot()
    changes, flags, _ = evidence(store, task, trees, tree, chat_guards(store, plan))
    patch = diff(store, task, trees, tree) if changes else ""
    return judge_brief(store, plan, task, flags, patch, "Next: score it, and report your verdict for the Planner.")


def show(store: Store, name: str, with_diff: bool = False) -> Reply:
    plan = store.read()
    if name.lower() == "guards":
        guards = chat_guards(store, plan)
        return Reply("\n".join(guard_lines(guards)) or "No guards.", guards)
    if part := Part.__members__.get(name.upper()):
        return Reply(plan.prose(part) or "Empty.", {"section": part, "text": plan.prose(part)})
    source = plan if normal_id(name) in plan.tasks or not plan.find(normal_id(name)) else plan.archived
    task = source.tasks.get(normal_id(name)) or plan.task(name)
    if with_diff:
        from padwork.protocol.review import diff
        from padwork.workspace.tree import Trees

        trees = Trees.of(store.project)
        patch = diff(store, task, trees, trees.snapshot())
        text = f"{source.source(task.id)}\n\n{patch or 'No file has changed since it started.'}"
        return Reply(text, {"id": task.id, "diff": patch})
    entries = source.feedback(task.id)
    state = write_line(task.id, "", task.mark._replace(state=task.state)).partition(" · ")[2]
    lines = [source.source(task.id), "", f"State: {state}{'' if source is plan else ' · archived'}"]
    data: dict[str, Any] = task._asdict() | {"state": task.state, "mark": task.mark._asdict()}
    data["feedback"] = [{"kind": entry.kind, "text": entry.text} for entry in entries]
    return Reply("\n".join(lines + [f"- {entry.kind}: {entry.text}" for entry in entries]), data)


def lesson(store: Store, text: str) -> Reply:
    is_new = store.edit(lambda plan: plan.learn(rules.said(text, "lesson")))
    return Reply(f"{'Kept' if is_new else 'Already kept'}.\nNext: go on.", {"lesson": text.strip(), "new": is_new})


def log(store: Store, words: Sequence[str], limit: int, in_full: bool = False) -> Reply:
    store.notice()
    words = " ".join(words).split()
    task = next((word for word in words if word[0] in "tT" and word[1:].replace(".", "").isdigit()), "")
    events = store.project.journal.events(task=task.upper(), words=[w for w in words if w != task], limit=limit)
    lines = []
    for event in events:
        text = event.text if in_full else _excerpt(event.text, words)
        lines.append(" ".join(present(_when(event.at), event.task, f"{event.kind}: {text}" if text else event.kind)))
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
    kept, rows = Versions(store.project), []
    for version, at in kept.times()[-20:]:
        plan = Plan(kept.text(version))
        rows.append({"version": version, "at": _when(at), "tasks": len(plan.tasks), "lessons": len(plan.lessons)})
    lines = ["{version}  {at}  tasks: {tasks}, lessons: {lessons}".format(**row) for row in rows]
    return Reply(
        "\n".join([*lines, "Next: `pad restore VERSION` adds back what that one has and the file lacks."]), rows
    )
