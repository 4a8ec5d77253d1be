"""What an edit outside `pad` lost, and putting it back."""

from typing import Any, NamedTuple

from padwork.scratchpad.board import Mark, State
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Entry, Guard, has_passed
from padwork.scratchpad.task import Task
from padwork.workspace.text import join_some, non_empty

_PROGRESS = {State.TODO: 0, State.DOING: 1, State.BLOCKED: 1, State.REVIEW: 2, State.DONE: 3, State.DROPPED: 3}


class Losses(NamedTuple):
    tasks: list[str]
    states: list[str]
    """Tasks whose state, or count of attempts, went backwards."""
    lessons: list[str]
    entries: list[Entry]
    guards: list[Guard]
    criteria: list[str]
    """Checks among the success criteria."""

    def describe(self) -> str:
        counts = {"lesson": len(self.lessons), "feedback line": len(self.entries), "guard": len(self.guards)}
        counts["success check"] = len(self.criteria)
        parts = [f"{count} {name}{'s' * (count > 1)}" for name, count in counts.items() if count]
        tasks = self.tasks and f"{'task' if len(self.tasks) == 1 else 'tasks'} {join_some(self.tasks)}"
        return "; ".join(non_empty(*parts, tasks, self.states and f"the state of {join_some(self.states)}"))

    def among(self, others: "Losses") -> "Losses":
        return Losses(*map(_common, self, others))


def _common(items: Any, others: Any) -> Any:
    return list(filter(set(others).__contains__, items))


def find_losses(old: Plan, new: Plan) -> Losses:
    tasks = [task_id for task_id in old.tasks if not new.find(task_id)]
    kept = [task for task in old.tasks.values() if task.id in new.tasks]
    lessons, entries = set(map(_gist, new.lessons)), {(*entry[:2], _gist(entry.text)) for entry in new.entries.values()}
    return Losses(
        tasks,
        [task.id for task in kept if _went_back(task, new.tasks[task.id])],
        [lesson for lesson in old.lessons if _gist(lesson) not in lessons],
        [
            entry
            for entry in old.entries.values()
            if (*entry[:2], _gist(entry.text)) not in entries and entry.task not in new.archived.tasks
        ],
        missing_guards(old.guards(), new),
        [check for check in old.criteria()[1] if check not in new.criteria()[1]],
    )


def dropped_checks(old: Plan, new: Plan) -> list[tuple[str, str]]:
    """Anyone may edit a task that has not started, so this is no loss. Its reviewer is shown it all the same."""
    unstarted = (task for task in old.tasks.values() if task.mark == Mark() and task.id in new.tasks)
    return [(task.id, check) for task in unstarted for check in task.checks if check not in new.tasks[task.id].checks]


def missing_guards(guards: list[Guard], plan: Plan) -> list[Guard]:
    """A task in review may yet be rejected, so its check does not stand in for the same one of another."""
    present = set(plan.guards())
    in_review = {task.id for task in plan.tasks.values() if task.state is State.REVIEW}
    lasting = {guard.command for guard in present if guard.task not in in_review}
    return [guard for guard in guards if guard not in present and guard.command not in lasting]


def _gist(text: str) -> str:
    """A formatter's changes to spaces, bullets and emphasis lose nothing."""
    return "".join(filter(str.isalnum, text)).casefold() or text


def _went_back(old: Task, new: Task) -> bool:
    unblocked = old.state is State.BLOCKED and new.state is not State.BLOCKED
    fewer = new.mark.failed < old.mark.failed or new.mark.reopened < old.mark.reopened
    return old.mark != new.mark and (unblocked or fewer or _PROGRESS[new.state] < _PROGRESS[old.state])


def _restored(old: Task, new: Task) -> Mark:
    """A task that has since got as far again, or been dropped, gets back only its counts."""
    if new.state is State.DROPPED or (has_passed(new) and _PROGRESS[new.state] >= _PROGRESS[old.state]):
        failed, reopened = max(old.mark.failed, new.mark.failed), max(old.mark.reopened, new.mark.reopened)
        return new.mark._replace(failed=failed, reopened=reopened)
    return old.mark


def put_back(plan: Plan, old: Plan, losses: Losses) -> None:
    """Add what was lost to the plan as it is now, leaving all that was written since."""
    for task_id in losses.tasks:
        plan.add(old.tasks[task_id], old.places[task_id].block.lines)
    for task_id in losses.states:
        plan.mark(task_id, **_restored(old.tasks[task_id], plan.tasks[task_id])._asdict())
    for lesson in losses.lessons:
        plan.learn(lesson)
    for entry in losses.entries:
        plan.note(*entry)
    for task_id in {guard.task for guard in losses.guards} & plan.tasks.keys() & old.tasks.keys():
        task = old.tasks[task_id]
        plan.change(task_id, checks=task.checks, once=task.once, retired=task.retired)
    present = set(plan.guards())
    plan.keep_standing(guard for guard in losses.guards if guard not in present)
    for part in (Part.GOAL, Part.CHALLENGES, Part.CRITERIA, Part.TOOLS):
        if old.prose(part) and not plan.prose(part):
            plan.document.replace(part, old.document.lines(part))
    if missing := tuple(check for check in losses.criteria if check not in plan.criteria()[1]):
        plan.add_criteria(missing)
