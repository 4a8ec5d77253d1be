"""Which items are tasks and in what state: from the board, else the breakdown."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from padwork.importer.items import Form, Item
from padwork.importer.pairing import pair
from padwork.importer.sections import OldSection
from padwork.importer.words import ASIDE, DONE_WHEN, PROGRESS, TASK_LIST, is_placeholder, read_title
from padwork.scratchpad.board import CLOSED, State
from padwork.scratchpad.outline import Part


class FoundTask(NamedTuple):
    item: Item
    section: OldSection
    state: State | None
    """None when nothing says."""
    parent: Item
    group: str
    """The phase or topic that it stands under."""
    is_group: bool = False
    is_omitted: bool = False
    """Open in the breakdown, but passed over by the board, and so no task."""
    twin: "FoundTask | None" = None
    """The same task in the breakdown."""

    @property
    def title(self) -> str:
        return self.item.title.text or self.item.title.label

    @property
    def is_open(self) -> bool:
        return self.state not in CLOSED


def find_tasks(plan: list[OldSection]) -> list[FoundTask]:
    """Return one plan's tasks. Other sections stand in for a board or a breakdown that it lacks."""
    others = [section for section in plan if section.part in (None, Part.GOAL)]
    outline = _listed(section for section in plan if section.part is Part.TASKS)
    board = _tasks(section for section in plan if section.part is Part.BOARD)
    if not outline:
        board += _boxes_elsewhere(others, has_board=bool(board))
    elif not board:
        progress = _tasks(section for section in others if PROGRESS.search(section.title))
        board = _with_a_box(progress)
        outline = _with_states_from(progress, outline)
    if board or outline:
        return _merge(board, outline)
    return _unboxed(others)


def _boxes_elsewhere(sections: list[OldSection], *, has_board: bool) -> list[FoundTask]:
    """Return the sections' checkboxes. Beside a board, only sections that are titled as lists of tasks count."""
    if has_board:
        sections = [section for section in sections if TASK_LIST.search(section.title)]
    return _with_a_box(_tasks(sections))


def _with_a_box(tasks: list[FoundTask]) -> list[FoundTask]:
    return [found for found in tasks if found.item.has_box]


def _with_states_from(progress: list[FoundTask], outline: list[FoundTask]) -> list[FoundTask]:
    """Give each task that has no state the one that a section on progress gives its title."""
    states = {found.title.casefold(): found.state for found in progress}
    return [found._replace(state=found.state or states.get(found.title.casefold())) for found in outline]


def _unboxed(sections: list[OldSection]) -> list[FoundTask]:
    """With no board, breakdown or checkbox: lists named by a state, else each "Task 1", else any list of tasks."""
    by_state = {section for section in sections if read_title(section.title).is_state}
    listed = _tasks(section for section in sections if section in by_state or TASK_LIST.search(section.title))
    under_a_state = [found for found in listed if found.parent.title.is_state]
    if under_a_state and not by_state:
        return under_a_state
    numbered = {found.item.numeral: found for found in listed if found.item.title.is_task}
    return list(numbered.values()) or listed


def _merge(board: list[FoundTask], outline: list[FoundTask]) -> list[FoundTask]:
    """The board's tasks, each with its twin, and then those of the breakdown that the board has not reached."""
    breakdown = [found for found in outline if not found.is_group]
    pairs = pair([found.item for found in board], [found.item for found in outline])
    twins = {place: outline[index] for place, index in pairs.items()}
    if _only_comments(board, breakdown, twins) or _sums_up(board, breakdown, twins):
        return breakdown
    if twins and len(twins) == len(board) and all(map(_is_phase_of_tasks, twins.values())):
        return _in_phases(board, breakdown, twins)
    tasks = list(board)
    for place, twin in twins.items():
        tasks[place] = board[place]._replace(twin=twin, state=board[place].state or twin.state)
    return [*tasks, *_only_in_outline(board, outline, pairs)]


def _only_comments(board: list[FoundTask], breakdown: list[FoundTask], twins: dict[int, FoundTask]) -> bool:
    """Whether the board is prose about the breakdown, with no state, number or task in common."""
    return bool(breakdown) and not twins and not any(found.state or found.item.numeral for found in board)


def _only_in_outline(board: list[FoundTask], outline: list[FoundTask], pairs: dict[int, int]) -> Iterator[FoundTask]:
    """Yield the tasks that lie beyond the board's reach, and as omitted, the open ones that it passed over."""
    reach = _reach(board, outline, pairs)
    covered = {item for index in pairs.values() for item in outline[index].item.walk()}
    titles = {found.title for found in board}
    for index, found in enumerate(outline):
        if found.is_group or found.item in covered or found.title in titles:
            continue
        if index >= reach:
            yield found
        elif found.state is State.TODO:
            yield found._replace(is_omitted=True)


def _reach(board: list[FoundTask], outline: list[FoundTask], pairs: dict[int, int]) -> int:
    """Return how far into the outline a board that follows it has come. Any other board stands for all of it."""
    task_count = sum(not found.is_group for found in outline)
    if not pairs or 3 * len(pairs) < min(len(board), task_count):
        return len(outline)
    last = max(pairs.values())
    if outline[last].is_group:
        return len(outline)
    return last + len(board) - max(pairs)  # the board's last items may be the next ones, reworded


def _is_phase_of_tasks(found: FoundTask) -> bool:
    return found.is_group and found.item.title.is_phase and all(item.numeral for item in _entries(found.item))


def _in_phases(board: list[FoundTask], breakdown: list[FoundTask], twins: dict[int, FoundTask]) -> list[FoundTask]:
    """Return the breakdown's tasks, for a board that lists only their phases."""
    phase_states = {}
    for place, twin in twins.items():
        for item in twin.item.walk():
            phase_states[item] = board[place].state
    return [_in_phase(found, phase_states.get(found.item)) for found in breakdown]


def _in_phase(found: FoundTask, phase: State | None) -> FoundTask:
    """A phase that the board has closed closes its tasks."""
    if found.is_open and phase in CLOSED:
        return found._replace(state=phase, twin=found)
    return found


def _sums_up(board: list[FoundTask], breakdown: list[FoundTask], twins: dict[int, FoundTask]) -> bool:
    """Whether the work is ticked off in the breakdown, and the board has only phases or headlines of its own."""
    if len(breakdown) < 2 * len(board) or not any(found.item.box and not found.is_open for found in breakdown):
        return False
    shared = sum(not twin.is_group or twin.title == board[place].title for place, twin in twins.items())
    is_flat = len({found.parent for found in board}) == 1
    return all(found.item.title.is_phase for found in board) or (is_flat and 2 * shared < len(board))


def _tasks(sections: Iterable[OldSection]) -> list[FoundTask]:
    return [found for found in _listed(sections) if not found.is_group]


def _listed(sections: Iterable[OldSection]) -> list[FoundTask]:
    """Tasks and their groups. A task that is listed again, as under both "To do" and "Done", counts once."""
    listed: list[FoundTask] = []
    places: dict[tuple[str, str, str], int] = {}
    for section in sections:
        title = read_title(section.title)
        for found in _under(section.root, section, None if section.part else title.state, ""):
            place = places.setdefault((title.text, found.group, found.title.casefold()), len(listed))
            if place == len(listed) or not _repeats(found, listed[place]):
                listed.append(found)
            elif listed[place].is_open and found.state:
                listed[place] = found
    return listed


def _repeats(found: FoundTask, first: FoundTask) -> bool:
    if first.is_group or found.is_group:
        return False
    return first.parent is not found.parent or found.item.numeral == first.item.numeral != ""


def _under(parent: Item, section: OldSection, state: State | None, group: str) -> Iterator[FoundTask]:
    items = _entries(parent)
    has_boxes = any(item.box is not None for item in items)
    for item in items:
        title = item.title
        own = title.state or _stated(item)
        if not _is_group(item):
            if _is_task(item, own, among_boxes=has_boxes):
                yield FoundTask(item, section, _task_state(item, own, state), parent, group)
        elif title.text or title.is_phase:
            yield FoundTask(item, section, own, parent, group, is_group=True)
            yield from _under(item, section, own or state, f"{title.label} {title.text}".strip())
        else:
            yield from _under(item, section, own or state, group)


def _is_task(item: Item, state: State | None, *, among_boxes: bool) -> bool:
    title = item.title
    if not (title.text or title.is_task or title.is_phase) or is_placeholder(item.words):
        return False
    if title.is_task or item.box is not None:
        return True
    if item.form is Form.BULLET:
        return bool(state) or not among_boxes
    return _heads_task(item)


def _task_state(item: Item, own: State | None, of_group: State | None) -> State | None:
    """A dropped group drops what it left undone. Otherwise the task's own word counts first, then its steps."""
    if of_group is State.DROPPED and own is not State.DONE:
        return State.DROPPED
    return own or _summed(item) or of_group


def _entries(parent: Item) -> list[Item]:
    return [item for item in parent.children if not (item.form is Form.TEXT or item.is_field or _is_aside(item))]


def _is_aside(item: Item) -> bool:
    return item.form is Form.HEADING and bool(ASIDE.fullmatch(item.words)) and not item.has_box


def _heads_task(heading: Item) -> bool:
    """It has a number, or success criteria and no numbered tasks that they could be for."""
    has_criteria = any(DONE_WHEN.match(child.words) for child in heading.children)
    is_last_level = not any(item.numeral or item.form is Form.HEADING for item in _entries(heading))
    return bool(heading.title.label or heading.number) or (has_criteria and is_last_level)


def _is_group(item: Item) -> bool:
    """A phase or a topic that holds tasks, as against a task that holds its steps."""
    title = item.title
    inner = _entries(item)
    if not inner or title.is_task:
        return False
    if not (title.text or title.is_phase) or any(child.title.is_task for child in inner):
        return True
    has_boxes = any(child.has_box for child in inner)
    if title.is_phase:
        return has_boxes or item.form is Form.HEADING
    return item.box is None and (has_boxes or (item.form is Form.HEADING and not _heads_task(item)))


def _stated(item: Item) -> State | None:
    """What a "Status:" line under it says."""
    said = (child.title.state for child in item.children if child.is_field and PROGRESS.match(child.words))
    return next(said, None)


def _summed(item: Item) -> State | None:
    """What its steps amount to."""
    steps = [step.title.state for step in item.walk() if step.box is not None]
    steps = steps or [step.title.state for step in _entries(item)]
    if not any(steps):
        return None
    return State.DONE if all(state in CLOSED for state in steps) else State.TODO
