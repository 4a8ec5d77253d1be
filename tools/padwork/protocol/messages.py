"""What an unattended Planner has to say to the user."""

from padwork.scratchpad.plan import Plan
from padwork.scratchpad.text import clip
from padwork.workspace.journal import Journal

_OPENING = "The Planner says:"


def leave_message(plan: Plan, task_id: str, text: str) -> None:
    plan.note(task_id, "note", f"{_OPENING} {clip(text, 1000)}")


def latest_messages(journal: Journal, since: float) -> list[str]:
    return [event.text for event in journal.events(kind="note", words=[_OPENING], limit=2) if event.at >= since]
