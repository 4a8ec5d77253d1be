"""Text into markdown and back: what `escape` writes reads as the same text, and never as structure.

People read the file as plain text, so nothing else is escaped. Emphasis, links and lists stay as they were typed.
"""

import re

from padwork.workspace.errors import ErrorKind, PadError

BULLET = r"(?:[-*+•]|\d{1,9}[.)])"
# The limit on backticks keeps the search for closing ones linear.
CODE_SPAN = r"(?P<ticks>`{1,32}+)(?!`)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)"
_BEFORE_LABEL = rf"(?P<indent>\s*+)(?P<bullet>{BULLET}\s++)?(?:\[.\]\s++)?[*_]*+"
# A field such as "- **Done when:** value", with any bullet or none.
FIELD = re.compile(
    rf"{_BEFORE_LABEL}(?P<label>why|done[ -]when|checks?[ -]once|checks?|needs|files?|role|replaces|retired|ticket)"
    r"[*_]*+\s*+[:：](?:[*_]{1,2}(?=\s|$))?\s*+",
    re.IGNORECASE,
)
# What is no field, but was meant as one: "- Check 2: `make`" or "- Check (lint): `make`".
LABELLED_CHECK = re.compile(
    rf"{_BEFORE_LABEL}checks?\s*+(?:#?\d++|\([^()`:：]*+\))[*_\s]*+[:：][*_\s]*+(?=`)", re.IGNORECASE
)

# A backslash escapes only these. Release 0.1 wrote all of them. Any other, as in `\d+\.\d+`, is just a backslash.
_MARKS = r"[-`*\\_<&\]~#>|=:]"
_UNSAFE = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ud800-\udfff"
# A pattern that few commands need stays a string: compiling it on import would slow them all.
_INLINE = (
    rf"(?m)(?P<span>(?<!`)`[^`\n{_UNSAFE}]+`(?!`))|(?P<unsafe>[{_UNSAFE}]|[^\S\n]$)"
    rf"|`|\\(?={_MARKS}|[{_UNSAFE}：]|[^\S\n]$)|&(?=#)|<(?=!|/?(?i:script|style|h\d))"
)
# The place, after any bullets, where a heading, a quotation, HTML, a fence, a rule or an underline would begin.
_LINE_START = rf"(?:\s|{BULLET}\s)*+(?=[#><]|~~~|[-=*_][-=*_ \t]*$)"
_FENCE = re.compile(r"^(?P<indent> *+)(?P<ticks>`{3,32}+)[^`\n]*+\n(?:(?!.*```).*+\n)*+(?P=indent)(?P=ticks)$", re.M)
_NOT_IN_A_FENCE = rf"(?im)[{_UNSAFE}]|[^\S\n]$|<!--\s*padwork"
_NO_CODE = re.compile(f"[\n{_UNSAFE}]|`{{32}}")
_ESCAPED = rf"(?s)\\(?P<mark>{_MARKS})|&#(?P<number>\d{{1,5}});|{CODE_SPAN}|`+"


def escape(text: str, *, starts_line: bool = False) -> str:
    """Return markdown that reads as `text`, less the white space around it.

    A closed code fence stays as it is. One on the first line does so only with `starts_line`: no label is before it.
    """
    text = text.strip()
    pieces = []
    position = 0
    for fence in _FENCE.finditer(text):
        if (fence.start() or starts_line) and _can_stay(fence):
            pieces += [_escape_lines(text[position : fence.start()]), fence[0]]
            position = fence.end()
    return "".join([*pieces, _escape_lines(text[position:])])


def _can_stay(fence: re.Match[str]) -> bool:
    """Whether the fence's lines come back unchanged, and are harmless even where markdown sees no fence."""
    lines = [line for line in fence[0].split("\n") if line]
    is_aligned = all(line.startswith(fence["indent"]) for line in lines)
    return is_aligned and not re.search(_NOT_IN_A_FENCE, fence[0]) and not any(map(_is_label, lines))


def _is_label(line: str) -> bool:
    return bool(FIELD.match(line) or LABELLED_CHECK.match(line))


def _escape_lines(text: str) -> str:
    return "\n".join(map(_escape_line, text.split("\n")))


def _escape_line(line: str) -> str:
    line = re.sub(_INLINE, _escape_inline, line)
    if start := re.match(_LINE_START, line):
        return f"{start[0]}\\{line[start.end() :]}"
    if _is_label(line):
        return re.sub("[:：]", _escape_colon, line, count=1)
    return line


def _escape_inline(found: re.Match[str]) -> str:
    if found["span"]:
        return found["span"]
    if found["unsafe"]:
        return _by_number(found)
    return "\\" + found[0]


def _escape_colon(found: re.Match[str]) -> str:
    return r"\:" if found[0] == ":" else _by_number(found)


def _by_number(found: re.Match[str]) -> str:
    return f"&#{ord(found[0])};"


def escape_title(title: str) -> str:
    """As `escape`, on one line, and safe between an id and the end of a heading."""
    lines = _escape_lines(title.strip())
    line = re.sub(r"(?<!\\)((?:\\\\)*+)\\\n", r"\1\\\\\n", lines).replace("\n", "&#10;")
    return re.sub(r"^[-:.)–—]|(?<=\s)#(?=#*$)", _by_number, line)


def unescape(markdown: str) -> str:
    """Return the text that the markdown stands for. Code spans and fences are taken as they are."""
    if "\\" not in markdown and "&#" not in markdown:
        return markdown
    return re.sub(_ESCAPED, _unescape_one, markdown)


def _unescape_one(found: re.Match[str]) -> str:
    if found["number"]:
        return chr(int(found["number"]))
    return found["mark"] or found[0]


def fits_code_span(code: str) -> bool:
    return bool(code) and not _NO_CODE.search(code)


def most_backticks(text: str) -> int:
    """Return the longest run of them, which a code span or a fence around `text` must exceed."""
    return max(map(len, re.findall("`+", text)), default=0)


def code_fence(text: str, language: str = "") -> str:
    """Return the text in a fence that nothing in it can close."""
    fence = "`" * max(3, most_backticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def first_line_ending(text: str) -> str:
    found = re.search("\r\n|\n|\r", text)
    return found[0] if found else "\n"


def code_span(code: str) -> str:
    """Return a command or a path in as many backticks as it needs."""
    code = code.strip()
    if not fits_code_span(code):
        cause = f"A command or a path must be one line of text, not {code!r}."
        raise PadError(cause, "put longer commands in a script.", ErrorKind.BAD_INPUT)
    if "`" not in code:
        return f"`{code}`"
    ticks = "`" * (most_backticks(code) + 1)
    return f"{ticks} {code} {ticks}"


def bullet(markdown: str) -> list[str]:
    """Return the lines of one list item."""
    first, *rest = markdown.split("\n")
    return [f"- {first}", *(f"  {line}" if line else "" for line in rest)]
