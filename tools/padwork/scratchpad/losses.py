"""What an edit outside `pad` lost."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from padwork.scratchpad.board import Mark, State
from padwork.scratchpad.names import retired_check
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Entry, Guard
from padwork.scratchpad.requests import Request, RequestStage
from padwork.scratchpad.task import Task
from padwork.workspace.text import counted, join_some

PROGRESS = {State.TODO: 0, State.DOING: 1, State.BLOCKED: 1, State.REVIEW: 2, State.DONE: 3, State.DROPPED: 3}
FINDINGS = ("proof", "flagged", "terms", "untried")
"""The details of a board line that say what a submission showed."""
_SETBACKS = ("rejected", "undone", "amended", "answer")


class Losses(NamedTuple):
    tasks: list[str] = []
    states: list[str] = []
    """Tasks whose state, count of attempts or findings went backwards."""
    lessons: list[str] = []
    entries: list[Entry] = []
    guards: list[Guard] = []
    criteria: list[str] = []
    """Checks among the success criteria."""
    requests: list[Request] = []
    """Those whose line is gone, or shows an earlier stage."""
    assumptions: list[str] = []

    def describe(self) -> str:
        by_noun: dict[str, list[Any]] = {
            "request": self.requests,
            "assumption": self.assumptions,
            "lesson": self.lessons,
            "feedback line": self.entries,
            "guard": self.guards,
            "success check": self.criteria,
        }
        parts = [counted(len(items), noun) for noun, items in by_noun.items() if items]
        if self.tasks:
            noun = "task" if len(self.tasks) == 1 else "tasks"
            parts.append(f"{noun} {join_some(self.tasks)}")
        if self.states:
            parts.append(f"the state of {join_some(self.states)}")
        return "; ".join(parts)

    def total(self) -> int:
        return sum(len(items) for items in self)

    def among(self, others: "Losses") -> "Losses":
        """Return those that `others` has too. A task that is gone has also lost its state."""
        states = others.states + others.tasks
        return Losses(*map(_common, self, others._replace(states=states)))


def _common(items: Any, others: Any) -> Any:
    wanted = set(others)
    return [item for item in items if item in wanted]


def find_losses(old: Plan, new: Plan) -> Losses:
    """Return what the old plan has and the new one lacks. What has moved to the archive is not lost."""
    kept = [task for task in old.tasks.values() if task.id in new.tasks]
    criteria = new.criteria()[1]
    gone = [task_id for task_id in old.tasks if task_id not in new.tasks and not _was_archived(task_id, old, new)]
    return Losses(
        tasks=gone,
        states=[task.id for task in kept if _went_back(task, new.tasks[task.id])],
        lessons=_missing_texts(old.lessons, new.lessons),
        entries=_missing_feedback(old, new, gone),
        guards=missing_guards(old.guards(), new),
        criteria=[check for check in old.criteria()[1] if check not in criteria],
        requests=_requests_set_back(old, new),
        assumptions=_missing_texts(old.assumptions.values(), new.assumptions.values()),
    )


def _was_archived(task_id: str, old: Plan, new: Plan) -> bool:
    """A merge may leave a copy in the archive from before the task was reopened. That one does not stand for it."""
    if task_id not in new.archived.tasks:
        return False
    setbacks = [entry.text for entry in old.feedback(task_id) if entry.kind in _SETBACKS]
    return not setbacks or not _missing_texts(setbacks, (entry.text for entry in new.archived.feedback(task_id)))


def _missing_feedback(old: Plan, new: Plan, gone: list[str]) -> list[Entry]:
    present = {(entry.task, entry.kind, _gist(entry.text)) for entry in new.entries.values()}
    missing = []
    for entry in old.entries.values():
        is_present = (entry.task, entry.kind, _gist(entry.text)) in present
        if not is_present and (entry.task in gone or entry.task not in new.archived.tasks):
            missing.append(entry)
    return missing


def _requests_set_back(old: Plan, new: Plan) -> list[Request]:
    by_path = {request.path: request for request in new.requests.values()}
    return [request for request in old.requests.values() if _is_behind(by_path.get(request.path), request)]


def unexplained(losses: Losses, old: Plan, new: Plan) -> Losses:
    """Leave out what a merge may have brought: the work of a command, with the feedback that the command leaves."""
    feedback = _new_feedback(old, new)
    retired = {retired_check(entry) for entry in feedback}
    sent_back = {entry.task for entry in feedback if entry.kind in _SETBACKS}
    no_longer_guarding = sent_back | _replaced_ids(new)
    guards = [guard for guard in losses.guards if guard.task not in no_longer_guarding]
    losses = losses._replace(
        tasks=[task_id for task_id in losses.tasks if not new.find(task_id)],
        states=[task_id for task_id in losses.states if task_id not in sent_back],
        guards=[guard for guard in guards if guard.command not in retired],
        criteria=[check for check in losses.criteria if check not in retired],
    )
    return _without_rewordings(losses, old, new)


def _without_rewordings(losses: Losses, old: Plan, new: Plan) -> Losses:
    """Leave out a goal's line that the next goal has reused, and assumptions whose place others have taken."""
    if any(not request.path for request in new.requests.values()):
        losses = losses._replace(requests=[request for request in losses.requests if request.path])
    if len(new.assumptions) >= len(old.assumptions):
        losses = losses._replace(assumptions=[])
    return losses


def _new_feedback(old: Plan, new: Plan) -> list[Entry]:
    """Return the feedback in the new plan or its archive that the old plan lacks."""
    known = set(old.entries.values())
    entries = [*new.entries.values(), *new.archived.entries.values()]
    return [entry for entry in entries if entry not in known]


def _replaced_ids(plan: Plan) -> set[str]:
    """Return the ids of the tasks that a done task has replaced."""
    replaced: set[str] = set()
    for task in (plan.archived.tasks | plan.tasks).values():
        if task.state is State.DONE:
            replaced.update(task.replaced)
    return replaced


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


def _missing_texts(old: Iterable[str], new: Iterable[str]) -> list[str]:
    present = set(map(_gist, new))
    return [text for text in old if _gist(text) not in present]


def _gist(text: str) -> str:
    """A formatter's changes to spaces, bullets and emphasis lose nothing."""
    return "".join(filter(str.isalnum, text)).casefold() or text


def _is_behind(new: Request | None, old: Request) -> bool:
    if not new or (old.audited and not new.audited):
        return True
    if not old.path and new.first_words != old.first_words:  # the line for a goal is reused by the next
        return True
    stages = list(RequestStage)
    return stages.index(new.stage) < stages.index(old.stage)


def _went_back(old: Task, new: Task) -> bool:
    if old.mark == new.mark:
        return False
    if new.mark.failed < old.mark.failed or new.mark.reopened < old.mark.reopened:
        return True
    has_lost_a_finding = any(getattr(old.mark, name) and not getattr(new.mark, name) for name in FINDINGS)
    if has_lost_a_finding and old.mark.state is new.mark.state:
        return True
    was_unblocked = old.state is State.BLOCKED and new.state is not State.BLOCKED
    return was_unblocked or PROGRESS[new.state] < PROGRESS[old.state]
