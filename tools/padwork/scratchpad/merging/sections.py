"""Merging the text of two scratchpads: our file, with their changes made to it. Ours keeps its layout."""

from collections import Counter
from collections.abc import Collection, Hashable

from padwork.scratchpad.archive import write_count
from padwork.scratchpad.board import own_lines
from padwork.scratchpad.document import is_blank
from padwork.scratchpad.merging.sides import Side, Sides
from padwork.scratchpad.merging.tasks import latest_common
from padwork.scratchpad.merging.three_way import Chooser, merge_items
from padwork.scratchpad.outline import Block, Part, Section
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Entry
from padwork.scratchpad.task import CHECKS, find_fields
from padwork.workspace.text import one_line

_LISTS = (Part.REQUESTS, Part.ASSUMPTIONS, Part.TASKS, Part.BOARD, Part.STANDING, Part.FEEDBACK, Part.LESSONS)
_IN_OWN_WORDS = (Part.ASSUMPTIONS, Part.LESSONS)


def merge_text(sides: Sides, live_ids: Collection[str], archived: Collection[Entry], chooser: Chooser) -> str:
    """Return a scratchpad with these tasks, and the prose and list items of both sides. Our side is used up.

    Tasks' fields and states, guards, criteria's checks and requests are left for `plans` to put right.
    """
    for side in sides:
        write_count(side.live, 0)
    for task_id in live_ids:
        if task_id in sides.ours.live.tasks and task_id in sides.theirs.tasks:
            _merge_task_text(sides, task_id, chooser)
    for part in _LISTS:
        _merge_list(sides, part, live_ids, archived, chooser)
    _merge_prose(sides, chooser)  # last, since a section that it adds ends the file
    return sides.ours.live.text()


def _merge_task_text(sides: Sides, task_id: str, chooser: Chooser) -> None:
    """Take their lines if we left the task's alone. Otherwise merge the notes, and the remarks on the board."""
    common = latest_common(sides, task_id)
    base, ours, theirs = (_task_block(side, task_id) for side in (common, sides.ours, sides.theirs))
    if ours.lines == base.lines:
        ours.lines = list(theirs.lines)
    elif theirs.lines not in (base.lines, ours.lines):
        notes = chooser.lines(f"{task_id}'s notes", _notes(base), _notes(ours), _notes(theirs))
        if notes != _notes(ours):
            fields = [line for field in find_fields(ours.lines) for line in ours.lines[field.start : field.end]]
            gap = ["\n"] if notes and notes[0].strip() else []
            ours.lines = [ours.lines[0], *fields, *gap, *notes]
    line = sides.ours.live.board[task_id]
    line.lines[own_lines(line.lines) :] = merge_items(*(_remarks(side, task_id) for side in sides))


def _task_block(side: Side, task_id: str) -> Block:
    place = side.file_of(task_id).places.get(task_id)
    return place.block if place else Block([])


def _notes(block: Block) -> list[str]:
    field_rows = {row for field in find_fields(block.lines) for row in range(field.start, field.end)}
    return [line for row, line in enumerate(block.lines) if row and row not in field_rows]


def _remarks(side: Side, task_id: str) -> list[str]:
    block = side.file_of(task_id).board.get(task_id)
    return block.lines[own_lines(block.lines) :] if block else []


def _merge_prose(sides: Sides, chooser: Chooser) -> None:
    """Merge each section that is no list by lines. That includes the sections which people added."""
    base, ours, theirs = (_prose_sections(side.live) for side in sides)
    document = sides.ours.live.document
    for key in base | theirs:
        before, mine, others = (_prose_lines(sections.get(key)) for sections in (base, ours, theirs))
        merged = chooser.lines(f'the section "{key[0]}"', before, mine, others)
        if merged == mine:
            continue
        section = ours.get(key)
        if not section:
            document.end_with("".join(merged))
            continue
        lines = [*merged, *_check_lines(section)]
        section.head.lines = []
        section.blocks[:] = [Block(lines)]
        if lines and section is not document.sections[-1]:
            section.blocks.append(Block(["\n"]))


def _prose_sections(plan: Plan) -> dict[tuple[str, int], Section]:
    """Name each section by its heading, and by how many before it have the same."""
    sections = {}
    seen: Counter[str] = Counter()
    for section in plan.document.sections:
        if section.part not in _LISTS:
            name = section.part or "".join(section.head.lines).strip("#=- \n")
            if section.part is None and section.level == 1 and not seen["the title"]:
                name = "the title"
            sections[name, seen[name]] = section
            seen[name] += 1
    return sections


def _prose_lines(section: Section | None) -> list[str]:
    """Return the heading and the text, less the criteria's checks and the blank lines at the end."""
    if not section:
        return []
    checks = set(_check_lines(section))
    lines = [line for block in (section.head, *section.blocks) for line in block.lines if line not in checks]
    while lines and lines[-1].isspace():
        lines.pop()
    return lines


def _check_lines(section: Section) -> list[str]:
    if section.part is not Part.CRITERIA:
        return []
    lines = [line for block in section.blocks for line in block.lines]
    return [line for field in find_fields(lines) if field.name in CHECKS for line in lines[field.start : field.end]]


def _merge_list(
    sides: Sides, part: Part, live_ids: Collection[str], archived: Collection[Entry], chooser: Chooser
) -> None:
    """Merge a section that is a list of items into our document."""
    base, ours, theirs = (_items(side.live, part) for side in sides)
    if part is Part.FEEDBACK:
        base = _without_one_sided_feedback(base, sides, live_ids)
    versions = [list(items.values()) for items in (base, ours, theirs)]
    merged = _merge_keys(part, versions, chooser)
    wanted = _wanted_counts(part, merged, live_ids, archived)
    if part in (Part.TASKS, Part.BOARD):
        for side in (sides.theirs, sides.ours):  # a task may come back from the archive
            theirs |= _task_items(side.archive, part)
    _write_wanted(sides.ours.live, part, wanted, ours, theirs)


def _without_one_sided_feedback(
    base: dict[Block, Hashable], sides: Sides, live_ids: Collection[str]
) -> dict[Block, Hashable]:
    """Leave out the base's feedback on tasks that only one side has, so that each comes with all its feedback."""
    one_sided = (sides.ours.tasks.keys() ^ sides.theirs.tasks.keys()).intersection(live_ids)
    return {block: key for block, key in base.items() if not (isinstance(key, Entry) and key.task in one_sided)}


def _merge_keys(part: Part, versions: list[list[Hashable]], chooser: Chooser) -> list[Hashable]:
    """Merge the base's items, ours and theirs. Only items in people's own words can conflict."""
    if part in _IN_OWN_WORDS:
        return chooser.items(f'an item of "{part}"', *versions)
    return merge_items(*versions)


def _wanted_counts(
    part: Part, merged: list[Hashable], live_ids: Collection[str], archived: Collection[Entry]
) -> Counter[Hashable]:
    """Return how many times the merged section holds each item."""
    if part is Part.FEEDBACK:
        return Counter(key for key in merged if key not in archived)
    if part in (Part.TASKS, Part.BOARD):
        wanted: Counter[Hashable] = Counter(key for key in merged if not isinstance(key, tuple))
        wanted.update((part, task_id) for task_id in live_ids)
        return wanted
    return Counter(merged)


def _write_wanted(
    plan: Plan, part: Part, wanted: Counter[Hashable], ours: dict[Block, Hashable], theirs: dict[Block, Hashable]
) -> None:
    """Cut our blocks that are not wanted, and append theirs that are. Uses up `wanted`."""
    unwanted = set()
    for block, key in [*ours.items(), *theirs.items()]:
        if wanted[key] <= 0:
            unwanted.add(block)
        elif block not in ours:
            stands_apart = part is Part.TASKS or not block.lines[0].lstrip().startswith("- ")
            plan.document.append(part, block.lines, apart=stands_apart)
        wanted[key] -= 1
    plan.document.cut(part, unwanted)


def _items(plan: Plan, part: Part) -> dict[Block, Hashable]:
    """Return what tells each of a section's blocks from the others. Guards and requests are merged as values."""
    known = {**_task_items(plan, part), **plan.entries}
    return {
        block: known.get(block) or one_line("".join(block.lines)).lstrip("-*+ ")
        for block in plan.document.blocks(part)
        if not (is_blank(block) or plan.standing.get(block) or block in plan.requests)
    }


def _task_items(plan: Plan, part: Part) -> dict[Block, Hashable]:
    if part is Part.TASKS:
        return {place.block: (part, task_id) for task_id, place in plan.places.items()}
    if part is Part.BOARD:
        return {block: (part, task_id) for task_id, block in plan.board.items() if task_id in plan.tasks}
    return {}
