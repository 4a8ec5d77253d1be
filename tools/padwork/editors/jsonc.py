"""JSON with comments, edited in place: removing what was inserted gives the same bytes back."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
_TOKEN = re.compile(rf"{_COMMENT}|{_STRING}|[{{}}\[\],:]|[^\s\ufeff{{}}\[\],:\"/]+|[^\s\ufeff]", re.DOTALL)


class Node(NamedTuple):
    key: str | None
    start: int
    """Where its key begins, or its value if it has none."""
    opens: int
    end: int
    value: Any
    children: list["Node"]

    def child(self, key: str) -> "Node | None":
        return next((child for child in reversed(self.children) if child.key == key), None)


def _tokens(text: str, start: int = 0) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(text, start) if not token[0].startswith(("//", "/*")))


def plain(text: str) -> str:
    """Return strict JSON of the same length and lines: the BOM, comments and trailing commas become spaces."""

    def blank(found: re.Match[str]) -> str:
        return found[0] if found[0][0] == '"' else re.sub(r"[^\r\n]", " ", found[0])

    bare = re.sub(rf"{_STRING}|{_COMMENT}|\A\ufeff+", blank, text, flags=re.DOTALL)
    return re.sub(rf"{_STRING}|,(?=\s*[}}\]])", blank, bare)


def parse(text: str) -> Node:
    """Return the top node. Raises `json.JSONDecodeError`, with the line of the fault."""
    strict = plain(text)
    json.loads(strict)
    tokens = _tokens(strict)

    def read(first: re.Match[str], in_object: bool) -> Node:
        key = None
        opening = first
        if in_object:
            key = json.loads(first[0])
            next(tokens)  # the colon
            opening = next(tokens)
        children = []
        last = opening
        if opening[0] in ("{", "["):
            for last in tokens:
                if last[0] in ("}", "]"):
                    break
                if last[0] != ",":
                    children.append(read(last, in_object=opening[0] == "{"))
        value = json.loads(strict[opening.start() : last.end()])
        return Node(key, first.start(), opening.start(), last.end(), value, children)

    return read(next(tokens), in_object=False)


def is_hollow(text: str, node: Node) -> bool:
    """Tell whether an object or a list holds nothing, not even a comment."""
    return not text[node.opens + 1 : node.end - 1].strip()


def insert(text: str, parent: Node, key: str | None, value: object, newline: str) -> str:
    """Add a first member to `parent`, laid out like its neighbours. Being first, it needs no comma in their text."""
    member = "" if key is None else f"{json.dumps(key)}: "
    step = _indent_step(text)
    if parent.children:
        first_member_at = parent.children[0].start
        indent = _indent(text, first_member_at)
    else:
        first_member_at = parent.end
        indent = _indent(text, parent.start) + step
    if "\n" in text[parent.opens : first_member_at]:
        member = f"\n{member}{json.dumps(value, indent=step)}".replace("\n", newline + indent)
    else:
        member += json.dumps(value)
    if parent.children:
        member += ","
    return text[: parent.opens + 1] + member + text[parent.opens + 1 :]


def _indent_step(text: str) -> str:
    found = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return found[1] if found else "  "


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def remove(text: str, parent: Node, node: Node) -> str:
    """Take out a member, the space before it and one comma. Comments around it stay."""
    place = parent.children.index(node)
    previous_end = parent.children[place - 1].end if place else parent.opens + 1
    gap = text[previous_end : node.start]
    start = previous_end + len(gap.rstrip())
    if "//" in gap:  # a line comment needs its line's end
        start = node.start
    cuts = [(start, node.end)]
    for neighbour in (next(_tokens(text, node.end)), next(_tokens(text, previous_end))):
        if neighbour[0] == ",":
            cuts.append(neighbour.span())
            break
    for begin, end in sorted(cuts, reverse=True):
        text = text[:begin] + text[end:]
    return text
