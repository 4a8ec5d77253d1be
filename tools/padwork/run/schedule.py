"""Which tasks start next."""

from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase

from padwork.protocol import rules
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.task import Task


def ready(plan: Plan, away: Collection[str]) -> list[Task]:
    """The ready tasks, those with the longest chain behind them first. Work in `away` is on another branch."""
    open_tasks = {task.id: task for task in plan.open_tasks()}
    lengths = _chain_lengths(open_tasks)
    found = [task for task in open_tasks.values() if rules.is_ready(plan, task) and not set(task.needs) & set(away)]
    return sorted(found, key=lambda task: -lengths[task.id])


def _chain_lengths(tasks: Mapping[str, Task]) -> dict[str, int]:
    """Walks from the tasks that nothing needs towards those that they need. A circle is never reached."""
    lengths, needed_by = dict.fromkeys(tasks, 0), dict.fromkeys(tasks, 0)
    needs = {task.id: [need for need in task.needs if need in tasks] for task in tasks.values()}
    for need in (need for ids in needs.values() for need in ids):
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
    """Whether two `Files` lists share a path, by name, folder or pattern."""
    return any(_covers(one, other) or _covers(other, one) for one in files for other in others)


def _covers(outer: str, inner: str) -> bool:
    outer, inner = outer.removeprefix("./").rstrip("/"), inner.removeprefix("./")
    return f"{inner}/".startswith(f"{outer}/") or ("*" in outer and fnmatchcase(inner, outer))
