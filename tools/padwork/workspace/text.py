"""Small tools for putting messages together and keeping them short."""

from collections.abc import Iterable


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
