"""Fitting a brief into its bytes, and saying what was left out."""

from collections.abc import Sequence
from typing import NamedTuple

from padwork.workspace.text import clip, size

_WORTH_SHOWING = 150
_NOTICE_BYTES = 50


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
    """Return each topic's text, within `budget` bytes in all. Earlier topics get the bytes that are to spare."""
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
    room -= size(head) + 2
    if sum(size(item) + 1 for item in topic.items) <= room:
        return "\n".join([head, *topic.items])
    kept, is_last_cut = _take(topic, room - size(topic.more) - _NOTICE_BYTES)
    left_out = []
    if is_last_cut:
        left_out.append("the rest of that")
    if len(kept) < len(topic.items):
        left_out.append(f"{len(topic.items) - len(kept)} {'earlier' if topic.latest else 'more'}")
    if topic.latest:
        kept.reverse()
    return "\n".join([head, *kept, f"(Left out: {' and '.join(left_out)}. `{topic.more}`)"])


def _take(topic: Topic, room: int) -> tuple[list[str], bool]:
    """Return the items that fit, most important first, and whether the last of them had to be cut."""
    kept: list[str] = []
    for item in reversed(topic.items) if topic.latest else topic.items:
        if size(item) + 1 > room:
            if room <= _WORTH_SHOWING:
                break
            return [*kept, clip(item, room - 1)], True
        kept.append(item)
        room -= size(item) + 1
    return kept, False
