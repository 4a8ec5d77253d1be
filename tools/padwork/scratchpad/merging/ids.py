"""Which task of one side is which of another, and the id that each has after the merge."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from typing import NamedTuple

from padwork.scratchpad.merging.sides import OURS, THEIRS, Side, Sides
from padwork.scratchpad.names import pair_tasks
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.task import Task

_UNUSED_NUMBERS = 900_000_000


class Match(NamedTuple):
    """One task's id in the base, in ours and in theirs. It is "" on a side that lacks the task."""

    base: str
    ours: str
    theirs: str


class Numbering(NamedTuple):
    new_ids: dict[Match, str]
    kept: list[Match]
    """The tasks that are in the result."""

    def moves(self, side: int) -> dict[str, str]:
        """Return the ids that change on one side, which is given by its place in `Sides`."""
        return {match[side]: new for match, new in self.new_ids.items() if match[side] not in ("", new)}


def number_tasks(sides: Sides, shared_ids: Collection[str], highest: Mapping[str, int], fixed: int | None) -> Numbering:
    """Pair the sides' tasks, and give each an id of its own.

    `shared_ids` were given out before the sides parted. New ids are above `highest`. `fixed` is the place of the side
    whose archive git takes as it is, so that the ids in it cannot change.
    """
    matches = _match(sides, shared_ids)
    kept = _kept(sides, matches)
    counter = Plan("")
    counter.count_highest(highest)
    counter.count_ids(name.id for side in sides for task in side.identities.values() for name in task.names)
    new_ids = _fixed_ids(sides, kept, fixed)
    for level in _by_depth(kept):
        _number_level(level, new_ids, counter)
    taken = set(new_ids.values())
    for number, match in enumerate(matches, _UNUSED_NUMBERS):
        if match not in new_ids:  # it is left out, and must not be taken for a task that stays
            new_ids[match] = f"T{number}" if match.base in taken else match.base
            taken.add(match.base)
    return Numbering(new_ids, kept)


def _fixed_ids(sides: Sides, kept: list[Match], fixed: int | None) -> dict[Match, str]:
    """Return the ids that cannot change, because the archive of the side at `fixed` mentions them."""
    if fixed is None:
        return {}
    mentioned: set[str] = set()
    for task in sides[fixed].archive.tasks.values():
        mentioned.update((task.id, *task.needs, *task.replaces))
    return {match: match[fixed] for match in kept if match[fixed] in mentioned}


def _by_depth(matches: list[Match]) -> list[list[Match]]:
    """Group tasks by depth, parents first. In each group the base's tasks come first, then ours, then theirs."""
    levels: dict[int, list[Match]] = {}
    for match in sorted(matches, key=lambda match: (not match.base, not match.ours)):
        task_id = match[_numbering_side(match)]
        levels.setdefault(task_id.count("."), []).append(match)
    return [levels[depth] for depth in sorted(levels)]


def _numbering_side(match: Match) -> int:
    """Our id stays, unless they have renumbered the task since the base."""
    return THEIRS if match.theirs and match.ours in ("", match.base) else OURS


def _number_level(level: list[Match], new_ids: dict[Match, str], counter: Plan) -> None:
    """Number tasks whose parents have their ids. The first to want an id gets it."""
    parents = {(side, match[side]): new for match, new in new_ids.items() for side in (OURS, THEIRS)}
    taken = set(new_ids.values())
    displaced = []
    for match in level:
        if match in new_ids:
            continue
        side = _numbering_side(match)
        old_parent, dot, number = match[side].rpartition(".")
        parent = parents.get((side, old_parent), old_parent) if dot else ""
        wanted = parent + dot + number
        if wanted in taken:
            displaced.append((match, parent))
        else:
            new_ids[match] = wanted
            taken.add(wanted)
    counter.count_ids(taken)
    for match, parent in displaced:
        new_ids[match] = counter.next_id(parent)


def _match(sides: Sides, shared_ids: Collection[str]) -> list[Match]:
    base, ours, theirs = sides
    in_ours = _follow(base, ours, shared_ids)
    in_theirs = _follow(base, theirs, base.tasks)
    matches = [Match(task_id, in_ours.get(task_id, ""), in_theirs.get(task_id, "")) for task_id in base.tasks]
    our_new = _without(ours.tasks, in_ours.values())
    their_new = _without(theirs.tasks, in_theirs.values())
    namesakes = pair_tasks(
        {new: ours.identities[new] for new in our_new}, {new: theirs.identities[new] for new in their_new}
    )
    copies = {mine: other for mine, other in namesakes.items() if _is_copy(sides, mine, other)}
    matches += [Match("", task_id, copies.get(task_id, "")) for task_id in our_new]
    return matches + [Match("", "", task_id) for task_id in _without(their_new, copies.values())]


def _follow(base: Side, side: Side, shared_ids: Collection[str]) -> dict[str, str]:
    """Find the base's tasks on one side: by name, then by title and checks, and last by id, after an edit by hand."""
    pairs = pair_tasks(base.identities, side.identities)
    clues: list[Callable[[Task], Hashable]] = [
        lambda task: (task.title, task.own_checks),
        lambda task: task.id if task.id in shared_ids else object(),
    ]
    for clue in clues:
        unpaired = {clue(side.tasks[task_id]): task_id for task_id in _without(side.tasks, pairs.values())}
        for task_id in _without(base.tasks, pairs):
            if found := unpaired.pop(clue(base.tasks[task_id]), None):
                pairs[task_id] = found
    return pairs


def _is_copy(sides: Sides, our_id: str, their_id: str) -> bool:
    """Tell a task that a squash or a cherry-pick copied from two that were given one id and one title by chance."""
    was_amended = sides.ours.feedback(our_id, "amended") or sides.theirs.feedback(their_id, "amended")
    ours = sides.ours.identities[our_id]
    theirs = sides.theirs.identities[their_id]
    return bool(was_amended) or (ours.checks, ours.words) == (theirs.checks, theirs.words)


def _kept(sides: Sides, matches: list[Match]) -> list[Match]:
    """A task that one side removed stays if the other has worked on it, or has added a task that needs it."""
    kept = {match for match in matches if not match.base or (match.ours and match.theirs)}
    for place in (OURS, THEIRS):
        by_id = {match[place]: match for match in matches if match[place]}
        worked_on = [match for match in by_id.values() if _is_work_of_one_side(sides, match, place)]
        relinked = [match for match in by_id.values() if _has_new_links(sides, match, place)]
        kept.update(worked_on)
        _keep_linked(kept, worked_on + relinked, sides[place], by_id, place)
    return [match for match in matches if match in kept]


def _keep_linked(kept: set[Match], starts: list[Match], side: Side, by_id: dict[str, Match], place: int) -> None:
    """Add to `kept` what the `starts` need, replace or are children of, and what those do in turn."""
    to_visit = list(starts)
    while to_visit:
        match = to_visit.pop()
        task = side.tasks[match[place]]
        for linked_id in (*task.needs, *task.replaces, task.parent):
            linked = by_id.get(linked_id)
            if linked and linked not in kept:
                kept.add(linked)
                to_visit.append(linked)


def _is_work_of_one_side(sides: Sides, match: Match, place: int) -> bool:
    """Tell whether only the side at `place` has the task, and has added or changed it since the base."""
    if match.ours and match.theirs:
        return False
    return not match.base or _has_changed(sides.base, sides[place], match, place)


def _has_changed(base: Side, side: Side, match: Match, place: int) -> bool:
    task_id = match[place]
    kinds_before = Counter(entry.kind for entry in base.feedback(match.base))
    has_new_feedback = bool(Counter(entry.kind for entry in side.feedback(task_id)) - kinds_before)
    was_archived = side.is_archived(task_id) and not base.is_archived(match.base)
    return side.tasks[task_id] != base.tasks[match.base] or has_new_feedback or was_archived


def _has_new_links(sides: Sides, match: Match, place: int) -> bool:
    """Tell whether a task of the base needs or replaces more on the side at `place` than it did."""
    if not match.base:
        return False
    before = sides.base.tasks[match.base]
    now = sides[place].tasks[match[place]]
    return not {*now.needs, *now.replaces} <= {*before.needs, *before.replaces}


def _without(ids: Iterable[str], left_out: Iterable[str]) -> list[str]:
    unwanted = set(left_out)
    return [task_id for task_id in ids if task_id not in unwanted]
