"""An old scratchpad's text as a new one, and what is left over for the archive. Nothing here touches a file."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from padwork.importer.items import Form, Item
from padwork.importer.sections import Section, read_sections, split_plans
from padwork.importer.tasks import Found, find_tasks
from padwork.importer.words import DONE_WHEN, LONGEST, PLACEHOLDER, SCRATCHPAD, bare
from padwork.scratchpad.board import Mark, State
from padwork.scratchpad.outline import HEADING_ID, MARKER, TEMPLATE, Part, Quoted, part_named, scan
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Reading
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import FIELD, bullet, escape, first_line_ending, most_backticks
from padwork.workspace.text import clip

_TITLE_BYTES = 200
_PROSE = (Part.GOAL, Part.CHALLENGES, Part.CRITERIA)


class Conversion(NamedTuple):
    text: str
    left_over: str
    """Every section that has a line which `text` does not hold as it was, in a code fence."""
    tasks: list[Task]
    lessons: list[str]
    conflicts: list[str]
    old_plans: int


def convert(old: str, next_id: Callable[[], str], remark: str) -> Conversion:
    """`remark` goes under the title."""
    source = old.lstrip("\ufeff")
    sections = read_sections(source)
    plans = split_plans(sections)
    current, found = _current(plans)
    plan, conflicts = Plan(TEMPLATE), []
    omitted = [f"{task.title}: only in the breakdown, so archived" for task in found if task.is_omitted]
    found = [task for task in found if not task.is_omitted]
    for task in found:
        added = plan.add(_task(task, next_id()))
        if task.twin and task.twin.state and (task.twin.state is State.DONE) != (added.state is State.DONE):
            said = f"{added.state} on the board, {task.twin.state} in the breakdown"
            conflicts.append(f"{added.id} {added.title}: {said}")
    lessons = list(dict.fromkeys(_remarks(sections, Part.LESSONS, _split)))
    for lesson in lessons:
        plan.document.append(Part.LESSONS, bullet(escape(lesson)))
    for note in _remarks(current, Part.FEEDBACK, lambda root: map(Item.text, root.children)):
        plan.note("", "note", note)
    text = _with_prose(plan, sections, current, found, remark)
    text = old[: len(old) - len(source)] + text.replace("\n", first_line_ending(source))
    left_over = _left_over(source, sections, text)
    return Conversion(text, left_over, list(plan.tasks.values()), lessons, conflicts + omitted, len(plans) - 1)


def _current(plans: list[list[Section]]) -> tuple[list[Section], list[Found]]:
    """The last plan that has work left, and the tasks of every such plan."""
    tasks = [find_tasks(plan) for plan in plans]
    done = {task.title for found in tasks for task in found if not task.is_open}
    live = [index for index, found in enumerate(tasks) if any(_is_left(task, done) for task in found)]
    live = live or [index for index, found in enumerate(tasks) if found][-1:] or [len(plans) - 1]
    return plans[live[-1]], list(_joined([tasks[index] for index in live]))


def _joined(plans: list[list[Found]]) -> Iterator[Found]:
    """A later board passes over a plan that had only a breakdown. A task carried over to the next plan counts once."""
    boards = [index for index, tasks in enumerate(plans) if any(task.section.part is Part.BOARD for task in tasks)]
    for index, (tasks, following) in enumerate(pairwise([*plans, []])):
        if boards and index < boards[-1] and all(task.section.part is Part.TASKS for task in tasks):
            yield from (task._replace(is_omitted=True) for task in tasks if task.is_open)
        else:
            carried = set(takewhile({task.title for task in tasks}.__contains__, (task.title for task in following)))
            yield from (task for task in tasks if not (task.is_open and task.title in carried))


def _is_left(task: Found, done: set[str]) -> bool:
    """A breakdown with no states may have its board under another plan."""
    return task.is_open and not task.is_omitted and (task.state is not None or task.title not in done)


def _task(found: Found, task_id: str) -> Task:
    title, *done_when = DONE_WHEN.split(found.title, maxsplit=1)
    title = title.rstrip(" -–—(;,") or found.title
    short = clip(title, _TITLE_BYTES)
    notes = [found.item.text().partition("\n")[0]] * (short != title or len(found.item.markdown) > LONGEST)
    if found.twin and found.twin.title.casefold() != title.casefold():
        wording, *inline = DONE_WHEN.split(found.twin.title, maxsplit=1)
        notes, done_when = [*notes, wording], done_when + inline
    for item in [found.item, *([found.twin.item] if found.twin else [])]:
        criteria = [part for part in item.walk() if part is not item and DONE_WHEN.match(part.words)]
        done_when += [text for part in criteria for text in _criteria(part)]
        notes.append(item.details(without=criteria))
    origin = [found.item.title.label * found.item.title.is_task, found.group]
    notes += [f"Was: {', in '.join(filter(None, origin))}"] * any(origin)
    done_when = [text for text in dict.fromkeys(done_when) if text.strip()]
    task = Task(task_id, short, done_when=tuple(done_when), notes="\n\n".join(filter(str.strip, dict.fromkeys(notes))))
    if found.state is State.DONE:
        return task._replace(mark=Mark(State.DONE, ticked=True, basis="imported", stamp=task.stamp))
    return task._replace(mark=Mark(found.state or State.TODO))


def _criteria(label: Item) -> list[str]:
    own = f"{label.text().partition(chr(10))[0]}\n{label.details(without=label.children)}"
    return [re.split("[:：]|$", own, maxsplit=1, flags=re.MULTILINE)[1].strip(), *map(Item.text, label.children)]


def _remarks(sections: list[Section], part: Part, split: Callable[[Item], Iterator[str]]) -> Iterator[str]:
    for section in sections:
        if section.part is part:
            yield from (text for text in split(section.root) if not PLACEHOLDER.fullmatch(text[:LONGEST]))


def _split(parent: Item) -> Iterator[str]:
    """One text for each bullet or paragraph, except that a heading over prose or over "Problem:" lines is one."""
    for item in parent.children:
        if item.form is not Form.HEADING:
            yield item.text()
        elif item.children and (item.children[0].is_field or all(part.form is Form.TEXT for part in item.children)):
            yield from [item.text()] * (not PLACEHOLDER.fullmatch(item.details()[:LONGEST]))
        else:
            yield from _split(item) if item.children or not item.details() else [item.text()]


def _with_prose(plan: Plan, sections: list[Section], current: list[Section], found: list[Found], remark: str) -> str:
    """The plan's text, with the goal, the challenges, the criteria and the user's own sections in their own words."""
    taken = {(task.section, row) for task in found for item in task.item.walk() for row in item.lines}
    listing = {task.section for task in found} | {task.twin.section for task in found if task.twin}
    preamble, *rest = sections
    top = next((section for section in rest[:1] if section.level == 1 and not section.part), None)
    front = preamble.lines[: _front_matter(preamble.lines)]
    head, tail = [*front, _heading(1, top.title if top else "Scratchpad"), MARKER, remark], []
    has_goal = any(section.part is Part.GOAL for section in current)
    for section in dict.fromkeys([preamble, *filter(None, [top]), *current]):
        lines = [line for row, line in enumerate(section.lines) if (section, row) not in taken]
        body = _inert(lines[len(front) :] if section is preamble else lines, section.part)
        if not has_goal and section in listing and SCRATCHPAD.fullmatch(bare(section.title)) and body:
            plan.document.append(Part.GOAL, body)
        elif section in (preamble, top):
            head += ["", *body] * bool(body)
        elif section.part in _PROSE:
            body = [f"**{bare(section.title)}**", *body] if re.search("[:：] ?.", section.title) else body
            if body:
                plan.document.append(section.part, body, apart=len(plan.document.section(section.part).blocks) > 1)
        elif not section.part or (section.part is Part.BOARD and section not in listing):
            tail += ["", _heading(2, section.title), *body] * (not PLACEHOLDER.fullmatch(" ".join(body)[:LONGEST]))
    return "\n".join(head) + plan.text().partition(MARKER)[2] + "".join(f"{line}\n" for line in tail)


def _front_matter(lines: list[str]) -> int:
    if lines[:1] and type(lines[0]) is Quoted and lines[0].startswith("---"):
        return next(row for row, line in enumerate(lines) if row and line.rstrip() == "---") + 1
    return 0


def _heading(level: int, title: str) -> str:
    return f"{'#' * level} {'Imported: ' * bool(part_named(title) or HEADING_ID.match(title))}{title}"


def _inert(lines: list[str], part: Part | None) -> list[str]:
    """The lines as they were, but for those that would read as a section, a task or a check."""
    text = "\n".join(lines).strip("\n").rstrip()
    scanned, headings, _ = scan(text)
    lines = [line.rstrip("\n") for line in scanned]
    for row, level, title in headings:
        lines[row] = _heading(max(level, 3), title)
    if part is Part.CRITERIA:
        lines = [escape(line) if FIELD.match(line) else line for line in lines]
    trial = Reading("\n".join([f"## {Part.CRITERIA if part is Part.CRITERIA else Part.GOAL}", *lines, "", "## End\n"]))
    is_safe = len(trial.document.sections) == 3 and not trial.faults and not trial.criteria()[1]
    return lines if is_safe else _fenced(text).split("\n")


def _left_over(source: str, sections: list[Section], text: str) -> str:
    lines, kept = scan(source)[0], set(re.split("\r\n|\n|\r", text))
    starts = [max(section.row, 0) for section in sections]
    chunks = (lines[start:end] for start, end in zip(starts, [*starts[1:], len(lines)], strict=True))
    changed = [chunk for chunk in chunks if any(line.strip() and line.rstrip("\r\n") not in kept for line in chunk)]
    return _fenced("".join(line for chunk in changed for line in chunk).rstrip("\r\n")) if changed else ""


def _fenced(text: str) -> str:
    fence = "`" * (most_backticks(text) + 3)
    return f"{fence}markdown\n{text}\n{fence}"
