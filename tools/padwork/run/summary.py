"""The closing report: one screen for the morning."""

from collections.abc import Sequence

from padwork.checkout.merged import TASK_TRAILER
from padwork.llm import spend
from padwork.protocol import rules
from padwork.run.state import Run
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span
from padwork.workspace.reply import Reply
from padwork.workspace.text import clip, non_empty

_ROWS = 8


def summarise(run: Run, plan: Plan, began: float, *, done: bool, why: str) -> Reply:
    commits, journal = run.branch.landed(TASK_TRAILER, "HEAD"), run.project.journal
    dropped = [event for event in journal.events(kind="dropped", limit=50) if event.at >= began]
    landed = [task for task in plan.tasks.values() if task.state is State.DONE and task.id in commits]
    left = plan.open_tasks()
    asked = {task.id: question for task in left if (question := _question(plan, task))}
    stuck = {task.id: _why_open(plan, task) for task in left if task.id not in asked}
    questions = [f"{task_id}: {text}" for task_id, text in asked.items()]
    questions += [event.text for event in journal.events(kind="message", limit=2) if event.at >= began]
    total = spend.total(spend.calls(journal, began))
    unpriced = f", of which {total.unpriced} unpriced" if total.unpriced and total.usd is not None else ""
    merge = f"git merge {run.branch.name}" if commits else ""
    is_blocked = any(task.state is State.BLOCKED for task in left)
    parts = non_empty(
        f"{'Done' if done else 'Not done'}. {why}",
        _section("Landed", [f"{commits[task.id][:7]} {_name(task)}: {_evidence(plan, task)}" for task in landed]),
        _section("Stuck", [f"{_name(plan.tasks[task_id])}: {text}" for task_id, text in stuck.items()]),
        _section("Dropped", [f"{event.task}: {event.text}" for event in dropped]),
        _section("Questions for you", questions),
        f"Spend: {spend.money(total.usd)} in {total.calls} calls{unpriced}. `pad report --open` shows it all.",
    )
    steps = non_empty(
        merge and f"Next: `{merge}` takes the landed work.",
        is_blocked and "Next: `pad answer ID TEXT`, then `pad run`, carries on.",
    )
    data = {"done": done, "why": why, "branch": run.branch.name, "merge": merge, "questions": questions}
    data |= {"open": stuck | asked, "landed": {task.id: commits[task.id] for task in landed}, "spend": total._asdict()}
    return Reply("\n".join(["\n\n".join(parts), *steps]), data, ok=done)


def _name(task: Task) -> str:
    return f"{task.id} {_short(task.title, 60)}"


def _evidence(plan: Plan, task: Task) -> str:
    checks = task.own_checks and f"{_short(', '.join(map(code_span, task.own_checks)), 70)} passed"
    return "; ".join(non_empty(checks, plan.feedback(task.id, "accepted") and "judged")) or "its parts landed"


def _question(plan: Plan, task: Task) -> str:
    said = plan.feedback(task.id, "question", "blocked") if task.state is State.BLOCKED else []
    return said[-1].text if said and said[-1].kind == "question" else ""


def _why_open(plan: Plan, task: Task) -> str:
    if task.state is State.TODO:
        waiting = rules.waiting_for(plan, task)
        return f"waits for {', '.join(waiting)}" if waiting else "not started"
    said = [entry.text for entry in plan.feedback(task.id, "failed", "rejected", "blocked", "note")]
    if task.state is State.BLOCKED:
        return "; ".join(said[-2:]) or "blocked"
    return " ".join(["waits for review.", *said[-1:]]) if task.state is State.REVIEW else "under way"


def _section(title: str, rows: Sequence[str]) -> str:
    shown = non_empty(
        *(_short(row, 300) for row in rows[:_ROWS]), len(rows) > _ROWS and f"and {len(rows) - _ROWS} more"
    )
    return "\n  ".join([f"{title} ({len(rows)})", *shown]) if rows else ""


def _short(text: str, limit: int) -> str:
    return clip(" ".join(text.split()), limit)
