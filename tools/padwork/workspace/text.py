"""Small tools for putting messages together and keeping them short."""

import re
from collections.abc import Iterable

_ESCAPES = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-~])"
_OVERWRITTEN = r"(?m)^[^\n]*\r(?!\n|$)"


def non_empty(*parts: object) -> list[str]:
    """Return the parts that hold text, and leave out the rest."""
    return [part for part in parts if isinstance(part, str) and part]


def join_some(words: Iterable[str], most: int = 8) -> str:
    """Join the first `most` words with commas, and say how many were left out."""
    words = list(words)
    shown = ", ".join(words[:most])
    if len(words) <= most:
        return shown
    return f"{shown} and {len(words) - most} more"


def counted(number: int, noun: str) -> str:
    """Return "1 task" or "2 tasks"."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def one_line(text: str) -> str:
    return " ".join(text.split())


def without_escapes(text: str) -> str:
    """Return terminal output as a terminal would leave it: with no colours, cursor moves or overwritten lines."""
    if "\x1b" in text:
        text = re.sub(_ESCAPES, "", text)
    return re.sub(_OVERWRITTEN, "", text) if "\r" in text else text


def clip(text: str, limit: int, *, keep_end: bool = False) -> str:
    """Return at most `limit` bytes of `text`, with an ellipsis where it was cut."""
    data = text.encode(errors="replace")
    if len(data) <= limit:
        return text
    room = max(limit - 3, 0)
    if keep_end:
        return "…" + data[len(data) - room :].decode(errors="ignore")
    return data[:room].decode(errors="ignore") + "…"


def size(text: str) -> int:
    """Return the length of `text` in bytes."""
    return len(text.encode(errors="replace"))
