"""An old scratchpad as sections, and the plans that were stacked in it."""

import re
from functools import cached_property

from padwork.importer.items import Item, read_items
from padwork.importer.words import EARLIER, NAMES, SCRATCHPAD, SYNONYMS, bare, read_title
from padwork.scratchpad.outline import Heading, Part, Quoted, scan
from padwork.workspace.errors import PadError

_LINE_NUMBER = re.compile(r"^ *\d{1,6}[|→]", re.MULTILINE)
_UNCLOSED_TRIES = 5


class Section:
    def __init__(self, heading: Heading, part: Part | None) -> None:
        self.row, self.level, self.title, self.part = *heading, part
        self.lines: list[str] = []
        """Without the heading."""

    @cached_property
    def root(self) -> Item:
        return read_items(self.lines)


def read_sections(text: str) -> list[Section]:
    """The first holds whatever stands before any heading."""
    lines, headings = _scan(text)
    named = {part for heading in headings if (part := _named(heading.title, NAMES))}
    synonyms = {part: pattern for part, pattern in SYNONYMS.items() if part not in named}
    sections, grouped, previous = [Section(Heading(-1, 0, ""), None)], None, -1
    for heading in headings:
        current, part, title = sections[-1], _named(heading.title, NAMES), read_title(heading.title)
        holds_tasks = current.part in (Part.TASKS, Part.BOARD)
        if current.part is Part.LESSONS and previous == current.row and _is_blank(lines[previous + 1 : heading.row]):
            grouped = current  # under "# Lessons", a "##" is one of its groups if the lessons begin with one
        has_groups, previous = holds_tasks or grouped is current, heading.row
        is_inner = heading.level > max(current.level, 0 if has_groups else 2)
        if title.is_task or title.is_phase or not title.text:
            is_inner |= holds_tasks and heading.level >= current.level
            part = None
        if not current.level or not is_inner or (part and part is not current.part):
            sections.append(Section(heading, part or _named(heading.title, synonyms)))
    for section, end in zip(sections, [*(after.row for after in sections[1:]), len(lines)], strict=True):
        section.lines = lines[section.row + 1 : end]
    return sections


def _is_blank(lines: list[str]) -> bool:
    return not "".join(lines).strip()


def _scan(text: str) -> tuple[list[str], list[Heading]]:
    """As `scan`, but forgiving: of an editor's line numbers, a fence left open, and titles that are no headings."""
    if len(_LINE_NUMBER.findall(text)) > max(text.count("\n") // 2, 2):
        text = _LINE_NUMBER.sub("", text)
    for _ in range(_UNCLOSED_TRIES):
        lines, headings, faults = scan(text)
        if not faults:
            break
        row = faults[0].line - 1
        if lines[row].startswith(("<<<<<<<", ">>>>>>>")):
            raise PadError(f"Line {row + 1}: {faults[0].text}.", "finish the merge, then import again.")
        text = "".join([*lines[:row], "\\", lines[row].lstrip(), *lines[row + 1 :]])
    lines = [type(line)(line.rstrip("\r\n")) for line in lines]
    rows = {heading.row: heading for heading in headings}
    missing = {part.casefold() for part in NAMES.keys() - {_named(heading.title, NAMES) for heading in headings}}
    for row, line in enumerate(lines):
        may_be_title = type(line) is not Quoted and len(line) < 60 and not line.startswith((" ", "\t", "- ", "* "))
        if may_be_title and bare(line).rstrip(":").replace("’", "'").casefold() in missing:
            rows[row] = Heading(row, 2, bare(line))
        if row in rows and re.fullmatch(r"\s*(?:-+|=+)\s*", "".join(lines[row + 1 : row + 2])):
            lines[row + 1] = ""
    return lines, sorted(rows.values())


def _named(title: str, names: dict[Part, re.Pattern[str]]) -> Part | None:
    words = read_title(title).text
    return next((part for part, pattern in names.items() if pattern.search(words)), None)


def split_plans(sections: list[Section]) -> list[list[Section]]:
    """A goal begins a new plan, together with the title above it, once the plan before has a goal and more.

    What stands under a heading such as "Archive" is the first plan, wherever it is.
    """
    plans: list[list[Section]] = [[]]
    earlier: list[Section] = []
    has_goal, level = False, 0
    for section in sections:
        if not level or section.level <= level:
            level = section.level if not section.part and EARLIER.search(bare(section.title)) else 0
        if level:
            earlier.append(section)
            continue
        if section.part is Part.GOAL and has_goal and (last := plans[-1][-1]).part is not Part.GOAL:
            plans.append([plans[-1].pop()] if last.part is None and last.level < section.level else [])
        has_goal |= section.part is Part.GOAL
        plans[-1].append(section)
    return [earlier, *plans] if earlier else plans


def split_rules(text: str) -> tuple[str, str]:
    """A rule file's rules, and the scratchpad and lessons that were kept among them."""
    lines, headings, _ = scan(text)
    starts, level = {}, 0
    for heading in headings:
        if not level or heading.level <= level:
            is_start = SCRATCHPAD.fullmatch(bare(heading.title)) or _named(heading.title, NAMES)
            level = heading.level if is_start or (level and _named(heading.title, SYNONYMS)) else 0
            starts[heading.row] = bool(level)
    halves: tuple[list[str], list[str]] = ([], [])
    inside = False
    for row, line in enumerate(lines):
        # What `pad init` adds to the end of the file is a rule, whatever heading it falls under.
        inside = starts.get(row, inside) and not line.startswith("<!-- padwork")
        halves[inside].append(line)
    return "".join(halves[0]), "".join(halves[1])
