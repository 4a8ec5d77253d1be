"""Merging one task: what it is, and how far it has come. All sides have the same ids by now."""

from typing import Any

from padwork.scratchpad.board import Mark, State
from padwork.scratchpad.fields import FieldType
from padwork.scratchpad.merging.sides import Side, Sides
from padwork.scratchpad.merging.three_way import Chooser, merge_items
from padwork.scratchpad.reading import has_passed, passed_checks
from padwork.scratchpad.renumber import VOID, carried_over
from padwork.scratchpad.task import CHECKS, FIELDS, LABELS, Task, check_digest

_BY_PROGRESS = (State.TODO, State.DOING, State.BLOCKED, State.REVIEW, State.DROPPED, State.DONE)
_AMENDMENTS = ("amended", "retired")
_NO_TASK = Task("", "")


def merge_task(sides: Sides, task_id: str, chooser: Chooser) -> Task:
    """Return the task as both sides leave it. Its notes are ours: `sections` merges them as lines."""
    ours = sides.ours.tasks.get(task_id)
    theirs = sides.theirs.tasks.get(task_id)
    if not ours or not theirs or ours == theirs:
        return ours or sides.theirs.tasks[task_id]
    task = _merge_fields(sides, task_id, chooser)
    ahead, behind = _by_progress(sides, task_id)
    task = _keep_guards(task, ahead, behind, sides.base)
    task = _keep_guards(task, behind, ahead, sides.base)
    if ours.state is theirs.state and task.pin == behind.tasks[task_id].pin != ahead.tasks[task_id].pin:
        mark = _vouched_for(task, behind, ahead)  # both have come as far, but only one with these very checks
    else:
        mark = _vouched_for(task, ahead, behind)
    passed = {check_digest(check) for check in passed_checks(ours) + passed_checks(theirs)}
    mark = mark._replace(untried=tuple(digest for digest in mark.untried if digest not in passed))
    base = sides.base.tasks.get(task_id, _NO_TASK)
    task = task._replace(mark=_with_counts(mark, base.mark, ours.mark, theirs.mark))
    if task.state is State.DONE and State.DONE not in (ours.state, theirs.state):
        return task._replace(mark=task.mark._replace(stamp=VOID))
    return task


def _with_counts(mark: Mark, base: Mark, ours: Mark, theirs: Mark) -> Mark:
    """A merge resets no count of attempts, and keeps the details that people added to the line."""
    reopened, failed = max((ours.reopened, ours.failed), (theirs.reopened, theirs.failed))
    extra = merge_items(base.extra, ours.extra, theirs.extra)
    return mark._replace(reopened=reopened, failed=failed, extra=tuple(extra))


def latest_common(sides: Sides, task_id: str) -> Side:
    """Return the side with the last wording that both have seen. After a squash that is newer than the base."""
    in_base, in_ours, in_theirs = (side.feedback(task_id, *_AMENDMENTS) for side in sides)
    is_new = task_id not in sides.base.tasks
    if in_ours < in_theirs and (is_new or in_ours - in_base):
        return sides.ours
    if in_theirs < in_ours and (is_new or in_theirs - in_base):
        return sides.theirs
    return sides.base


def _merge_fields(sides: Sides, task_id: str, chooser: Chooser) -> Task:
    base = latest_common(sides, task_id).tasks.get(task_id, _NO_TASK)
    ours = sides.ours.tasks[task_id]
    theirs = sides.theirs.tasks[task_id]
    values: dict[str, Any] = {"title": _merge_title(sides, task_id, base, chooser)}
    for name, label in LABELS.items():
        versions = [getattr(task, name) for task in (base, ours, theirs)]
        about = f"{task_id}'s `{label}`"
        if not FIELDS[name].is_list:
            values[name] = chooser.value(about, *versions)
        elif name in CHECKS or FIELDS[name].type is FieldType.TEXTS:
            values[name] = tuple(chooser.items(about, *versions))
        else:
            values[name] = tuple(merge_items(*versions))
    for name in CHECKS:
        values[name] = tuple(check for check in values[name] if not _was_retired(sides, task_id, check))
    retired = (check for check in ours.retired + theirs.retired if check not in values["checks"])
    values["retired"] = tuple(dict.fromkeys([*values["retired"], *retired]))
    return ours._replace(**values)


def _merge_title(sides: Sides, task_id: str, base: Task, chooser: Chooser) -> str:
    ours = sides.ours.tasks[task_id].title
    theirs = sides.theirs.tasks[task_id].title
    if ours == theirs or base.title in (ours, theirs):
        return chooser.value("", base.title, ours, theirs)
    if any(name.title == theirs for name in sides.ours.identities[task_id].names):
        return ours
    if any(name.title == ours for name in sides.theirs.identities[task_id].names):
        return theirs
    return chooser.choose(title_conflict(task_id), ours, theirs)


def title_conflict(task_id: str) -> str:
    return f"{task_id}'s title"


def _was_retired(sides: Sides, task_id: str, check: str) -> bool:
    """A cherry-pick's base may hold a retirement that is not being picked, so only their later ones count."""
    base, ours, theirs = sides
    return _has_ended(ours, task_id, check, (theirs,)) or _has_ended(theirs, task_id, check, (base, ours))


def _has_ended(side: Side, task_id: str, check: str, others: tuple[Side, ...]) -> bool:
    """Tell whether a side has ended the check with a command, unknown to the others."""
    task = side.tasks[task_id]
    if check in task.own_checks:
        return False
    is_known = any(check in other.tasks.get(task_id, _NO_TASK).retired for other in others)
    return (check in task.retired and not is_known) or side.has_retired(check, task_id, unknown_to=others)


def _by_progress(sides: Sides, task_id: str) -> tuple[Side, Side]:
    """Return the side whose state the task takes, and then the other."""
    base, ours, theirs = sides
    for side, other in ((ours, theirs), (theirs, ours)):
        if _has_sent_back(side, other, base, task_id):
            return side, other
    for side, other in ((ours, theirs), (theirs, ours)):
        if task_id in base.tasks and not _has_moved(base.tasks[task_id], other.tasks[task_id]):
            return side, other
    if _rank(theirs.tasks[task_id]) > _rank(ours.tasks[task_id]):
        return theirs, ours
    return ours, theirs


def _has_sent_back(side: Side, other: Side, base: Side, task_id: str) -> bool:
    """Tell whether a side got the other's work by a squash or a cherry-pick, and then sent it back."""
    own = side.feedback(task_id)
    others = {entry for entry in other.feedback(task_id) if entry.kind != "note"}
    has_seen_it = others <= own and (task_id not in base.tasks or bool(others - base.feedback(task_id)))
    was_reopened = side.tasks[task_id].mark.reopened > other.tasks[task_id].mark.reopened
    setbacks = side.feedback(task_id, "rejected", "undone") - others - base.feedback(task_id)
    return has_seen_it and (was_reopened or bool(setbacks))


def _has_moved(before: Task, now: Task) -> bool:
    """Retiring a check changes the digests on the line, and is no move. Passing a new check is one."""
    has_passed_more = not set(passed_checks(now)) <= set(passed_checks(before))
    return has_passed_more or carried_over(now.mark, now, before) != before.mark


def _rank(task: Task) -> tuple[bool, int, int, int]:
    """Accepted work wins. Otherwise the later round does, and then the later state."""
    is_final = task.state in (State.DONE, State.DROPPED)
    rounds = (0, 0) if is_final else (task.mark.reopened, task.mark.failed)
    return is_final, *rounds, _BY_PROGRESS.index(task.state)


def _keep_guards(task: Task, side: Side, other: Side, base: Side) -> Task:
    """A check that has become a guard on one side is not ended by an edit by hand on the other."""
    were_guards = passed_checks(base.tasks.get(task.id, _NO_TASK))
    dropped = [check for check in passed_checks(side.tasks[task.id]) if check not in were_guards + task.checks]
    kept = [check for check in dropped if not _has_ended(other, task.id, check, (base, side))]
    return task._replace(checks=(*task.checks, *kept))


def _vouched_for(task: Task, ahead: Side, behind: Side) -> Mark:
    """Return the mark of the side that is ahead, saying no more about the merged checks than is true of them."""
    old = ahead.tasks[task.id]
    if task.pin == old.pin:
        return old.mark
    mark = carried_over(old.mark, old, task)
    only_lost_retired = set(task.checks) <= set(old.checks) <= {*task.checks, *task.retired}
    if only_lost_retired and (task.once, task.replaces) == (old.once, old.replaces):
        return mark
    was_amended = behind.feedback(task.id, "amended") - ahead.feedback(task.id, "amended")
    if not was_amended and mark.pin == task.pin:
        mark = mark._replace(pin=old.pin)  # so the Planner is asked to confirm the edit
    if not has_passed(old):
        return mark
    mark = mark._replace(untried=tuple(check_digest(check) for check in task.checks if check not in passed_checks(old)))
    if old.state is State.DONE:
        mark = mark._replace(pin=task.pin)
    return mark._replace(state=old.state if old.state is State.TODO else State.REVIEW, ticked=False, stamp="", proof="")
