"""The closing report: one screen for the morning."""

from collections.abc import Sequence

from padwork.checkout.branches import checked_out_branch, find_commit
from padwork.checkout.merged import TASK_TRAILER
from padwork.llm import spend
from padwork.protocol import rules
from padwork.protocol.requests import for_the_user, questions_for_the_user
from padwork.protocol.standing import standing
from padwork.protocol.turns import Step, Turn, describe_audit
from padwork.run.cycles import RunEnding
from padwork.run.state import Run
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span
from padwork.workspace.git import git
from padwork.workspace.journal import Event, EventKind
from padwork.workspace.reply import Reply
from padwork.workspace.text import clip, counted, non_empty, one_line

_ROWS = 8


def summarise(run: Run, plan: Plan, began: float, head: str, ending: RunEnding) -> Reply:
    """`head` is the user's commit when this coordinator started."""
    commits = run.branch.landed(TASK_TRAILER, head)
    landed = [task for task in plan.tasks.values() if task.state is State.DONE and task.id in commits]
    asked = {task.id: _question(plan, task) for task in plan.open_tasks() if _question(plan, task)}
    stuck = {task.id: _why_open(plan, task) for task in plan.open_tasks() if task.id not in asked}
    questions = [f"{task_id}: {text}" for task_id, text in asked.items()]
    doubts = _doubts(run, plan, began)
    suggestions = _labelled(_since(run, "suggestion", began))
    moved = _users_new_commits(run, head)
    users_branch = checked_out_branch(run.project.root) or "HEAD"
    foreign = run.branch.commits_without(TASK_TRAILER)
    total = spend.total(spend.calls(run.journal, began))
    store = run.store()
    stands = standing(store, plan)
    merge = f"git merge {run.branch.name}" if commits else ""
    parts = non_empty(
        f"{'Done' if ending.done else 'Not done'}. {clip(ending.why, 3000)} {describe_audit(store, plan)}".strip(),
        _section("Landed", [f"{commits[task.id][:7]} {_name(task)}: {_evidence(plan, task)}" for task in landed]),
        _section("Stuck", [f"{_name(plan.tasks[task_id])}: {text}" for task_id, text in stuck.items()]),
        _section("Dropped", _labelled(_since(run, "dropped", began))),
        _section("Doubts", doubts),
        _section("Suggestions", suggestions),
        _section("Questions for you", questions),
        _section("From the Planner", [event.text for event in _since(run, "message", began)[-2:]]),
        "\n".join(for_the_user(plan)),
        _section(f"{users_branch} moved during the run, and no check saw these commits", moved),
        _section(f"On {run.branch.name}, but no task's work, and never reviewed", foreign),
        _spend_line(total),
    )
    steps = _next_steps(ending, stands.turn, merge, has_questions=bool(asked))
    data = {
        "done": ending.done,
        "kind": ending.kind,
        "why": ending.why,
        "outcome": stands.outcome,
        "step": stands.turn.step,
        "branch": run.branch.name,
        "merge": merge,
        "landed": {task.id: commits[task.id] for task in landed},
        "open": stuck | asked,
        "questions": questions + questions_for_the_user(plan),
        "doubts": doubts,
        "suggestions": suggestions,
        "assumptions": list(plan.assumptions.values()),
        "moved": moved,
        "foreign": foreign,
        "spend": total._asdict(),
    }
    return Reply("\n".join(["\n\n".join(parts), *(f"Next: {step}" for step in steps)]), data, ok=ending.done)


def _next_steps(ending: RunEnding, turn: Turn, merge: str, *, has_questions: bool) -> list[str]:
    """The remedy for an error comes first. Otherwise the next step is the one that `pad status` gives."""
    steps = []
    if ending.fix:
        steps.append(ending.fix)
    elif turn.step is not Step.NOTHING:
        steps.append(str(turn))
    if has_questions:
        steps.append("`pad answer ID TEXT` answers a question, and `pad run` then carries on.")
    if merge and (ending.fix or turn.step is not Step.MERGE):
        steps.append(f"`{merge}` takes the work that has landed.")
    return steps


def _since(run: Run, kind: EventKind, began: float) -> list[Event]:
    return [event for event in run.journal.events(kind=kind) if event.at >= began]


def _labelled(events: list[Event]) -> list[str]:
    return list(dict.fromkeys(f"{event.task}: {event.text}" for event in events))


def _doubts(run: Run, plan: Plan, began: float) -> list[str]:
    """Return what the Executors doubted about the work that landed or waits for review."""
    latest = {event.task: event.data["doubts"] for event in _since(run, "attempt", began) if "doubts" in event.data}
    kept = [task.id for task in plan.tasks.values() if task.state in (State.DONE, State.REVIEW)]
    return [f"{task_id}: {doubt}" for task_id in kept for doubt in latest.get(task_id, [])]


def _users_new_commits(run: Run, head: str) -> list[str]:
    """Describe the commits that the checkout gained during the run, other than the run's own."""
    root = run.project.root
    if not find_commit(root, "HEAD"):
        return []
    return git(root, "log", "--format=%h %s", "HEAD", f"^{head}", f"^{run.branch.tip}", "--").splitlines()


def _spend_line(total: spend.Total) -> str:
    unpriced = f", of which {total.unpriced} unpriced" if total.unpriced and total.usd is not None else ""
    calls = counted(total.calls, "call")
    return f"Spend: {spend.money(total.usd)} in {calls}{unpriced}. `pad report --open` shows it all."


def _name(task: Task) -> str:
    return f"{task.id} {_short(task.title, 60)}"


def _evidence(plan: Plan, task: Task) -> str:
    said = []
    if task.own_checks:
        said += [f"{_short(', '.join(map(code_span, task.own_checks)), 70)} passed", f"proof {task.mark.proof}"]
    if plan.feedback(task.id, "accepted"):
        said.append("judged")
    return "; ".join(said) or "its parts landed"


def _question(plan: Plan, task: Task) -> str:
    """Return the question that the task is blocked on, if it is."""
    if task.state is not State.BLOCKED:
        return ""
    said = plan.feedback(task.id, "question", "blocked")
    return said[-1].text if said and said[-1].kind == "question" else ""


def _why_open(plan: Plan, task: Task) -> str:
    said = [entry.text for entry in plan.feedback(task.id, "failed", "rejected", "blocked", "note")]
    match task.state:
        case State.TODO:
            waiting = dict.fromkeys(rules.waiting_for(plan, task) + rules.needs_not_done(plan, task))
            return f"waits for {', '.join(waiting)}" if waiting else "not started"
        case State.BLOCKED:
            return "; ".join(said[-2:]) or "blocked"
        case State.REVIEW:
            return " ".join([f"waits for review (`pad show {task.id} --diff`).", *said[-1:]])
        case _:
            return "under way"


def _section(title: str, rows: Sequence[str]) -> str:
    if not rows:
        return ""
    lines = [f"{title} ({len(rows)})", *(_short(row, 400) for row in rows[:_ROWS])]
    if len(rows) > _ROWS:
        lines.append(f"and {len(rows) - _ROWS} more")
    return "\n  ".join(lines)


def _short(text: str, limit: int) -> str:
    return clip(one_line(text), limit)
