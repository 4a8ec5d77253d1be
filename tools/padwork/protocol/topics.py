"""The parts that several roles' briefs share."""

from collections.abc import Iterable

from padwork.protocol.budget import Topic
from padwork.protocol.requests import assumption_lines
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Entry
from padwork.workspace.journal import FeedbackKind
from padwork.workspace.text import clip, non_empty

FROM_THE_PLANNER: tuple[FeedbackKind, ...] = ("answer", "rejected", "amended", "undone", "note")


def prose_topic(plan: Plan, part: Part, title: str, share: int) -> Topic:
    return Topic(title, non_empty(plan.prose(part)), share, f"pad show {part.name.lower()}")


def assumptions_topic(plan: Plan) -> Topic:
    return Topic("Assumptions (they rank below the request)", assumption_lines(plan), 1200, "pad show assumptions")


def entry_lines(entries: Iterable[Entry], limit: int = 0) -> list[str]:
    """Return feedback as list items, each cut to `limit` bytes if there is a limit."""
    lines = []
    for entry in entries:
        label = f"{entry.task} {entry.kind}".strip()
        lines.append(f"- {label}: {clip(entry.text, limit) if limit else entry.text}")
    return lines


def paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, texts))
