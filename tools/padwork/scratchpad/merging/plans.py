"""Merging two plans, each a scratchpad with its archive. Nothing here touches a file or starts git."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from padwork.scratchpad.archive import write_count
from padwork.scratchpad.merging.archives import merge_archives, stays_archived
from padwork.scratchpad.merging.ids import Numbering, number_tasks
from padwork.scratchpad.merging.sections import merge_text
from padwork.scratchpad.merging.sides import OURS, THEIRS, PlanFiles, Side, Sides
from padwork.scratchpad.merging.standing import merge_standing
from padwork.scratchpad.merging.tasks import merge_task, title_conflict
from padwork.scratchpad.merging.three_way import Chooser, merge_items, with_markers
from padwork.scratchpad.names import Name, former_name, former_name_entry, name_of
from padwork.scratchpad.outline import FORMAT, Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Entry, Guard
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
    choices: list[PlanFiles]
    """If there are conflicts, the files with all of them settled our way, and their way."""

    def is_unsettled(self, field: str) -> bool:
        """Tell whether that field of `files` has conflict markers."""
        return len({getattr(choice, field) for choice in self.choices}) > 1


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
    if merge.conflicts:
        choices = [merge.files, _merge(files, shared_ids, highest, Chooser(takes_theirs=True)).files]
        merge = merge._replace(files=PlanFiles(*map(with_markers, *choices)), choices=choices)
    texts = PlanFiles(*map(_saved_like, merge.files, ours))
    fixed = _side_of_archive(files)
    if fixed is not None:
        texts = texts._replace(archive=files[fixed].archive)
    if not any(map(merge.is_unsettled, PlanFiles._fields)):  # they were about a task that is archived
        return Merge(texts, merge.renumbered, [], [])
    return merge._replace(files=texts)


def _saved_like(text: str, model: str) -> str:
    bom = "\ufeff" if model.startswith("\ufeff") else ""
    return bom + text.replace("\n", first_line_ending(model))


def _side_of_archive(files: tuple[PlanFiles, ...]) -> int | None:
    """Return the place of the side whose archive git takes without asking the driver, if it takes one."""
    base, ours, theirs = (side.archive for side in files)
    if theirs in (base, ours):
        return OURS
    return THEIRS if ours == base else None


def _merge(
    files: tuple[PlanFiles, ...], shared_ids: Collection[str] | None, highest: Mapping[str, int], chooser: Chooser
) -> Merge:
    read = Sides(*map(Side.read, files))
    _require_sound(read.ours, "Our")
    _require_sound(read.theirs, "Their")
    fixed = _side_of_archive(files)
    if shared_ids is None:
        shared_ids = read.base.tasks
    numbering = number_tasks(read, shared_ids, highest, fixed)
    names = _names(read, numbering)
    moved = _moved(read, numbering)
    sides = Sides(*(side.renumbered(numbering.moves(place)) for place, side in enumerate(read)))
    kept = [numbering.new_ids[match] for match in numbering.kept]
    tasks = {task_id: merge_task(sides, task_id, chooser) for task_id in kept}
    archive = merge_archives(sides, tasks, chooser) if fixed is None else sides[fixed].archive
    live = {task.id: task for task in tasks.values() if not stays_archived(sides, archive, task)}
    archived_feedback = _archived_feedback(archive, live)
    guards = merge_standing(sides, tasks, live)
    criteria = merge_items(*(side.live.criteria()[1] for side in sides))
    requests = _merge_requests(sides)

    plan = Plan(merge_text(sides, live, archived_feedback, chooser))
    for task in live.values():
        _write_task(plan, task, sides.ours.tasks.get(task.id, task).title)
    _write_checks(plan, guards, criteria)
    _write_requests(plan, requests)
    former_names = {task.id: _former(names[task.id], task, chooser) for task in tasks.values()}
    _write_former_names(plan, archive, former_names, can_write_archive=fixed is None)
    write_count(plan, len(archive.tasks.keys() - live.keys()))
    return Merge(PlanFiles(plan.text(), archive.text()), moved, list(dict.fromkeys(chooser.conflicts)), [])


def _archived_feedback(archive: Plan, live_ids: Collection[str]) -> set[Entry]:
    """Return the feedback that the scratchpad leaves to the archive. A live task keeps its former names."""
    return {entry for entry in archive.entries.values() if not (entry.task in live_ids and former_name(entry))}


def _require_sound(side: Side, whose: str) -> None:
    text = side.live.text()
    if not text.strip() or not is_converted(text) or format_of(text) > FORMAT:
        raise PadError(f"{whose} scratchpad is empty, or not in this Padwork's format.", kind=ErrorKind.FAULTY_PLAN)
    for fault in side.live.faults:
        if fault.fatal:
            cause = f"{whose} scratchpad has a fault on line {fault.line}: {fault.text}."
            raise PadError(cause, kind=ErrorKind.FAULTY_PLAN)


def _names(sides: Sides, numbering: Numbering) -> dict[str, set[Name]]:
    """Return every name that each task has had on either side, by its new id."""
    names: dict[str, set[Name]] = {}
    for match in numbering.kept:
        known = (sides[place].identities[match[place]] for place in (OURS, THEIRS) if match[place])
        names[numbering.new_ids[match]] = {name for identity in known for name in identity.names}
    return names


def _former(names: set[Name], task: Task, chooser: Chooser) -> set[Name]:
    """Return the names that the task no longer has. A title that is still in dispute is not one of them."""
    if title_conflict(task.id) in chooser.conflicts:
        return {name for name in names if name.id != task.id}
    return names - {name_of(task)}


def _moved(sides: Sides, numbering: Numbering) -> list[tuple[Name, str]]:
    moved = []
    for match in numbering.kept:
        if numbering.new_ids[match] not in match:
            task = sides.ours.tasks[match.ours] if match.ours else sides.theirs.tasks[match.theirs]
            moved.append((name_of(task), numbering.new_ids[match]))
    return moved


def _write_former_names(plan: Plan, archive: Plan, names: dict[str, set[Name]], *, can_write_archive: bool) -> None:
    """Note the names that no feedback holds yet. A later merge knows the task by them."""
    noted = set(plan.entries.values())
    noted.update(entry for entry in archive.entries.values() if entry.task not in plan.tasks)
    for task_id in names:
        home = archive if can_write_archive and task_id not in plan.tasks else plan
        for name in sorted(names[task_id]):
            entry = former_name_entry(task_id, name)
            if entry not in noted:
                home.note(*entry)


def _merge_requests(sides: Sides) -> list[Request]:
    """A request is at the stage to which one side moved it, or at the further one if both did."""
    base, ours, theirs = ({_key(request): request for request in side.live.requests.values()} for side in sides)
    stages = list(RequestStage)
    merged = []
    for key in merge_items(list(base), list(ours), list(theirs)):
        versions = [side[key] for side in (ours, theirs) if key in side]
        moved = [request for request in versions if key not in base or request.stage is not base[key].stage]
        furthest = max(moved or versions, key=lambda request: stages.index(request.stage))
        merged.append(furthest._replace(audited=any(request.audited for request in versions)))
    return merged


def _key(request: Request) -> str:
    return request.path or request.first_words


def _write_task(plan: Plan, task: Task, title_on_board: str) -> None:
    written = plan.tasks[task.id]
    if written != task:
        plan.change(task.id, **{name: getattr(task, name) for name in LABELS})
    if written.title != task.title:
        plan.retitle(task.id, task.title)
    if written.mark != task.mark or title_on_board != task.title or task.id not in plan.board:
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
