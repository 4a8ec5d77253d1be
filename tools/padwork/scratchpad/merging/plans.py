"""Merging two plans, each a scratchpad with its archive. Nothing here touches a file or starts git."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from padwork.scratchpad.archive import forget_copies, write_count
from padwork.scratchpad.board import CLOSED, State
from padwork.scratchpad.merging.ids import Numbering, number_tasks
from padwork.scratchpad.merging.sections import merge_text
from padwork.scratchpad.merging.sides import PlanFiles, Side, Sides
from padwork.scratchpad.merging.tasks import merge_task
from padwork.scratchpad.merging.three_way import Chooser, merge_items, split_lines, with_markers
from padwork.scratchpad.names import Name, former_name_entry
from padwork.scratchpad.outline import FORMAT, MARKER, Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Guard
from padwork.scratchpad.requests import Request, RequestStage
from padwork.scratchpad.task import LABELS, Task
from padwork.scratchpad.text import first_line_ending
from padwork.scratchpad.versions import format_of, is_converted
from padwork.workspace.errors import ErrorKind, PadError


class Merge(NamedTuple):
    files: PlanFiles
    """Where both sides edited the same text, both versions stand between conflict markers."""
    renumbered: list[tuple[Name, str]]
    """Each task that got an id which it had on neither side, with that id."""
    conflicts: list[str]
    """What each conflict is about."""
    unsettled: list[str]
    """The fields of `files` that have conflict markers."""


def merge_plans(
    base: PlanFiles,
    ours: PlanFiles,
    theirs: PlanFiles,
    *,
    shared_ids: Collection[str] | None = None,
    highest: Mapping[str, int] = {},
) -> Merge:
    """Merge by meaning. An archive that only one side changed comes out unchanged, as git would take it.

    `shared_ids` are those that were given out before the sides parted. They default to the base's, which is wrong for a
    cherry-pick. New ids are above `highest`. A side that is no sound plan is refused.
    """
    files = (base, ours, theirs)
    merge = _merge(files, shared_ids, highest, Chooser())
    texts = merge.files
    if merge.conflicts:
        for_theirs = _merge(files, shared_ids, highest, Chooser(takes_theirs=True))
        texts = PlanFiles(*map(with_markers, merge.files, for_theirs.files))
    unsettled = [field for field in PlanFiles._fields if getattr(texts, field) != getattr(merge.files, field)]
    texts = PlanFiles(*map(_saved_like, texts, ours))
    fixed = _side_of_archive(files)
    if fixed is not None:
        texts = texts._replace(archive=files[fixed].archive)
    return Merge(texts, merge.renumbered, merge.conflicts if unsettled else [], unsettled)


def _saved_like(text: str, model: str) -> str:
    bom = "\ufeff" if model.startswith("\ufeff") else ""
    return bom + text.replace("\n", first_line_ending(model))


def _side_of_archive(files: tuple[PlanFiles, ...]) -> int | None:
    """Return the place of the side whose archive git takes without asking the driver, if it takes one."""
    base, ours, theirs = (side.archive for side in files)
    if theirs in (base, ours):
        return 1
    return 2 if ours == base else None


def _merge(
    files: tuple[PlanFiles, ...], shared_ids: Collection[str] | None, highest: Mapping[str, int], chooser: Chooser
) -> Merge:
    read = Sides(*map(Side.read, files))
    _require_sound(read.ours, "Our")
    _require_sound(read.theirs, "Their")
    fixed = _side_of_archive(files)
    numbering = number_tasks(read, read.base.tasks if shared_ids is None else shared_ids, highest, fixed)
    former_names = _former_names(read, numbering)
    sides = Sides(*(side.renumbered(numbering.moves(place)) for place, side in enumerate(read)))
    kept = [numbering.new_ids[match] for match in numbering.kept]
    tasks = {task_id: merge_task(sides, task_id, chooser) for task_id in kept}
    archive = _merge_archives(sides, tasks, chooser) if fixed is None else sides[fixed].archive
    live = {task.id: task for task in tasks.values() if not _is_archived(sides, archive, task)}
    archived_feedback = {entry for entry in archive.entries.values() if entry.task not in live}
    guards = _merge_standing(sides, tasks, live)
    criteria = merge_items(*(side.live.criteria()[1] for side in sides))
    requests = _merge_requests(sides)

    plan = Plan(merge_text(sides, live, archived_feedback, chooser))
    for task in live.values():
        _write_task(plan, task)
    _write_checks(plan, guards, criteria)
    _write_requests(plan, requests)
    for name, task_id in former_names:
        home = archive if fixed is None and task_id not in live else plan
        home.note(*former_name_entry(task_id, name))
    write_count(plan, len(archive.tasks))
    had = {task_id for match in numbering.kept if (task_id := numbering.new_ids[match]) in match}
    moved = [(name, task_id) for name, task_id in former_names if task_id not in had]
    return Merge(PlanFiles(plan.text(), archive.text()), moved, list(dict.fromkeys(chooser.conflicts)), [])


def _require_sound(side: Side, whose: str) -> None:
    text = side.live.text()
    if not is_converted(text) or format_of(text) > FORMAT:
        raise PadError(f"{whose} scratchpad is not in this Padwork's format.", kind=ErrorKind.FAULTY_PLAN)
    for fault in side.live.faults:
        if fault.fatal:
            cause = f"{whose} scratchpad has a fault on line {fault.line}: {fault.text}."
            raise PadError(cause, kind=ErrorKind.FAULTY_PLAN)


def _former_names(sides: Sides, numbering: Numbering) -> list[tuple[Name, str]]:
    """Return the names that tasks lose by this merge and that no feedback holds yet, each with the task's new id."""
    found = []
    for match in numbering.kept:
        new_id = numbering.new_ids[match]
        present = [(sides[place], match[place]) for place in (1, 2) if match[place]]
        names = dict.fromkeys(Name(old, side.tasks[old].title) for side, old in present if old != new_id)
        noted = {(entry.kind, entry.text) for side, old in present for entry in side.feedback(old)} if names else set()
        found += [(name, new_id) for name in names if former_name_entry("", name)[1:] not in noted]
    return found


def _merge_archives(sides: Sides, tasks: dict[str, Task], chooser: Chooser) -> Plan:
    """Both sides have added to the archive. Of a task that both archived, one copy stays."""
    base, ours, theirs = (side.archive for side in sides)
    in_both = ours.tasks.keys() & theirs.tasks.keys() & tasks.keys()
    twice = {task_id for task_id in in_both if theirs.tasks[task_id] != base.tasks.get(task_id)}
    better_there = {
        task_id
        for task_id in twice
        if ours.tasks[task_id] == base.tasks.get(task_id) or not _is_up_to_date(ours.tasks[task_id], tasks[task_id])
    }
    forget_copies(ours, better_there, newer=theirs)
    forget_copies(theirs, twice - better_there, newer=ours)
    forget_copies(base, twice & base.tasks.keys(), newer=Plan(""))
    lines = (split_lines(archive.text() or f"{MARKER}\n") for archive in (base, ours, theirs))
    return Plan("".join(chooser.lines("the archive", *lines)))


def _is_archived(sides: Sides, archive: Plan, task: Task) -> bool:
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


def _merge_standing(sides: Sides, tasks: dict[str, Task], live: dict[str, Task]) -> list[Guard]:
    in_ours = set(sides.ours.standing)
    in_theirs = set(sides.theirs.standing)

    def has_ended(guard: Guard) -> bool:
        task = tasks.get(guard.task, Task("", ""))
        if guard.command in task.retired and guard.command not in task.checks:
            return True
        if guard.task in live and guard.command in task.checks:
            return any(side.is_archived(guard.task) for side in sides[1:])  # the task has come back with its check
        if guard in in_ours and guard in in_theirs:
            return False
        holder, other = (sides.ours, sides.theirs) if guard in in_ours else (sides.theirs, sides.ours)
        was_known = not guard.task or other.tasks.get(guard.task, Task("", "")).state is State.DONE
        return was_known and other.has_retired(guard.command, "", unknown_to=holder)

    return [guard for guard in merge_items(*(side.standing for side in sides)) if not has_ended(guard)]


def _merge_requests(sides: Sides) -> list[Request]:
    """A request has come as far as on the side where it came furthest."""
    base, ours, theirs = ({_key(request): request for request in side.live.requests.values()} for side in sides)
    stages = list(RequestStage)
    merged = []
    for key in merge_items(list(base), list(ours), list(theirs)):
        versions = [side[key] for side in (ours, theirs) if key in side]
        furthest = max(versions, key=lambda request: stages.index(request.stage))
        merged.append(furthest._replace(audited=any(request.audited for request in versions)))
    return merged


def _key(request: Request) -> str:
    return request.path or request.first_words


def _write_task(plan: Plan, task: Task) -> None:
    written = plan.tasks[task.id]
    if written == task:
        return
    plan.change(task.id, **{name: getattr(task, name) for name in LABELS})
    if written.title != task.title:
        plan.retitle(task.id, task.title)
    if written.mark != task.mark or task.id not in plan.board:
        plan.mark(task.id, **task.mark._asdict())


def _write_checks(plan: Plan, guards: list[Guard], criteria: list[str]) -> None:
    wanted = set(guards)
    plan.end_standing(lambda guard: guard not in wanted)
    present = {guard for known in plan.standing.values() for guard in known}
    plan.keep_standing(guard for guard in guards if guard not in present)
    written = plan.criteria()[1]
    for check in set(written).difference(criteria):
        plan.end_criterion(check)
    if missing := tuple(check for check in criteria if check not in written):
        plan.add_criteria(missing)


def _write_requests(plan: Plan, requests: list[Request]) -> None:
    """There is one line for a new goal, so of two the later stays. Both goals are in the text or the archive."""
    paths = {request.path for request in requests}
    plan.document.cut(Part.REQUESTS, {block for block, request in plan.requests.items() if request.path not in paths})
    written = set(plan.requests.values())
    for request in requests:
        if request not in written:
            plan.put_request(request)
