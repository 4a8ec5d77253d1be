"""The goal, the challenges, the criteria and the user's own sections, carried over in their own words."""

import re

from padwork.importer.sections import OldSection
from padwork.importer.tasks import FoundTask
from padwork.importer.words import SCRATCHPAD, bare, is_placeholder
from padwork.scratchpad.outline import HEADING_ID, MARKER, Part, Quoted, part_named, scan
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Reading
from padwork.scratchpad.text import FIELD, code_fence, escape

_PROSE = (Part.GOAL, Part.CHALLENGES, Part.CRITERIA)


def with_prose(
    plan: Plan, sections: list[OldSection], current: list[OldSection], tasks: list[FoundTask], remark: str
) -> str:
    """Return the plan's text, with the prose of the opening and of the `current` plan's sections added."""
    taken = _rows_of(tasks)
    listing = _sections_of(tasks)
    has_goal = any(section.part is Part.GOAL for section in current)
    preamble = sections[0]
    opening, title = _opening(sections)
    front_matter = _front_matter(preamble.lines)
    head = [*front_matter, _heading(1, title), MARKER, remark]
    tail = []
    for section in dict.fromkeys([*opening, *current]):
        lines = [line for row, line in enumerate(section.lines) if (section, row) not in taken]
        if section is preamble:
            lines = lines[len(front_matter) :]
        body = _inert(lines, section.part)
        if not has_goal and _can_serve_as_goal(section, body, listing):
            plan.document.append(Part.GOAL, body)
        elif section in opening:
            if body:
                head += ["", *body]
        elif section.part in _PROSE:
            _add_prose(plan, section.part, section.title, body)
        elif _is_the_users_own(section, listing) and not is_placeholder(" ".join(body)):
            tail += ["", _heading(2, section.title), *body]
    return _between(head, plan, tail)


def _rows_of(tasks: list[FoundTask]) -> set[tuple[OldSection, int]]:
    """Return each line that has gone into a task, as its section and its row there."""
    rows: set[tuple[OldSection, int]] = set()
    for task in tasks:
        for item in task.item.walk():
            rows.update((task.section, row) for row in item.lines)
    return rows


def _sections_of(tasks: list[FoundTask]) -> set[OldSection]:
    """Return the sections that list these tasks or their twins."""
    sections = set()
    for task in tasks:
        sections.add(task.section)
        if task.twin:
            sections.add(task.twin.section)
    return sections


def _can_serve_as_goal(section: OldSection, body: list[str], listing: set[OldSection]) -> bool:
    """Whether it is a section called "Scratchpad" that has prose beside its tasks."""
    return bool(body and section in listing and SCRATCHPAD.fullmatch(bare(section.title)))


def _between(head: list[str], plan: Plan, tail: list[str]) -> str:
    """Return the plan's text with `head` in place of its title and marker, and `tail` at its end."""
    _, _, after_marker = plan.text().partition(MARKER)
    return "\n".join(head) + after_marker + "".join(f"{line}\n" for line in tail)


def _opening(sections: list[OldSection]) -> tuple[list[OldSection], str]:
    """Return the sections whose text stays at the top of the file, and the file's title."""
    if len(sections) > 1 and sections[1].level == 1 and not sections[1].part:
        return sections[:2], sections[1].title
    return sections[:1], "Scratchpad"


def _is_the_users_own(section: OldSection, listing: set[OldSection]) -> bool:
    """A board that gave no task is kept as such a section too."""
    return not section.part or (section.part is Part.BOARD and section not in listing)


def _add_prose(plan: Plan, part: Part, title: str, body: list[str]) -> None:
    if re.search("[:：] ?.", title):  # a heading such as "Goal: sell seeds" says something itself
        body = [f"**{bare(title)}**", *body]
    if body:
        plan.document.append(part, body, apart=len(plan.document.section(part).blocks) > 1)


def _front_matter(lines: list[str]) -> list[str]:
    if not (lines and type(lines[0]) is Quoted and lines[0].startswith("---")):
        return []
    last = next(row for row, line in enumerate(lines) if row and line.rstrip() == "---")
    return lines[: last + 1]


def _heading(level: int, title: str) -> str:
    if part_named(title) or HEADING_ID.match(title):
        title = f"Imported: {title}"
    return f"{'#' * level} {title}"


def _inert(lines: list[str], part: Part | None) -> list[str]:
    """Return the lines as they were, but for those that would read as a section, a task or a check."""
    text = "\n".join(lines).strip("\n").rstrip()
    scanned, headings, _ = scan(text)
    lines = [line.rstrip("\n") for line in scanned]
    for row, level, title in headings:
        lines[row] = _heading(max(level, 3), title)
    if part is Part.CRITERIA:
        lines = [escape(line) if FIELD.match(line) else line for line in lines]
    # Indented text reads otherwise when it comes to stand after another section's list.
    if _is_only_prose(lines, part) and (not text[:1].isspace() or _is_only_prose(["- item", "", *lines], part)):
        return lines
    return fenced(text).split("\n")


def _is_only_prose(lines: list[str], part: Part | None) -> bool:
    home = Part.CRITERIA if part is Part.CRITERIA else Part.GOAL
    trial = Reading("\n".join([f"## {home}", *lines, "", "## End\n"]))
    _, checks = trial.criteria()
    return len(trial.document.sections) == 3 and not trial.faults and not checks


def fenced(text: str) -> str:
    return code_fence(text, "markdown")
