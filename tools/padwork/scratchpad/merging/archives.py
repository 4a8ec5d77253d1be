"""Merging two archives, and deciding which tasks are in the merged one alone."""

from collections import Counter

from padwork.scratchpad.archive import forget_copies
from padwork.scratchpad.board import CLOSED
from padwork.scratchpad.merging.sides import Sides
from padwork.scratchpad.merging.three_way import Chooser, split_lines
from padwork.scratchpad.outline import MARKER, Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Entry
from padwork.scratchpad.task import Task


def merge_archives(sides: Sides, tasks: dict[str, Task], chooser: Chooser) -> Plan:
    """Both sides have added to the archive. Of what both archived, one copy stays."""
    base, ours, theirs = (side.archive for side in sides)
    wanted = Counter(ours.entries.values()) | Counter(theirs.entries.values())
    in_both = ours.tasks.keys() & theirs.tasks.keys() & tasks.keys()
    twice = in_both & _changed_ids(base, theirs)
    better_there = set()
    for task_id in twice:
        our_copy = ours.tasks[task_id]
        if our_copy == base.tasks.get(task_id) or not _is_up_to_date(our_copy, tasks[task_id]):
            better_there.add(task_id)
    _keep_newer_copies(better_there, base, older=ours, newer=theirs)
    _keep_newer_copies(twice - better_there, base, older=theirs, newer=ours)
    lines = (split_lines(archive.text() or f"{MARKER}\n") for archive in (base, ours, theirs))
    merged = Plan("".join(chooser.lines("the archive", *lines)))
    _cut_repeated_feedback(merged, wanted)
    return merged


def _changed_ids(base: Plan, archive: Plan) -> set[str]:
    """Return the ids of the archive's tasks that differ from the base's or have new feedback."""
    new_feedback = set(archive.entries.values()).difference(base.entries.values())
    changed = {task.id for task in archive.tasks.values() if task != base.tasks.get(task.id)}
    return changed | {entry.task for entry in new_feedback}


def _keep_newer_copies(task_ids: set[str], base: Plan, older: Plan, newer: Plan) -> None:
    forget_copies(older, task_ids, newer)
    forget_copies(base, task_ids & base.tasks.keys(), newer)


def _cut_repeated_feedback(archive: Plan, wanted: Counter[Entry]) -> None:
    """Leave each line of feedback no more often than it is wanted. Uses up `wanted`."""
    repeated = set()
    for block, entry in archive.entries.items():
        wanted[entry] -= 1
        if wanted[entry] < 0:
            repeated.add(block)
    archive.document.cut(Part.FEEDBACK, repeated)


def stays_archived(sides: Sides, archive: Plan, task: Task) -> bool:
    """A task that one side archived comes back if the other has reopened or amended it."""
    if task.id not in archive.tasks or task.state not in CLOSED:
        return False
    was_put_away = sides.ours.is_archived(task.id) or sides.theirs.is_archived(task.id)
    return was_put_away and _is_up_to_date(archive.tasks[task.id], task)


def _is_up_to_date(copy: Task, task: Task) -> bool:
    """Tell whether a copy says all that the task does, except for which checks have been retired."""
    has_every_check = set(task.checks) <= set(copy.checks)
    rest = copy._replace(checks=task.checks, retired=task.retired, mark=task.mark)
    return copy.state is task.state and has_every_check and rest == task
