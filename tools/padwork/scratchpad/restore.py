"""Putting back what was lost, beside all that has been written since."""

from padwork.scratchpad.archive import archive_section
from padwork.scratchpad.board import Mark, State
from padwork.scratchpad.losses import FINDINGS, PROGRESS, Losses, find_losses
from padwork.scratchpad.names import identities, pair_tasks
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Guard, has_passed
from padwork.scratchpad.renumber import aligned, renumbered
from padwork.scratchpad.task import Task
from padwork.workspace.files import read_if_there, write_text
from padwork.workspace.journal import Fact
from padwork.workspace.project import Project

_WORDS = Fact("request_words:", "")
"""A copy of each request's file, which `git clean` may take before it is committed."""


def restore_version(plan: Plan, old: Plan) -> Losses:
    """Add all that an earlier version has and the plan lacks, and return what that was."""
    old = aligned(old, plan)
    losses = find_losses(old, plan)
    _put_back(plan, old, losses)
    return losses


def restore_loss(plan: Plan, old: Plan, noticed: Plan, removed_guards: list[Guard]) -> Losses:
    """Add what went missing between two versions, less what a command has changed on purpose since."""
    old = aligned(old, plan)
    noticed = aligned(noticed, plan)
    namesakes = pair_tasks(identities(old), identities(plan, plan.archived))
    gone = [task_id for task_id in old.tasks if task_id not in noticed.tasks and task_id not in namesakes]
    new_ids = {}
    for task_id in gone:
        if plan.find(task_id):  # another task has been given its id since
            new_ids[task_id] = plan.next_id(old.tasks[task_id].parent)
    old = renumbered(old, new_ids)
    losses = find_losses(old, plan).among(find_losses(old, noticed))
    if plan.prose(Part.GOAL) != noticed.prose(Part.GOAL):
        losses = losses._replace(requests=[request for request in losses.requests if request.path])
    commands = {guard.command for guard in removed_guards}
    losses = losses._replace(guards=[guard for guard in losses.guards if guard.command in commands])
    _put_back(plan, old, losses)
    return losses


def _put_back(plan: Plan, old: Plan, losses: Losses) -> None:
    for task_id in losses.tasks:
        plan.add(old.tasks[task_id], old.places[task_id].block.lines)
    for task_id in {entry.task for entry in losses.entries if entry.kind in ("amended", "retired")}:
        _put_back_amendments(plan, old, task_id)
    for task_id in losses.states:
        plan.mark(task_id, **_restored(old.tasks[task_id], plan.tasks[task_id])._asdict())
    for lesson in losses.lessons:
        plan.learn(lesson)
    for assumption in losses.assumptions:
        plan.assume(assumption)
    for entry in losses.entries:
        plan.note(*entry)
    for request in losses.requests:
        plan.put_request(request)
    _put_back_prose(plan, old, has_lost_goal=any(not request.path for request in losses.requests))
    _put_back_checks(plan, old, losses)


def _put_back_amendments(plan: Plan, old: Plan, task_id: str) -> None:
    """Make the task what it was, unless it has been amended or taken further since."""
    if task_id not in plan.tasks or task_id not in old.tasks:
        return
    if set(plan.feedback(task_id, "amended", "retired", "handoff")) <= set(old.feedback(task_id)):
        task = old.tasks[task_id]
        plan.places[task_id].block.lines = plan.document.ended(old.places[task_id].block.lines)
        plan.tasks[task_id] = task
        plan.mark(task_id)


def _restored(old: Task, new: Task) -> Mark:
    """A task that has since got as far again, or been dropped, gets back only its counts and findings."""
    has_caught_up = has_passed(new) and PROGRESS[new.state] >= PROGRESS[old.state]
    if new.state is not State.DROPPED and not has_caught_up:
        return old.mark
    mark = new.mark._replace(
        failed=max(old.mark.failed, new.mark.failed), reopened=max(old.mark.reopened, new.mark.reopened)
    )
    if new.mark.state is old.mark.state:
        return mark._replace(**{name: getattr(mark, name) or getattr(old.mark, name) for name in FINDINGS})
    return mark


def _put_back_prose(plan: Plan, old: Plan, *, has_lost_goal: bool) -> None:
    """Fill the sections that were emptied. A lost goal also takes the place of the one before it."""
    if has_lost_goal and old.prose(Part.GOAL) not in ("", plan.prose(Part.GOAL)):
        archive_section(plan, Part.GOAL, plan.prose(Part.GOAL))
        plan.document.replace(Part.GOAL, [])
    for part in (Part.GOAL, Part.CHALLENGES, Part.CRITERIA, Part.TOOLS):
        if old.prose(part) and not plan.prose(part):
            plan.document.replace(part, old.document.lines(part))


def _put_back_checks(plan: Plan, old: Plan, losses: Losses) -> None:
    for task_id in {guard.task for guard in losses.guards} & plan.tasks.keys() & old.tasks.keys():
        task = old.tasks[task_id]
        plan.change(task_id, checks=task.checks, once=task.once, retired=task.retired)
    present = set(plan.guards())
    plan.keep_standing(guard for guard in losses.guards if guard not in present)
    if missing := tuple(check for check in losses.criteria if check not in plan.criteria()[1]):
        plan.add_criteria(missing)


def copy_request_files(project: Project, plan: Plan) -> None:
    for request in plan.requests.values():
        if request.path and not project.journal.read(_WORDS.of(request.path)):
            project.journal.write(_WORDS.of(request.path), read_if_there(project.file(request.path)))


def restore_request_files(project: Project, plan: Plan) -> list[str]:
    """Write again the files of the plan's requests that are missing, and return their paths."""
    restored = []
    for request in plan.requests.values():
        words = project.journal.read(_WORDS.of(request.path))
        if words and not project.file(request.path).exists():
            write_text(project.file(request.path), words)
            restored.append(request.path)
    return restored
