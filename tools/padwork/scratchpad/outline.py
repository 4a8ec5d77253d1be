"""The file as sections of blocks of lines. Joining them again gives the same bytes."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

import pyromark

from padwork.scratchpad.text import BULLET, unescape

FORMAT = 1
MARKER = f"<!-- padwork format {FORMAT} -->"
TASK_ID = r"[Tt]\d{1,9}(?:\.\d{1,9})*\b"


class Part(StrEnum):
    """The sections that Padwork reads, in their usual order."""

    REQUESTS = "Requests"
    GOAL = "Background and Motivation"
    CHALLENGES = "Key Challenges and Analysis"
    ASSUMPTIONS = "Assumptions"
    CRITERIA = "Verifiable Success Criteria"
    TASKS = "High-level Task Breakdown"
    BOARD = "Project Status Board"
    STANDING = "Standing Checks"
    FEEDBACK = "Executor's Feedback or Assistance Requests"
    LESSONS = "Lessons"
    TOOLS = "Tools"


TEMPLATE = f"# Scratchpad\n{MARKER}\n" + "".join(f"\n## {part}\n" for part in Part if part is not Part.TOOLS)


class Fault(NamedTuple):
    line: int
    text: str
    """What is wrong, and its fix."""
    fatal: bool = False
    """Writing could lose or misplace text, so nothing is written until it is fixed."""


class Quoted(str):
    """A line inside a code fence, a comment or front matter: never structure."""


class Heading(NamedTuple):
    row: int
    level: int
    title: str


class Block:
    """Lines that are edited as one, each with its own ending. `number` is the first one's place when it was read."""

    __slots__ = ("lines", "number")

    def __init__(self, lines: list[str], number: int = 0) -> None:
        self.lines = lines
        self.number = number


class Section(NamedTuple):
    part: Part | None
    level: int
    head: Block
    blocks: list[Block]
    subheadings: list[Heading]


def _letters(title: str) -> str:
    return re.sub(r"\([^()]*\)|&amp;|\band\b|[^a-z]", "", title.lower())


_PARTS = {_letters(part): part for part in Part} | {"lessonslearned": Part.LESSONS, "successcriteria": Part.CRITERIA}
_ATX = re.compile(r"\s*+(#{1,6})\s")
_UNDERLINE = re.compile(r"\s*+[-=]++\s*+")
_FRONT_MATTER = re.compile(r"---[ \t]*\n(?=[\w-]+:)(?:.*\n){1,200}?---[ \t]*$", re.MULTILINE)
_CONFLICT = re.compile(r"^<{7}(?: |$)|^>{7} ", re.MULTILINE)
_ITEM = re.compile(rf"(\s*+)(?:{BULLET}(?:\s+|$)|(?=\[.?\]))")
_RULE = re.compile(r"\s*+([-*_])(?:\s*+\1){2,}+\s*$")
HEADING_ID = re.compile(rf"[\W_]*+({TASK_ID})")


def part_named(title: str) -> Part | None:
    return _PARTS.get(_letters(title))


def scan(text: str) -> tuple[list[str], list[Heading], list[Fault]]:
    """The lines, with `Quoted` ones marked; the headings; and the faults that make the structure unsafe."""
    lines = io.StringIO(text, newline="").readlines()
    source = text.replace("\r\n", "\n").replace("\r", "\n")
    if front := _FRONT_MATTER.match(source):
        count = front[0].count("\n")
        source = "\n" * count + source[front.end() :]
        lines[: count + 1] = map(Quoted, lines[: count + 1])
    source += "\n\n# end"  # a heading that only an unclosed fence or comment can swallow
    data = source.encode()
    headings = []
    row = 0
    offset = 0
    for kind, start, end in _blocks(source):
        row += data.count(b"\n", offset, start)
        offset = start
        if row >= len(lines):
            break
        if kind == "Heading":
            headings += _heading(row, lines)
        elif data.startswith((b"```", b"~~~", b"<!--"), start) or end == len(data):
            stop = row + data.count(b"\n", start, end - 1) + 1
            text_before = data[data.rfind(b"\n", 0, start) + 1 : start].strip()
            first = row + 1 if text_before else row
            lines[first:stop] = map(Quoted, lines[first:stop])
    faults = []
    if row < len(lines):
        faults.append(Fault(row + 1, "this code fence or comment is never closed; close it", fatal=True))
    if "<<<<<<<" in source or ">>>>>>>" in source:
        faults += _first_conflict(lines)
    return lines, headings, faults


def _first_conflict(lines: list[str]) -> list[Fault]:
    for number, line in enumerate(lines, 1):
        if type(line) is not Quoted and _CONFLICT.match(line.rstrip("\r\n")):
            text = "merge-conflict markers; `pad resolve` merges the plan, and leaves only what needs a person"
            return [Fault(number, text, fatal=True)]
    return []


def _blocks(source: str) -> Iterator[tuple[str, int, int]]:
    for event, span in pyromark.events_with_range(source):
        if type(event) is dict and (tag := event.get("Start")):
            kind = tag if type(tag) is str else next(iter(tag))  # type: ignore[call-overload]
            if kind in ("Heading", "CodeBlock", "HtmlBlock"):
                yield kind, span["start"], span["end"]


def _heading(index: int, lines: list[str]) -> list[Heading]:
    line = lines[index]
    if marks := _ATX.match(line):
        title = line[marks.end() :].strip()
        bare = title.rstrip("#")
        return [Heading(index, len(marks[1]), bare.rstrip() if bare[-1:].isspace() else title)]
    # Underlined text is mostly a paragraph above a rule, so it counts only when it names a section.
    underlined = _UNDERLINE.fullmatch("".join(lines[index + 1 : index + 2]))
    if underlined and part_named(line) and not _ITEM.match(line):
        return [Heading(index, 2, line.strip())]
    return []


def split_sections(lines: list[str], headings: list[Heading]) -> list[Section]:
    """Each section has its body as one block. The first holds whatever stands before any heading."""
    sections = [Section(None, 0, Block([], 1), [], [])]
    for heading in headings:
        current = sections[-1]
        part = None if HEADING_ID.match(heading.title) else part_named(heading.title)
        if _begins_a_section(heading, part, current):
            count = 1 if _ATX.match(lines[heading.row]) else 2
            head = Block(lines[heading.row : heading.row + count], heading.row + 1)
            sections.append(Section(part, heading.level, head, [], []))
        else:
            current.subheadings.append(heading)
    ends = [section.head.number - 1 for section in sections[1:]] + [len(lines)]
    for section, end in zip(sections, ends, strict=True):
        start = section.head.number - 1 + len(section.head.lines)
        section.blocks.append(Block(lines[start:end], start + 1))
    return sections


def _begins_a_section(heading: Heading, part: Part | None, current: Section) -> bool:
    if current.part is Part.TASKS and HEADING_ID.match(heading.title):
        return False
    is_under_the_title = current.part is None and current.level <= 1
    if heading.level <= current.level or is_under_the_title:
        return True
    # "### Tools" or "### Lessons" under a task is a note; the longer names are unmistakable at any depth.
    return part is not None and (heading.level <= 2 or " " in part)


def split_items(section: Section) -> Iterator[tuple[Block, str]]:
    """Cut a section's body into list items and paragraphs, and yield each with its markdown, less the bullet."""
    body = section.blocks.pop()
    lines = body.lines
    start = 0
    headings = {heading.row + 1 - body.number for heading in section.subheadings}
    while start < len(lines):
        line = lines[start]
        end = start + 1
        markdown = ""
        if line.strip() and type(line) is not Quoted and start not in headings and not _RULE.match(line):
            item = _ITEM.match(line)
            indent = len(item[1]) + 2 if item else 0
            end = _item_end(lines, end, indent, headings)
            markdown = join_item(line[item.end() if item else 0 :], lines[start + 1 : end], indent)
        block = Block(lines[start:end], body.number + start)
        section.blocks.append(block)
        if markdown:
            yield block, markdown
        start = end


def _item_end(lines: list[str], end: int, indent: int, headings: set[int]) -> int:
    for index in range(end, len(lines)):
        line = lines[index]
        if line.startswith("- "):
            break
        if line.isspace():
            continue
        inside = indent and depth(line) >= indent
        runs_on = index == end and type(line) is not Quoted and not _ITEM.match(line) and not _RULE.match(line)
        if index in headings or not (inside or runs_on):
            break
        end = index + 1
    return end


def depth(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def join_item(first: str, rest: list[str], indent: int) -> str:
    """An item's markdown, with its further lines moved left by the item's indent."""
    if not rest:
        return first.strip()
    moved = (line[min(indent, len(line) - len(line.lstrip())) :].rstrip() for line in rest)
    return "\n".join([first.strip(), *moved]).rstrip()


def prose(lines: Iterable[str], decode: Callable[[str], str] = unescape) -> str:
    """Return what the lines say, as text."""
    markdown = "\n".join(line.rstrip() for line in lines).strip("\n")
    if markdown[:1].isspace():
        import textwrap

        markdown = textwrap.dedent(markdown)  # stripping only the first line would nest a list's other items under it
    return decode(markdown.strip())
