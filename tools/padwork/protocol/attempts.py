"""Attempts: each stretch of work on a task, as the tree before it and the tree after. They outlive acceptance."""

import time
from collections.abc import Collection
from typing import NamedTuple

from padwork.checkout import keeping
from padwork.checkout.trees import Trees, Work
from padwork.checkout.undo import cannot
from padwork.protocol.inferred import work_in_history
from padwork.scratchpad.names import identities
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.task import Task
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.git import GitError
from padwork.workspace.journal import Fact, Journal
from padwork.workspace.project import Project

CHAT = "chat"
HISTORY = "history"
"""The owner of an attempt that was never recorded here, and is only inferred from a commit."""
_KEPT_SECONDS = 90 * 24 * 3600
_COLUMNS = "task, owner, before, after, pin, began, ended, withdrawn"
_LAST_KEPT: Fact[list[str]] = Fact("attempts:last_kept", [])


class Attempt(NamedTuple):
    task: str
    owner: str
    """`CHAT`, `FLEET`, `HISTORY`, or a run's branch."""
    before: str
    after: str | None
    """None while the attempt goes on. Either tree is "" when it could not be known."""
    pin: str
    began: float = 0
    ended: float = 0
    withdrawn: bool = False
    """Its changes are not in the code: they were undone, or they never landed."""


def record(journal: Journal, attempt: Attempt) -> None:
    journal.sql(f"INSERT INTO attempts ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *attempt)


def begin(journal: Journal, task: Task, tree: str) -> None:
    """Begin a stretch of work in this checkout, and end any other, such as that of a task which was moved by hand."""
    current = open_attempt(journal)
    if current and current.task == task.id:
        return
    end(journal, tree)
    record(journal, Attempt(task.id, CHAT, tree, None, task.pin, began=time.time()))


def carry_on(journal: Journal, task: Task) -> None:
    """Give a task that is in progress an open attempt, from where the latest ended, if git or an editor lost it."""
    earlier = attempts_of(journal, task.id)
    if earlier and earlier[-1].owner == CHAT and earlier[-1].after is not None:
        last = latest_in_chat(journal) or earlier[-1]
        if _is_from_format_1(earlier[-1]):
            journal.sql("UPDATE attempts SET after = NULL WHERE task = ? AND pin = ''", task.id)
        else:
            record(journal, Attempt(task.id, CHAT, last.after or "", None, task.pin, began=time.time()))


def move_start(journal: Journal, tree: str) -> None:
    """Give the stretch of work that is going on another tree before."""
    journal.sql("UPDATE attempts SET before = ? WHERE after IS NULL", tree)


def end(journal: Journal, tree: str) -> None:
    """End the stretch of work that is going on in this checkout, if there is one."""
    journal.sql("UPDATE attempts SET after = ?, ended = ? WHERE after IS NULL", tree, time.time())


def withdraw(journal: Journal, task_id: str, owner: str = "") -> None:
    """Note that the changes of a task's attempts, or of one owner's, are no longer in the code."""
    journal.sql("UPDATE attempts SET withdrawn = 1 WHERE task = ?1 AND ?2 IN ('', owner)", task_id, owner)


def record_undoing(journal: Journal, task: Task, taking_out: Work) -> None:
    """Withdraw the task's attempts. The undoing is its own, and no part of another task that is in progress."""
    interrupted = open_attempt(journal)
    end(journal, taking_out.before)
    record(journal, Attempt(task.id, CHAT, *taking_out, task.pin, time.time(), time.time()))
    withdraw(journal, task.id)
    if interrupted and interrupted.task != task.id:
        record(journal, interrupted._replace(before=taking_out.after))


def open_attempt(journal: Journal) -> Attempt | None:
    return next(reversed(_select(journal, "after IS NULL")), None)


def latest_in_chat(journal: Journal) -> Attempt | None:
    return next(iter(_select(journal, "id = (SELECT max(id) FROM attempts WHERE owner = ?)", CHAT)), None)


def was_recorded(journal: Journal, task_id: str) -> bool:
    return bool(journal.sql("SELECT 1 FROM attempts WHERE task = ? LIMIT 1", task_id))


def attempts_of(journal: Journal, task_id: str) -> list[Attempt]:
    """Return the task's attempts whose changes are in the code, oldest first."""
    return _select(journal, "task = ? AND NOT withdrawn", task_id)


def finished_attempts(journal: Journal) -> list[Attempt]:
    """Return every task's attempts that have ended and whose changes are in the code, oldest first."""
    return _select(journal, "after != '' AND before != '' AND NOT withdrawn")


def _select(journal: Journal, condition: str, *values: object) -> list[Attempt]:
    rows = journal.sql(f"SELECT {_COLUMNS} FROM attempts WHERE {condition} ORDER BY id", *values)
    return [Attempt._make(row) for row in rows]


def known_attempts(project: Project, trees: Trees, plan: Plan, task: Task) -> list[Attempt]:
    """Return the task's attempts from the journal or, for work that was done elsewhere, from git's history."""
    if was_recorded(project.journal, task.id):
        return attempts_of(project.journal, task.id)
    names = identities(plan, plan.archived)[task.id].names
    try:
        return [Attempt(task.id, HISTORY, *work, task.pin) for work in work_in_history(project, trees, names)]
    except GitError:
        return []


def sum_of(trees: Trees, attempts: list[Attempt], now: str, *, exactly: bool = False) -> Work | None:
    """Return the attempts as one piece of work, or None when a tree is unknown. An open attempt ends at the tree `now`.

    The tree before is that of the last attempt with the earlier ones taken out, so other tasks' work is on both sides.
    Where the two overlap, the other work counts as this task's; with `exactly`, that is refused.
    """
    try:
        return _sum(trees, [_as_work(trees, attempt, now) for attempt in attempts], exactly=exactly)
    except GitError:
        return None


def _as_work(trees: Trees, attempt: Attempt, now: str) -> Work:
    after = now if attempt.after is None else attempt.after
    if not (_is_from_format_1(attempt) and trees.layout.prefix and attempt.before and after and now):
        return Work(attempt.before, after)
    if attempt.after and not attempt.ended:
        after = trees.with_project(now, after)
    return Work(trees.with_project(after, attempt.before), after)


def _is_from_format_1(attempt: Attempt) -> bool:
    """Such an attempt's trees hold only the project's folder, and not the whole repository."""
    return not attempt.pin


def _sum(trees: Trees, works: list[Work], *, exactly: bool) -> Work | None:
    if not works or not all(work.before and work.after for work in works):
        return None
    before = works[-1].before
    for work in reversed(works[:-1]):
        if work.before != work.after:
            merged = trees.apply(Work(work.after, work.before), onto=before)
            if exactly and merged.conflicts:
                raise cannot(trees, merged.conflicts, "other changes were made in the same places between its attempts")
            before = trees.overlay(merged.tree, work.before, merged.conflicts) if merged.conflicts else merged.tree
    trees.git("diff-tree", "--quiet", before, works[-1].after, ok=(0, 1))  # fails if either tree is gone
    return Work(before, works[-1].after)


def work_of(project: Project, trees: Trees, plan: Plan, task: Task, now: str) -> Work | None:
    """Return all that the task itself changed, or None when that is not known."""
    return sum_of(trees, known_attempts(project, trees, plan, task), now)


def exact_work(project: Project, trees: Trees, task: Task, now: str) -> Work:
    """Return all that the task itself changed, from attempts that were recorded here. Refuse where there are none."""
    its_attempts = attempts_of(project.journal, task.id)
    with_changes = [attempt for attempt in its_attempts if not attempt.before or attempt.before != attempt.after]
    work = sum_of(trees, with_changes or its_attempts, now, exactly=True) if now else None
    if not work:
        cause = f"This checkout has no record of changes by {task.id}, or they were undone. Nothing was changed."
        raise PadError(cause, "use git itself for this task.", ErrorKind.NOT_FOUND)
    if other_plans := [path for path in trees.differences(work) if _is_another_projects_plan(project, trees, path)]:
        raise cannot(trees, other_plans, "another project in this repository was worked on during the task")
    return work


def _is_another_projects_plan(project: Project, trees: Trees, path: str) -> bool:
    file = trees.layout.top / path
    return file.name == project.scratchpad.name and file.with_name(".padwork").is_dir()


def gaps_since(journal: Journal, task_id: str, now: str) -> list[Work]:
    """Return what has changed in this checkout outside every attempt, since the task's first."""
    first = "SELECT min(id) FROM attempts WHERE task = ?2 AND owner = ?1 AND NOT withdrawn"
    attempts = _select(journal, f"owner = ?1 AND id >= ({first})", CHAT, task_id)
    attempts = [attempt for attempt in attempts if attempt.ended or attempt.after is None]  # not those of format 1
    following = [attempt.before for attempt in attempts[1:]] + [now]
    gaps = (Work(attempt.after or "", tree) for attempt, tree in zip(attempts, following, strict=False))
    return [gap for gap in gaps if gap.before and gap.after and gap.before != gap.after]


def keep_trees(journal: Journal, trees: Trees, wanted: Collection[str]) -> None:
    """Make these trees safe from `git gc`. Call it outside an edit, since it runs git."""
    already_kept = journal.read(_LAST_KEPT)
    new = [tree for tree in wanted if tree and tree not in already_kept]
    if new:
        keeping.keep(trees, new, already_kept)
        journal.write(_LAST_KEPT, new[-1:])


def prune(journal: Journal, trees: Trees, on_the_board: Collection[str]) -> None:
    """Now and then, forget the old attempts of archived tasks, and delete the snapshots that no attempt names."""
    if not keeping.needs_pruning(trees):
        return
    for (task_id,) in journal.sql(
        "SELECT task FROM attempts GROUP BY task HAVING max(ended) < ?", time.time() - _KEPT_SECONDS
    ):
        if task_id not in on_the_board:
            journal.sql("DELETE FROM attempts WHERE task = ?", task_id)
    journal.write(_LAST_KEPT, None)
    keeping.prune(trees, [tree for row in journal.sql("SELECT before, after FROM attempts") for tree in row])


def all_attempts_of(journal: Journal, task_id: str) -> list[Attempt]:
    """Return the task's attempts, oldest first, with those that were withdrawn."""
    return _select(journal, "task = ?", task_id)
