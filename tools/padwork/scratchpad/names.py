"""Knowing a task again after its id or its title has changed.

A task's name is its id with its title. Whenever Padwork changes either, it keeps the old name in a line of feedback.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from padwork.scratchpad.outline import TASK_ID
from padwork.scratchpad.reading import Entry, Reading
from padwork.scratchpad.task import Task

FORMERLY = "formerly "
_FORMER_NAME = re.compile(rf'{FORMERLY}({TASK_ID}) "(.*)"', re.DOTALL)


class Name(NamedTuple):
    id: str
    title: str


def name_of(task: Task) -> Name:
    return Name(task.id, task.title)


def former_name_entry(task_id: str, former: Name) -> Entry:
    return Entry(task_id, "note", f'{FORMERLY}{former.id} "{former.title}"')


def former_name(entry: Entry) -> Name | None:
    found = _FORMER_NAME.fullmatch(entry.text)
    return Name(found[1], found[2]) if found else None


def all_names(readings: Iterable[Reading]) -> dict[str, set[Name]]:
    """Return every name that each task has had. Give a plan together with its archive."""
    readings = list(readings)
    names: dict[str, set[Name]] = {}
    for reading in readings:
        for task in reading.tasks.values():
            names.setdefault(task.id, {name_of(task)})
    for reading in readings:
        for entry in reading.entries.values():
            if entry.task in names and (former := former_name(entry)):
                names[entry.task].add(former)
    return names


def pair_by_name(these: dict[str, set[Name]], those: dict[str, set[Name]]) -> dict[str, str]:
    """Map the id of each of these tasks to the id of the one among those that has had the same name.

    Where two tasks have shared a name, the one with the most names in common is taken, and then the one with its id.
    """
    bearers: dict[Name, list[str]] = {}
    for task_id, names in those.items():
        for name in names:
            bearers.setdefault(name, []).append(task_id)
    candidates = {(this, that) for this, names in these.items() for name in names for that in bearers.get(name, ())}

    def distance(pair: tuple[str, str]) -> tuple[int, bool, tuple[str, str]]:
        this, that = pair
        return -len(these[this] & those[that]), this != that, pair

    pairs: dict[str, str] = {}
    taken = set()
    for this, that in sorted(candidates, key=distance):
        if this not in pairs and that not in taken:
            pairs[this] = that
            taken.add(that)
    return pairs
