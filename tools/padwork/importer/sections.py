"""An old scratchpad as sections, and the plans that were stacked in it."""

import re
from functools import cached_property

from padwork.importer.items import Item, read_items
from padwork.importer.words import EARLIER, NAMES, SCRATCHPAD, SYNONYMS, bare, read_title
from padwork.scratchpad.outline import Heading, Part, Quoted, scan
from padwork.workspace.errors import ErrorKind, PadError

_LINE_NUMBER = re.compile(r"^ *\d{1,6}[|→]", re.MULTILINE)
_UNCLOSED_TRIES = 5


class OldSection:
    def __init__(self, heading: Heading, part: Part | None) -> None:
        self.row = heading.row
        self.level = heading.level
        self.title = heading.title
        self.part = part
        self.lines: list[str] = []
        """Without the heading."""

    @cached_property
    def root(self) -> Item:
        return read_items(self.lines)


def read_sections(text: str) -> list[OldSection]:
    """The first holds whatever stands before any heading."""
    lines, headings = _scan(text)
    synonyms = _synonyms_in_use(headings)
    sections = [OldSection(Heading(-1, 0, ""), None)]
    grouped_lessons = None
    for heading in headings:
        current = sections[-1]
        if current.part is Part.LESSONS and _is_blank(lines[current.row + 1 : heading.row]):
            grouped_lessons = current  # under "# Lessons", a "##" is one of its groups if the lessons begin with one
        part = _part_named(heading)
        is_inner = _is_inner(heading, current, has_groups=grouped_lessons is current)
        if not current.level or not is_inner or (part and part is not current.part):
            sections.append(OldSection(heading, part or _named(heading.title, synonyms)))
    _share_out(lines, sections)
    return sections


def _synonyms_in_use(headings: list[Heading]) -> dict[Part, re.Pattern[str]]:
    """A looser title counts only for a part that no heading calls by its usual name."""
    named = {_named(heading.title, NAMES) for heading in headings}
    return {part: pattern for part, pattern in SYNONYMS.items() if part not in named}


def _share_out(lines: list[str], sections: list[OldSection]) -> None:
    """Give each section the lines between its heading and the next section's."""
    end = len(lines)
    for section in reversed(sections):
        section.lines = lines[section.row + 1 : end]
        end = section.row


def _part_named(heading: Heading) -> Part | None:
    return None if _is_about_tasks(heading) else _named(heading.title, NAMES)


def _is_about_tasks(heading: Heading) -> bool:
    """Whether it names a task, a phase or only a state."""
    title = read_title(heading.title)
    return title.is_task or title.is_phase or not title.text


def _is_inner(heading: Heading, section: OldSection, *, has_groups: bool) -> bool:
    """Whether the heading is a part of the section above it."""
    holds_tasks = section.part in (Part.TASKS, Part.BOARD)
    if holds_tasks and _is_about_tasks(heading):
        return heading.level >= section.level
    if holds_tasks or has_groups:
        return heading.level > section.level
    return heading.level > max(section.level, 2)


def _is_blank(lines: list[str]) -> bool:
    return not "".join(lines).strip()


def _scan(text: str) -> tuple[list[str], list[Heading]]:
    """As `scan`, but forgiving: of an editor's line numbers, a fence left open, and titles that are no headings."""
    if len(_LINE_NUMBER.findall(text)) > max(text.count("\n") // 2, 2):
        text = _LINE_NUMBER.sub("", text)
    lines, headings = _scan_past_open_fences(text)
    lines = [type(line)(line.rstrip("\r\n")) for line in lines]
    rows = {heading.row: heading for heading in headings}
    named = {_named(heading.title, NAMES) for heading in headings}
    missing = {part.casefold() for part in NAMES if part not in named}
    for row, line in enumerate(lines):
        if _is_plain_title(line, missing):
            rows[row] = Heading(row, 2, bare(line))
        if row in rows and re.fullmatch(r"\s*(?:-+|=+)\s*", "".join(lines[row + 1 : row + 2])):
            lines[row + 1] = ""
    return lines, sorted(rows.values())


def _is_plain_title(line: str, titles: set[str]) -> bool:
    """Whether the line is one of these casefolded titles, though it may not be written as a heading."""
    if type(line) is Quoted or len(line) >= 60 or line.startswith((" ", "\t", "- ", "* ")):
        return False
    return bare(line).rstrip(":").replace("’", "'").casefold() in titles


def _scan_past_open_fences(text: str) -> tuple[list[str], list[Heading]]:
    for _ in range(_UNCLOSED_TRIES):
        lines, headings, faults = scan(text)
        if not faults:
            break
        row = faults[0].line - 1
        if lines[row].startswith(("<<<<<<<", ">>>>>>>")):
            cause = f"Line {row + 1}: merge-conflict markers."
            raise PadError(cause, "finish the merge, then import again.", ErrorKind.CONFLICT)
        text = "".join([*lines[:row], "\\", lines[row].lstrip(), *lines[row + 1 :]])
    return lines, headings


def _named(title: str, names: dict[Part, re.Pattern[str]]) -> Part | None:
    words = read_title(title).text
    return next((part for part, pattern in names.items() if pattern.search(words)), None)


def split_plans(sections: list[OldSection]) -> list[list[OldSection]]:
    """A goal begins a new plan, together with the title above it, once the plan before has a goal and more.

    What stands under a heading such as "Archive" is the first plan, wherever it is.
    """
    plans: list[list[OldSection]] = [[]]
    earlier: list[OldSection] = []
    has_goal = False
    archive_level = 0  # of the heading such as "Archive" that we are under, if any
    for section in sections:
        if not archive_level or section.level <= archive_level:
            is_archive = not section.part and EARLIER.search(bare(section.title))
            archive_level = section.level if is_archive else 0
        if archive_level:
            earlier.append(section)
            continue
        if section.part is Part.GOAL and has_goal:
            _begin_plan(plans, section)
        has_goal |= section.part is Part.GOAL
        plans[-1].append(section)
    return [earlier, *plans] if earlier else plans


def _begin_plan(plans: list[list[OldSection]], goal: OldSection) -> None:
    """Begin a plan for the goal, moving the title above it there. Two goals in a row belong to one plan."""
    above = plans[-1][-1]
    if above.part is None and above.level < goal.level:
        plans.append([plans[-1].pop()])
    elif above.part is not Part.GOAL:
        plans.append([])


def split_rules(text: str) -> tuple[str, str]:
    """A rule file's rules, and the scratchpad and lessons that were kept among them."""
    lines, headings, _ = scan(text)
    starts = {}
    level = 0
    for heading in headings:
        if not level or heading.level <= level:
            is_start = SCRATCHPAD.fullmatch(bare(heading.title)) or _named(heading.title, NAMES)
            level = heading.level if is_start or (level and _named(heading.title, SYNONYMS)) else 0
            starts[heading.row] = bool(level)
    rules = []
    scratchpad = []
    inside = False
    for row, line in enumerate(lines):
        # What `pad init` adds to the end of the file is a rule, whatever heading it falls under.
        inside = starts.get(row, inside) and not line.startswith("<!-- padwork")
        if inside:
            scratchpad.append(line)
        else:
            rules.append(line)
    return "".join(rules), "".join(scratchpad)
