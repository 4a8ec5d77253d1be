"""Giving tasks other ids, in a plan and in what the journal holds about them."""

import re
from collections.abc import Iterable, Mapping

from padwork.scratchpad.board import Mark
from padwork.scratchpad.names import TaskIdentity, identities, pair_tasks
from padwork.scratchpad.outline import TASK_ID, Block
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.task import Task
from padwork.workspace.journal import Journal

VOID = "0000000"
"""Takes the place of a stamp or a pin that was wrong, and would have become right by chance."""
_ID = re.compile(TASK_ID)
_REPLACED_BY = re.compile(rf"(?<=[`)] replaced by ){TASK_ID}(?=\s*$)|(?<=` \(from ){TASK_ID}(?=\) replaced by )")
_ID_IN_JSON = re.compile(rf'(?<=")(?:{TASK_ID}|[0-9a-f]{{7}})(?=")')
_TABLES_BY_TASK = ("events", "attempts", "spend")

NewIds = Mapping[str, str]
"""The new id of each task that moves."""


def carried_over(mark: Mark, old: Task, new: Task) -> Mark:
    """Return the mark with a stamp and a pin that are right for `new` exactly if they were right for `old`."""
    return mark._replace(stamp=_carry(mark.stamp, old.stamp, new.stamp), pin=_carry(mark.pin, old.pin, new.pin))


def _carry(written: str, right_before: str, right_now: str) -> str:
    if written == right_before:
        return right_now
    return VOID if written == right_now else written


def renumbered_task(task: Task, new_ids: NewIds) -> Task:
    if new_ids.keys().isdisjoint((task.id, *task.needs, *task.replaces)):
        return task
    moved = task._replace(
        id=new_ids.get(task.id, task.id),
        needs=tuple(new_ids.get(need, need) for need in task.needs),
        replaces=tuple(new_ids.get(old, old) for old in task.replaces),
    )
    return moved._replace(mark=carried_over(task.mark, task, moved))


def renumbered(plan: Plan, new_ids: NewIds) -> Plan:
    """Return the plan with the new ids wherever Padwork reads one. Prose stays as it is. `plan` is used up."""
    if not new_ids:
        return plan
    for task in list(plan.tasks.values()):
        moved = renumbered_task(task, new_ids)
        if (moved.needs, moved.replaces) != (task.needs, task.replaces):
            plan.change(task.id, needs=moved.needs, replaces=moved.replaces)
        if moved.mark != task.mark:
            plan.mark(task.id, **moved.mark._asdict())
        _rename(plan.places[task.id].block, task.id, new_ids)
    for task_id, block in plan.board.items():
        _rename(block, task_id, new_ids)
    for block, entry in plan.entries.items():
        _rename(block, entry.task, new_ids)
        if entry.kind == "retired":
            block.lines[-1] = _REPLACED_BY.sub(lambda found: new_ids.get(found[0], found[0]), block.lines[-1])
    for block, guards in list(plan.standing.items()):
        plan.write_standing(block, [guard._replace(task=new_ids.get(guard.task, guard.task)) for guard in guards])
    return plan.read_again()


def moved_ids(earlier: dict[str, TaskIdentity], plan: Plan) -> dict[str, str]:
    """Return the id in the plan of each earlier task that has another one there.

    A task that the plan lacks, and whose id another has taken, changes places with that one.
    """
    pairs = pair_tasks(earlier, identities(plan, plan.archived))
    new_ids = {old: new for old, new in pairs.items() if old != new}
    vacated = [old for old in new_ids if old not in new_ids.values()]
    in_the_way = [new for new in new_ids.values() if new in earlier and new not in pairs]
    return new_ids | dict(zip(in_the_way, vacated, strict=False))


def aligned(earlier: Plan, plan: Plan) -> Plan:
    """Return an earlier version with the ids that its tasks have in the plan. `earlier` is used up."""
    return renumbered(earlier, moved_ids(identities(earlier), plan))


def _rename(block: Block, task_id: str, new_ids: NewIds) -> None:
    """The block is about that task, so the first id in it is the task's."""
    if task_id in new_ids:
        block.lines[0] = _ID.sub(new_ids[task_id], block.lines[0], count=1)


def renumber_journal(journal: Journal, tasks: Iterable[Task], new_ids: NewIds) -> None:
    """Within the lock: make the journal's history follow the tasks, which are given as they were.

    History that another branch left under one of the new ids is set aside, so that no task inherits it.
    """
    moves = {new: f"{new}-earlier" for new in new_ids.values()} | dict(new_ids)
    new_pins = {task.pin: renumbered_task(task, new_ids).pin for task in tasks}
    for table in _TABLES_BY_TASK:
        for rowid, task_id in journal.sql(f"SELECT rowid, task FROM {table} WHERE task != ''"):
            if task_id in moves:
                journal.sql(f"UPDATE {table} SET task = ? WHERE rowid = ?", moves[task_id], rowid)
    for rowid, pin in journal.sql("SELECT rowid, pin FROM attempts"):
        journal.sql("UPDATE attempts SET pin = ? WHERE rowid = ?", new_pins.get(pin, pin), rowid)
    _renumber_facts(journal, moves, new_pins | dict(new_ids))


def _renumber_facts(journal: Journal, moves: NewIds, new_words: Mapping[str, str]) -> None:
    """A fact about a task has a key that ends with the id, and may hold ids and pins as whole strings."""
    facts = journal.sql("SELECT key, value FROM facts ORDER BY key DESC")
    journal.sql("DELETE FROM facts")
    for key, value in facts:
        family, colon, name = key.rpartition(":")
        new_value = _ID_IN_JSON.sub(lambda found: new_words.get(found[0], found[0]), value)
        journal.sql("INSERT OR REPLACE INTO facts VALUES (?, ?)", family + colon + moves.get(name, name), new_value)
