"""Merging the Standing Checks: a guard ends only if a side ended it, and then it does not come back."""

from collections.abc import Collection

from padwork.scratchpad.merging.sides import Side, Sides
from padwork.scratchpad.merging.three_way import merge_items
from padwork.scratchpad.reading import Guard, has_passed, passed_checks
from padwork.scratchpad.task import Task


def merge_standing(sides: Sides, tasks: dict[str, Task], live: Collection[str]) -> list[Guard]:
    """`tasks` are the merged tasks, and `live` names those that are on the merged board."""
    guards = merge_items(*(side.standing for side in sides))
    for task in tasks.values():
        was_on_a_board = task.id in sides.ours.live.tasks or task.id in sides.theirs.live.tasks
        if was_on_a_board and task.id not in live:
            guards += [Guard(check, task.id) for check in passed_checks(task)]
    return [
        guard
        for guard in dict.fromkeys(guards)
        if not _was_retired(sides, guard, tasks.get(guard.task))
        if not (guard.task in live and _is_back_with_its_task(sides, guard, tasks[guard.task]))
    ]


def _was_retired(sides: Sides, guard: Guard, task: Task | None) -> bool:
    if task and guard.command in task.retired and guard.command not in task.checks:
        return True
    base, ours, theirs = sides
    return _has_retired(ours, guard, (base, theirs)) or _has_retired(theirs, guard, (base, ours))


def _has_retired(side: Side, guard: Guard, others: tuple[Side, Side]) -> bool:
    """Tell whether a side has retired this very guard, and not only another with its command."""
    task = side.tasks.get(guard.task)
    could_have_had_it = not guard.task or guard.task in side.archive.tasks or bool(task and has_passed(task))
    return could_have_had_it and side.has_retired(guard.command, "", unknown_to=others) and guard not in side.standing


def _is_back_with_its_task(sides: Sides, guard: Guard, task: Task) -> bool:
    """A task that comes back from the archive takes its checks with it. If it was reopened, they are no guards."""
    if guard.command in passed_checks(task):
        return True
    was_archived = sides.ours.is_archived(task.id) or sides.theirs.is_archived(task.id)
    return was_archived and guard.command in task.checks and not has_passed(task)
