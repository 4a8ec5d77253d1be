"""Which tasks start next."""

from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase

from padwork.protocol import rules
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.task import Task


def ready(plan: Plan, absent: Collection[str]) -> list[Task]:
    """Return the tasks that can start, those with the longest chain behind them first."""
    open_tasks = {task.id: task for task in plan.open_tasks()}
    lengths = _chain_lengths(open_tasks)
    found = [task for task in open_tasks.values() if rules.is_ready(plan, task) and has_its_needs(plan, task, absent)]
    return sorted(found, key=lambda task: -lengths[task.id])


def has_its_needs(plan: Plan, task: Task, absent: Collection[str]) -> bool:
    """Tell whether all that the task needs is accepted and on the branch. In a run, landing is acceptance."""
    return not rules.needs_not_done(plan, task) and not any(need in absent for need in task.needs)


def _chain_lengths(tasks: Mapping[str, Task]) -> dict[str, int]:
    """Walk from the tasks that nothing needs towards those that they need. A circle is never reached."""
    lengths = dict.fromkeys(tasks, 0)
    needed_by = dict.fromkeys(tasks, 0)
    needs = {task.id: [need for need in task.needs if need in tasks] for task in tasks.values()}
    for ids in needs.values():
        for need in ids:
            needed_by[need] += 1
    free = [task_id for task_id, count in needed_by.items() if not count]
    for task_id in free:
        for need in needs[task_id]:
            lengths[need] = max(lengths[need], lengths[task_id] + 1)
            needed_by[need] -= 1
            if not needed_by[need]:
                free.append(need)
    return lengths


def overlaps(files: Iterable[str], others: Collection[str]) -> bool:
    """Tell whether two `Files` lists share a path, by name, folder or pattern."""
    return any(_covers(one, other) or _covers(other, one) for one in files for other in others)


def _covers(outer: str, inner: str) -> bool:
    outer = outer.removeprefix("./").rstrip("/")
    inner = inner.removeprefix("./")
    return f"{inner}/".startswith(f"{outer}/") or ("*" in outer and fnmatchcase(inner, outer))
