"""Fitting a brief into its bytes, and saying what was left out."""

from collections.abc import Sequence
from typing import NamedTuple

from padwork.workspace.text import clip, non_empty, size

_WORTH_SHOWING = 150


class Topic(NamedTuple):
    title: str
    items: Sequence[str]
    """Most important first, unless `latest`: then they are in order of time, and the last matter most."""
    share: int
    """The bytes that it is sure of, whatever the other topics want."""
    more: str
    """The command that shows the rest."""
    latest: bool = False
    grows: bool = True


def fit(topics: Sequence[Topic], budget: int) -> list[str]:
    """Each topic's text: with a blank line after each, at most `budget` in all. Earlier topics get the spare bytes."""
    scale = min(1, budget / (sum(topic.share for topic in topics if topic.items) or 1))
    texts = [_render(topic, int(topic.share * scale)) for topic in topics]
    for index, topic in enumerate(topics):
        if topic.grows:
            others = sum(size(text) + 2 for at, text in enumerate(texts) if text and at != index)
            texts[index] = _render(topic, budget - others)
    return texts


def _render(topic: Topic, room: int) -> str:
    if not topic.items:
        return ""
    head = f"## {topic.title}"
    kept, cut = _take(topic, room - size(head) - 2)
    if cut or len(kept) < len(topic.items):
        kept, cut = _take(topic, room - size(head) - 2 - size(topic.more) - 50)
        left = len(topic.items) - len(kept)
        which = "earlier" if topic.latest else "more"
        what = " and ".join(non_empty(cut and "the rest of that", left and f"{left} {which}"))
        return "\n".join([head, *kept, f"(Left out: {what}. `{topic.more}`)"])
    return "\n".join([head, *kept])


def _take(topic: Topic, room: int) -> tuple[list[str], bool]:
    kept, cut = [], False
    for item in reversed(topic.items) if topic.latest else topic.items:
        if size(item) + 1 > room:
            if cut := room > _WORTH_SHOWING:
                kept.append(clip(item, room - 1))
            break
        kept.append(item)
        room -= size(item) + 1
    return kept[::-1] if topic.latest else kept, cut
