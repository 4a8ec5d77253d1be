"""The closing report: one screen for the morning."""

from collections.abc import Sequence

from padwork.llm import spend
from padwork.protocol import rules
from padwork.protocol.guards import TRAILER
from padwork.run.state import Run
from padwork.scratchpad.board import CLOSED, State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import clip, code_span
from padwork.workspace.reply import Reply

_ROWS = 8


def summarise(run: Run, plan: Plan, began: float, *, done: bool, why: str) -> Reply:
    commits, journal = run.branch.landed(TRAILER, "HEAD"), run.project.journal
    landed = [task for task in plan.tasks.values() if task.state is State.DONE and task.id in commits]
    left = {task.id: _why_open(plan, task) for task in plan.tasks.values() if task.state not in CLOSED}
    questions = [f"{task_id}: {text[6:]}" for task_id, text in left.items() if text.startswith("asks: ")]
    notes = [
        event.text for event in journal.events(kind="note", words=["The Planner says:"], limit=2) if event.at >= began
    ]
    stuck = [
        f"{task_id} {_short(plan.tasks[task_id].title, 50)}: {text}"
        for task_id, text in left.items()
        if not text.startswith("asks: ")
    ]
    dropped = [f"{event.task}: {event.text}" for event in journal.events(kind="dropped", limit=50) if event.at >= began]
    total = spend.total(spend.calls(journal, began))
    merge = f"git merge {run.branch.name}" if commits else ""
    lines = [f"{'Done' if done else 'Not done'}. {why}"]
    lines += _section(
        "Landed",
        [f"{commits[task.id][:7]} {task.id} {_short(task.title, 60)}: {_evidence(plan, task)}" for task in landed],
    )
    lines += _section("Stuck", stuck) + _section("Dropped", dropped) + _section("Questions for you", questions + notes)
    unpriced = f", of which {total.unpriced} unpriced" * bool(total.unpriced and total.usd is not None)
    lines += [
        "",
        f"Spend: {spend.money(total.usd)} in {total.calls} calls{unpriced}. `pad report --open` shows it all.",
    ]
    is_blocked = any(task.state is State.BLOCKED for task in plan.tasks.values())
    steps = [f"`{merge}` takes the landed work."] * bool(merge)
    steps += ["`pad answer ID TEXT`, then `pad run`, carries on."] * is_blocked
    data = {
        "done": done,
        "why": why,
        "branch": run.branch.name,
        "merge": merge,
        "open": left,
        "questions": questions + notes,
    }
    data |= {"landed": {task.id: commits[task.id] for task in landed}, "spend": total._asdict()}
    return Reply("\n".join([*lines, *(f"Next: {step}" for step in steps)]), data, ok=done)


def _evidence(plan: Plan, task: Task) -> str:
    checks = [f"{_short(', '.join(map(code_span, task.own_checks)), 70)} passed"] * bool(task.own_checks)
    return "; ".join(checks + ["judged"] * bool(plan.feedback(task.id, "accepted"))) or "its parts landed"


def _why_open(plan: Plan, task: Task) -> str:
    said = plan.feedback(task.id, "question", "failed", "rejected", "blocked", "note")
    if task.state is State.BLOCKED and said:
        return f"asks: {said[-1].text}" if said[-1].kind == "question" else "; ".join(entry.text for entry in said[-2:])
    if task.state is State.REVIEW:
        return f"waits for review. {said[-1].text if said else ''}"
    waiting = rules.waiting_for(plan, task)
    return f"waits for {', '.join(waiting)}" if waiting else "not started" if task.state is State.TODO else "under way"


def _section(title: str, rows: Sequence[str]) -> list[str]:
    more = [f"  and {len(rows) - _ROWS} more"] * (len(rows) > _ROWS)
    return ["", f"{title} ({len(rows)})", *(f"  {_short(row, 300)}" for row in rows[:_ROWS]), *more] if rows else []


def _short(text: str, limit: int) -> str:
    return clip(" ".join(text.split()), limit)
