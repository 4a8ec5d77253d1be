"""An old scratchpad's text as a new one, and what is left over for the archive. Nothing here touches a file."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from padwork.importer.boxes import Box, open_steps, other_boxes
from padwork.importer.items import Form, Item
from padwork.importer.prose import fenced, with_prose
from padwork.importer.sections import OldSection, read_sections, split_plans
from padwork.importer.tasks import FoundTask, find_tasks
from padwork.importer.words import DONE_WHEN, LONGEST, is_placeholder
from padwork.scratchpad.board import Mark, State
from padwork.scratchpad.outline import TEMPLATE, Part, scan
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import bullet, escape, first_line_ending
from padwork.workspace.text import clip, non_empty

_TITLE_BYTES = 200


class Conversion(NamedTuple):
    text: str
    left_over: str
    """Every section that has a line which `text` does not hold as it was, in a code fence."""
    tasks: list[Task]
    lessons: list[str]
    conflicts: list[str]
    open_steps: list[str]
    other_boxes: list[Box]
    old_plans: int


def convert(old: str, next_id: Callable[[], str], remark: str) -> Conversion:
    """Convert the text, keeping its BOM and its line endings. `remark` goes under the title."""
    source = old.lstrip("\ufeff")
    bom = old.removesuffix(source)
    sections = read_sections(source)
    plans = split_plans(sections)
    current, listed = _current(plans)
    kept = [found for found in listed if not found.is_omitted]
    plan = Plan(TEMPLATE)
    made = [(found, plan.add(_task(found, next_id()))) for found in kept]
    lessons = list(dict.fromkeys(_remarks(sections, Part.LESSONS, _lessons_in)))
    for lesson in lessons:
        plan.document.append(Part.LESSONS, bullet(escape(lesson)))
    for note in _remarks(current, Part.FEEDBACK, lambda root: map(Item.text, root.children)):
        plan.note("", "note", note)
    text = bom + with_prose(plan, sections, current, kept, remark).replace("\n", first_line_ending(source))
    return Conversion(
        text=text,
        left_over=_left_over(source, sections, text),
        tasks=list(plan.tasks.values()),
        lessons=lessons,
        conflicts=list(_conflicts(made, listed)),
        open_steps=list(open_steps(made)),
        other_boxes=other_boxes(sections, made),
        old_plans=len(plans) - 1,
    )


def _conflicts(made: list[tuple[FoundTask, Task]], listed: list[FoundTask]) -> Iterator[str]:
    for found, task in made:
        in_breakdown = found.twin.state if found.twin else None
        if in_breakdown and (in_breakdown is State.DONE) != (task.state is State.DONE):
            yield f"{task.id} {task.title}: {task.state} on the board, {in_breakdown} in the breakdown"
    for found in listed:
        if found.is_omitted:
            yield f"{found.title}: only in the breakdown, so archived"


def _current(plans: list[list[OldSection]]) -> tuple[list[OldSection], list[FoundTask]]:
    """Return the last plan that has work left, and the tasks of every such plan.

    When no work is left, that is the last plan with a task.
    """
    tasks_by_plan = [find_tasks(plan) for plan in plans]
    live = _with_work_left(tasks_by_plan)
    if not live:
        with_tasks = [index for index, tasks in enumerate(tasks_by_plan) if tasks]
        live = [max(with_tasks, default=len(plans) - 1)]
    joined = _joined([tasks_by_plan[index] for index in live])
    return plans[live[-1]], list(joined)


def _with_work_left(tasks_by_plan: list[list[FoundTask]]) -> list[int]:
    """Return the index of each plan that has work left."""
    done: set[str] = set()
    for tasks in tasks_by_plan:
        done.update(task.title for task in tasks if not task.is_open)
    live = []
    for index, tasks in enumerate(tasks_by_plan):
        if any(_is_left(task, done) for task in tasks):
            live.append(index)
    return live


def _joined(plans: list[list[FoundTask]]) -> Iterator[FoundTask]:
    """A later board passes over a plan that had only a breakdown. A task carried over to the next plan counts once."""
    last_board = max((index for index, tasks in enumerate(plans) if Part.BOARD in _parts(tasks)), default=0)
    for index, (tasks, following) in enumerate(pairwise([*plans, []])):
        if index < last_board and _parts(tasks) <= {Part.TASKS}:
            yield from (task._replace(is_omitted=True) for task in tasks if task.is_open)
        else:
            carried = _carried_over(tasks, following)
            yield from (task for task in tasks if not (task.is_open and task.title in carried))


def _parts(tasks: list[FoundTask]) -> set[Part | None]:
    return {task.section.part for task in tasks}


def _carried_over(tasks: list[FoundTask], following: list[FoundTask]) -> set[str]:
    """Return the titles of these tasks that the following plan begins with."""
    titles = {task.title for task in tasks}
    return set(takewhile(lambda title: title in titles, (task.title for task in following)))


def _is_left(task: FoundTask, done: set[str]) -> bool:
    """Whether it is still to do. A breakdown with no states may have its board under another plan."""
    return task.is_open and not task.is_omitted and (task.state is not None or task.title not in done)


def _task(found: FoundTask, task_id: str) -> Task:
    title, *done_when = DONE_WHEN.split(found.title, maxsplit=1)
    title = title.rstrip(" -–—(;,") or found.title
    short_title = clip(title, _TITLE_BYTES)
    notes = []
    if short_title != title or len(found.item.markdown) > LONGEST:
        notes.append(found.item.first_line())
    if found.twin and found.twin.title.casefold() != title.casefold():
        wording, *inline_criteria = DONE_WHEN.split(found.twin.title, maxsplit=1)
        notes.append(wording)
        done_when += inline_criteria
    for listing in filter(None, [found, found.twin]):
        labels = _criteria_labels(listing.item)
        done_when += [text for label in labels for text in _criteria(label)]
        notes.append(listing.item.details(without=labels))
    notes.append(_origin(found))
    task = Task(task_id, short_title, done_when=_distinct(done_when), notes="\n\n".join(_distinct(notes)))
    if found.state is State.DONE:
        return task._replace(mark=Mark(State.DONE, ticked=True, basis="imported", stamp=task.stamp))
    return task._replace(mark=Mark(found.state or State.TODO))


def _distinct(texts: list[str]) -> tuple[str, ...]:
    return tuple(text for text in dict.fromkeys(texts) if text.strip())


def _origin(found: FoundTask) -> str:
    """Return a note such as "Was: Task 2.1, in Phase 2", or nothing."""
    title = found.item.title
    names = non_empty(title.is_task and title.label, found.group)
    return f"Was: {', in '.join(names)}" if names else ""


def _criteria_labels(task: Item) -> list[Item]:
    return [item for item in task.walk() if item is not task and DONE_WHEN.match(item.words)]


def _criteria(label: Item) -> list[str]:
    """Return what follows the label's colon, and each item under it."""
    own = f"{label.first_line()}\n{label.details(without=label.children)}"
    _, after_colon = re.split("[:：]|$", own, maxsplit=1, flags=re.MULTILINE)
    return [after_colon.strip(), *map(Item.text, label.children)]


def _remarks(sections: list[OldSection], part: Part, split: Callable[[Item], Iterator[str]]) -> Iterator[str]:
    for section in sections:
        if section.part is part:
            yield from (text for text in split(section.root) if not is_placeholder(text))


def _lessons_in(parent: Item) -> Iterator[str]:
    """Yield each bullet or paragraph, except that a heading over prose or over "Problem:" lines is one lesson."""
    for item in parent.children:
        if item.form is not Form.HEADING:
            yield item.text()
        elif not item.children:
            if item.details():
                yield item.text()
        elif item.children[0].is_field or all(part.form is Form.TEXT for part in item.children):
            if not is_placeholder(item.details()):
                yield item.text()
        else:
            yield from _lessons_in(item)


def _left_over(source: str, sections: list[OldSection], text: str) -> str:
    lines, _, _ = scan(source)
    kept = set(re.split("\r\n|\n|\r", text))
    starts = [max(section.row, 0) for section in sections]
    changed = []
    for start, end in pairwise([*starts, len(lines)]):
        if any(line.strip() and line.rstrip("\r\n") not in kept for line in lines[start:end]):
            changed += lines[start:end]
    return fenced("".join(changed).rstrip("\r\n")) if changed else ""
