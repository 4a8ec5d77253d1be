"""HTML that is escaped by construction: whatever `tag` did not make is text."""

import re
import time
from collections.abc import Iterable, Sequence
from functools import cache
from html import escape

from padwork.scratchpad.text import CODE_SPAN
from padwork.workspace.secrets import redact
from padwork.workspace.text import clip, one_line, without_escapes

_CODE = re.compile(f"(?<!`){CODE_SPAN}")
_LONG_CHARACTERS = 400
_LONG_LINES = 6


class Html(str):
    """Markup. Any string operation on it gives a plain `str`, which is text again."""


Content = str | Iterable["Content"] | None


def tag(element: str, /, *content: Content, **attributes: str | float | bool | None) -> Html:
    """`element` is ours, and may name classes, as in "p.quiet". An attribute that is None or False is left out."""
    opening, closing = _ends(element)
    if attributes:
        opening = f"{opening[:-1]}{_written(attributes)}>"
    pieces = [opening]
    _add_pieces(pieces, content)
    pieces.append(closing)
    return Html("".join(pieces))


@cache
def _ends(element: str) -> tuple[str, str]:
    name, *classes = element.split(".")
    opening = f'<{name} class="{escape(" ".join(classes))}">' if classes else f"<{name}>"
    closing = "" if name in ("meta", "img") else f"</{name}>"
    return opening, closing


def _written(attributes: dict[str, str | float | bool | None]) -> str:
    written = ""
    for key, value in attributes.items():
        if value is not None and value is not False:
            written += f' {key.replace("_", "-")}="{"" if value is True else escape(str(value))}"'
    return written


def _add_pieces(pieces: list[str], content: Iterable[Content]) -> None:
    for part in content:
        if not part:
            continue
        if not isinstance(part, str):
            _add_pieces(pieces, part)
        elif type(part) is not Html and ("&" in part or "<" in part or ">" in part):
            # Secrets are hidden before escaping, which would change one that holds `&` or `<`.
            pieces.append(escape(redact(part), quote=False))
        else:
            pieces.append(part)


def said(text: str, label: str = "") -> Html:
    """Return what someone wrote as a paragraph. A long one is folded, so that what follows it stays in sight."""
    text = without_escapes(text)
    paragraph = tag("p.said", [tag("small", label), " "] if label else None, words(text))
    if len(text) <= _LONG_CHARACTERS and text.count("\n") < _LONG_LINES:
        return paragraph
    opening = clip(one_line(redact(text)), _LONG_CHARACTERS // 2)
    return tag("details.long", tag("summary", tag("span", f"{label} {opening}".strip(), " ")), paragraph)


def output(text: str) -> Content:
    """Return what a command printed. Of a long output only the end is in sight, which is where the verdict is."""
    lines = without_escapes(text).split("\n")
    if len(lines) <= _LONG_LINES and len(text) <= 2 * _LONG_CHARACTERS:
        return tag("pre", "\n".join(lines)) if text else None
    end = clip("\n".join(lines[-3:]), _LONG_CHARACTERS, keep_end=True)
    return [tag("pre", end), fold(f"All {count(len(lines), 'line')} of its output", tag("pre", "\n".join(lines)))]


def fold(label: str, *content: Content) -> Html:
    return tag("details.more", tag("summary", label), content)


def words(text: str) -> list[str]:
    """What someone wrote, with its `code spans` set as code. No other markdown is obeyed."""
    parts = []
    seen = 0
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
    return [items[:shown], fold(f"{len(rest):,} {label}", rest) if rest else None]


def legend(labels: dict[str, str]) -> Html:
    """What each colour, named by its class, stands for."""
    return tag("p.legend", [tag(f"span.key.{colour}", label) for colour, label in labels.items()])


def percent(share: float) -> str:
    return f"{share * 100:.3f}%"


def count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def clock(at: float, pattern: str = "%a %d %b, %H:%M") -> str:
    return time.strftime(pattern, time.localtime(at))


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.{1 if seconds < 10 else 0}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
