"""Text into markdown and back: what `escape` writes reads as the same text, and never as structure."""

import re

from padwork.workspace.errors import PadError

BULLET = r"(?:[-*+•]|\d{1,9}[.)])"
# The limit on backticks keeps the search for closing ones linear.
CODE_SPAN = r"(?P<ticks>`{1,32}+)(?!`)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)"
# A field such as "- **Done when:** value", with any bullet or none.
FIELD = re.compile(
    rf"(?P<indent>\s*+)(?P<bullet>{BULLET}\s++)?(?:\[.\]\s++)?[*_]*+"
    r"(?P<label>why|done[ -]when|checks?[ -]once|checks?|needs|files?|role|replaces|retired|ticket)"
    r"[*_]*+\s*+[:：](?:[*_]{1,2}(?=\s|$))?\s*+",
    re.IGNORECASE,
)

_UNSAFE = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ud800-\udfff"
_INLINE = re.compile(
    rf"(?P<span>(?<!`)`[^`\n{_UNSAFE}]+`(?!`))|(?P<unsafe>[{_UNSAFE}]|[^\S\n]$)"
    r"|[`*]|\\(?![A-Za-z0-9])|(?<![^\W_])_|_(?![^\W_])|<(?=[^\s\d=])|&(?=#|\w+;)|\](?=[(:\[])|~(?=~)",
    re.MULTILINE,
)
_LINE_START = re.compile(rf"^(?:[^\S\n]|{BULLET}[^\S\n])*+(?=[#>|]|[-=][-= \t]*$)", re.MULTILINE)
_NO_CODE = re.compile(f"[\n{_UNSAFE}]|`{{32}}")
_ESCAPED = re.compile(rf"\\(?P<mark>[!-/:-@\[-`{{-~])|&#(?P<number>\d{{1,5}});|{CODE_SPAN}|`+", re.DOTALL)


def escape(text: str) -> str:
    """Markdown that shows `text`, less the white space around it. Simple code spans and lists stay as they are."""

    def inline(found: re.Match[str]) -> str:
        return found["span"] or (f"&#{ord(found[0])};" if found["unsafe"] else "\\" + found[0])

    lines = _LINE_START.sub(lambda found: found[0] + "\\", _INLINE.sub(inline, text.strip())).split("\n")
    return "\n".join(re.sub("[:：]", _colon, line, count=1) if FIELD.match(line) else line for line in lines)


def _colon(found: re.Match[str]) -> str:
    return r"\:" if found[0] == ":" else f"&#{ord(found[0])};"


def escape_title(title: str) -> str:
    """As `escape`, on one line, and safe between an id and the end of a heading."""
    line = escape(title).replace("\n", "&#10;")
    return re.sub(r"^[-:.)–—]|(?<=\s)#(?=#*$)", lambda found: f"&#{ord(found[0])};", line)


def unescape(markdown: str) -> str:
    if "\\" not in markdown and "&#" not in markdown:
        return markdown
    return _ESCAPED.sub(
        lambda found: chr(int(found["number"])) if found["number"] else found["mark"] or found[0], markdown
    )


def fits_code_span(code: str) -> bool:
    return bool(code) and not _NO_CODE.search(code)


def most_backticks(text: str) -> int:
    """The longest run of them, which a code span or a fence around `text` must exceed."""
    return max(map(len, re.findall("`+", text)), default=0)


def code_fence(text: str, language: str = "") -> str:
    """Return the text in a fence that nothing in it can close."""
    fence = "`" * max(3, most_backticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def first_line_ending(text: str) -> str:
    return found[0] if (found := re.search("\r\n|\n|\r", text)) else "\n"


def code_span(code: str) -> str:
    """A command or a path in as many backticks as it needs."""
    code = code.strip()
    if not fits_code_span(code):
        raise PadError(
            f"A command or a path must be one line of text, not {code!r}.", "put longer commands in a script."
        )
    ticks = "`" * (most_backticks(code) + 1)
    return f"{ticks} {code} {ticks}" if "`" in code else f"`{code}`"


def bullet(markdown: str) -> list[str]:
    """The lines of one list item."""
    first, *rest = markdown.split("\n")
    return [f"- {first}", *(f"  {line}" if line else "" for line in rest)]
