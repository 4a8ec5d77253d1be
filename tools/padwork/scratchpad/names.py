"""Knowing a task again after its id or its title has changed.

A task's name is its id with its title. Whenever Padwork changes either, it keeps the old name in a line of feedback.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from padwork.scratchpad.outline import TASK_ID
from padwork.scratchpad.reading import Entry, Reading
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import CODE_SPAN

FORMERLY = "formerly "
_FORMER_NAME = rf'(?s){FORMERLY}({TASK_ID}) "(.*)"'
_CHECK = re.compile(CODE_SPAN)


class Name(NamedTuple):
    id: str
    title: str


def name_of(task: Task) -> Name:
    return Name(task.id, task.title)


def former_name_entry(task_id: str, former: Name) -> Entry:
    return Entry(task_id, "note", f'{FORMERLY}{former.id} "{former.title}"')


def former_name(entry: Entry) -> Name | None:
    found = re.fullmatch(_FORMER_NAME, entry.text)
    return Name(found[1], found[2]) if found else None


def retired_check(entry: Entry) -> str:
    """Return the check that a line of feedback ends, or "" if it ends none."""
    if entry.kind != "retired":
        return ""
    found = _CHECK.match(entry.text)
    return found["code"].strip() if found else ""


class TaskIdentity(NamedTuple):
    """What a task is known by. Two people may give one id and one title to different tasks, so a name is not enough."""

    names: set[Name]
    checks: set[str]
    """Every check that it has had."""
    words: tuple[object, ...] = ()


def identities(*readings: Reading) -> dict[str, TaskIdentity]:
    """Return each task's identity. Give a plan first, and then its archive."""
    found: dict[str, TaskIdentity] = {}
    for reading in readings:
        for task in reading.tasks.values():
            if task.id not in found:
                words = (task.why, task.done_when, task.notes)
                found[task.id] = TaskIdentity({name_of(task)}, {*task.checks, *task.once, *task.retired}, words)
    for reading in readings:
        for entry in reading.entries.values():
            if entry.task in found:
                _add_from_feedback(found[entry.task], entry)
    return found


def _add_from_feedback(identity: TaskIdentity, entry: Entry) -> None:
    """Add the former name or the retired check that a line of feedback gives, if any."""
    former = former_name(entry)
    if former:
        identity.names.add(former)
        return
    check = retired_check(entry)
    if check:
        identity.checks.add(check)


def pair_tasks(these: Mapping[str, TaskIdentity], those: Mapping[str, TaskIdentity]) -> dict[str, str]:
    """Map the id of each of these tasks to the id of the same task among those.

    It is the same if it has had a name in common, and a check too unless either has none. The likest is taken.
    """
    bearers: dict[Name, list[str]] = {}
    for task_id, identity in those.items():
        for name in identity.names:
            bearers.setdefault(name, []).append(task_id)
    namesakes = {(this, that) for this in these for name in these[this].names for that in bearers.get(name, ())}

    def distance(pair: tuple[str, str]) -> tuple[object, ...]:
        this = these[pair[0]]
        that = those[pair[1]]
        shared = (-len(this.checks & that.checks), -len(this.names & that.names))
        return this.words != that.words, shared, pair[0] != pair[1], pair

    pairs: dict[str, str] = {}
    taken = set()
    for this, that in sorted(namesakes, key=distance):
        if this not in pairs and that not in taken and _checks_agree(these[this], those[that]):
            pairs[this] = that
            taken.add(that)
    return pairs


def _checks_agree(one: TaskIdentity, other: TaskIdentity) -> bool:
    return bool(one.checks & other.checks) or not (one.checks and other.checks)
