"""The account of the old file's checkboxes, so that no open work is passed over in silence."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from padwork.importer.items import Item
from padwork.importer.sections import OldSection
from padwork.importer.tasks import FoundTask
from padwork.scratchpad.board import CLOSED, State
from padwork.scratchpad.outline import Quoted
from padwork.scratchpad.task import Task
from padwork.workspace.text import join_some

# Looser than what makes a task: it also takes "-[ ]", and a box in a table or after a number.
_BOX = re.compile(r"(?<![\w\]`])\\?\[(?P<mark>\s{0,3}|\s?(?:[xXхХ]|[^\w\s\]\\]{1,2})\s?)\\?\](?![(\[`])(?=[\s*]*\S)")
_TICK = re.compile("[xXхХ√✅✔✓☑]")
_LONGEST_LEAD = 20


class Box(NamedTuple):
    """A checkbox that did not become a task."""

    line: int
    text: str
    ticked: bool
    step_of: str
    """The task whose notes hold it, if one's do."""


def other_boxes(sections: list[OldSection], made: list[tuple[FoundTask, Task]]) -> list[Box]:
    """Return each checkbox in the old file that is not a task's own."""
    own = set()
    step_of = {}
    for found, task in made:
        for listing in filter(None, [found, found.twin]):
            own.update(_line_numbers(listing.section, listing.item)[:1])
            for item in listing.item.walk():
                step_of.update(dict.fromkeys(_line_numbers(listing.section, item), task.id))
    boxes = []
    for number, line in _lines(sections):
        box = _BOX.search(line)
        if box and number not in own and _begins_an_item(line[: box.start()]):
            boxes.append(Box(number, line.strip(), bool(_TICK.search(box["mark"])), step_of.get(number, "")))
    return boxes


def open_steps(made: list[tuple[FoundTask, Task]]) -> Iterator[str]:
    """Yield a line for each ticked task that has steps which are not."""
    for found, task in made:
        listings = filter(None, [found, found.twin])
        steps = [step for listing in listings for child in listing.item.children for step in child.walk()]
        titles = [step.title.text for step in steps if step.box is not None and step.title.state not in CLOSED]
        if task.state is State.DONE and titles:
            yield f"{task.id} {task.title}: done, with unticked steps: {join_some(dict.fromkeys(titles))}"


def _begins_an_item(lead: str) -> bool:
    """Whether only a bullet, a number, a short label or a table's cells stand before the box."""
    lead = lead.strip()
    return lead.endswith("|") or len(lead) <= _LONGEST_LEAD


def _line_numbers(section: OldSection, item: Item) -> list[int]:
    return [section.row + 2 + row for row in item.lines]


def _lines(sections: list[OldSection]) -> Iterator[tuple[int, str]]:
    """Yield each heading and each line outside a code fence, with its number in the file."""
    for section in sections:
        for number, line in enumerate([section.title, *section.lines], section.row + 1):
            if type(line) is not Quoted:
                yield number, line
