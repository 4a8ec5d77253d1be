"""HTML that is escaped by construction: whatever `tag` did not make is text."""

import re
import time
from collections.abc import Iterable, Sequence
from html import escape

from padwork.scratchpad.text import CODE_SPAN

_CODE = re.compile(f"(?<!`){CODE_SPAN}")


class Html(str):
    """Markup. Any string operation on it gives a plain `str`, which is text again."""


Content = str | Iterable["Content"] | None


def tag(element: str, /, *content: Content, **attributes: str | float | bool | None) -> Html:
    """`element` is ours, and may name classes, as in "p.quiet". An attribute that is None or False is left out."""
    name, *classes = element.split(".")
    written = f' class="{escape(" ".join(classes))}"' if classes else ""
    for key, value in attributes.items():
        if value is not None and value is not False:
            written += f' {key.replace("_", "-")}="{"" if value is True else escape(str(value))}"'
    return Html(f"<{name}{written}>" if name == "meta" else f"<{name}{written}>{_join(content)}</{name}>")


def _join(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Html) else escape(content, quote=False)
    return "".join(map(_join, content or ()))


def words(text: str) -> list[str]:
    """What someone wrote, with its `code spans` set as code. No other markdown is obeyed."""
    parts, seen = [], 0
    for found in _CODE.finditer(text):
        parts += [text[seen : found.start()], tag("code", found["code"].strip())]
        seen = found.end()
    return [*parts, text[seen:]]


def link(task_id: str, *content: Content, classes: str = "", tabindex: int | None = None) -> Html:
    """A link to a task's details, which the browser then unfolds."""
    return tag(f"a{classes}", content or task_id, href=f"#{task_id}", tabindex=tabindex)


def folded(items: Sequence[Content], shown: int, label: str = "more") -> Content:
    """The first few, and the rest a click away. A browser lays out nothing that is folded, so the page stays quick."""
    rest = items[shown:]
    return [items[:shown], tag("details.more", tag("summary", f"{len(rest):,} {label}"), rest) if rest else None]


def legend(labels: dict[str, str]) -> Html:
    """What each colour, named by its class, stands for."""
    return tag("p.legend", [tag(f"span.key.{colour}", label) for colour, label in labels.items()])


def percent(share: float) -> str:
    return f"{share * 100:.3f}%"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def clock(at: float, pattern: str = "%a %d %b, %H:%M") -> str:
    return time.strftime(pattern, time.localtime(at))


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.{1 if seconds < 10 else 0}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
