"""Which items are tasks and in what state: from the board, else the breakdown."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from padwork.scratchpad.board import CLOSED, State
from padwork.scratchpad.importing.items import Form, Item
from padwork.scratchpad.importing.sections import Section
from padwork.scratchpad.importing.words import PLACEHOLDER, PROGRESS, TASK_LIST, read_title
from padwork.scratchpad.outline import Part

_COMMON = 40  # a word in more titles than this tells none apart, and would make matching quadratic


class Found(NamedTuple):
    item: Item
    section: Section
    state: State | None
    """None when nothing says."""
    group: str
    twin: "Found | None" = None
    """The same task in the breakdown."""

    @property
    def title(self) -> str:
        return self.item.title.text or self.item.title.label

    @property
    def is_open(self) -> bool:
        return self.state not in CLOSED


def find_tasks(plan: list[Section]) -> list[Found]:
    others = [section for section in plan if section.part in (None, Part.GOAL)]
    breakdown = _listed([section for section in plan if section.part is Part.TASKS])
    board = _listed([section for section in plan if section.part is Part.BOARD])
    if not board:
        listed = _listed([section for section in others if not breakdown or PROGRESS.search(section.title)])
        board = [found for found in listed if any(item.box is not None for item in found.item.walk())]
    if not board:
        return breakdown or _listed([section for section in others if TASK_LIST.search(section.title)])
    twins = _pair(board, breakdown)
    return [
        found._replace(twin=twin, state=found.state or (twin.state if twin else None))
        for found, twin in zip(board, twins, strict=True)
    ]


def _listed(sections: list[Section]) -> list[Found]:
    """The sections' tasks. One that a list repeats, as under both "To do" and "Done", counts once."""
    tasks: dict[tuple[str, ...], Found] = {}
    for section in sections:
        title = read_title(section.title)
        for found in _under(section.root, section, None if section.part else title.state, ""):
            key = (title.text, found.group, found.item.title.number, found.title.casefold())
            if key not in tasks or (tasks[key].is_open and found.state):
                tasks[key] = found
    return list(tasks.values())


def _under(parent: Item, section: Section, state: State | None, group: str) -> Iterator[Found]:
    items = [item for item in parent.children if item.form is not Form.TEXT and not item.is_field]
    has_boxes = any(item.box is not None for item in items)
    is_marked = section.part is Part.BOARD and any(item.box is not None for item in section.root.children[:50])
    for item in items:
        title = item.title
        own = title.state or _stated(item)
        if _is_group(item):
            name = " ".join(filter(None, [title.label, title.text])) or group
            yield from _under(item, section, own or state, name)
        elif (title.text or title.label) and not PLACEHOLDER.fullmatch(item.words):
            is_remark = (has_boxes or is_marked) if item.form is Form.BULLET else not (title.label or item.number)
            if item.box is not None or title.is_task or not is_remark or (own and item.form is Form.BULLET):
                gone = state is State.DROPPED and own is not State.DONE
                yield Found(item, section, state if gone else own or _summed(item) or state, group)


def _is_group(item: Item) -> bool:
    """A phase or a topic that holds tasks, as against a task that holds its steps."""
    title = item.title
    inner = [child for child in item.children if child.form is not Form.TEXT and not child.is_field]
    if not inner or (title.is_task and not any(child.title.is_task and child.form is Form.HEADING for child in inner)):
        return False
    if not (title.text or title.label) or any(child.title.is_task for child in inner):
        return True
    has_marks = any(child.box is not None for child in inner)
    if title.is_phase:
        return has_marks or item.form is Form.HEADING
    if item.box is not None:
        return False
    return has_marks or (item.form is Form.HEADING and not (item.number or title.label))


def _stated(item: Item) -> State | None:
    """What a "Status:" line under it says."""
    said = (child.title.state for child in item.children if child.is_field and PROGRESS.match(child.words))
    return next(said, None)


def _summed(item: Item) -> State | None:
    """What its steps amount to."""
    steps = [step.title.state for step in item.walk() if step.box is not None]
    steps = steps or [step.title.state for step in item.children if step.form is Form.BULLET and not step.is_field]
    return None if not any(steps) else State.DONE if all(state in CLOSED for state in steps) else State.TODO


def _pair(board: list[Found], breakdown: list[Found]) -> list[Found | None]:
    """Each board item's twin: likest first, by the words they share and then by their number or place."""
    words = [_words(found.title) for found in breakdown]
    holders = defaultdict(list)
    for index, found in enumerate(breakdown):
        for word in {*words[index], found.title.casefold() + "."}:
            holders[word].append(index)
    scores = []
    for place, found in enumerate(board):
        mine, number = _words(found.title), found.item.title.number or found.item.number
        rare = (holders[word] for word in {*mine, found.title.casefold() + "."} if len(holders[word]) <= _COMMON)
        for index, _ in Counter(index for indexes in rare for index in sorted(indexes)).items():
            other, shared = breakdown[index].item, len(mine & words[index])
            score = shared / (len(mine) or 1) / 2 + shared / (len(words[index]) or 1) / 2
            in_step = len(board) == len(breakdown) and place == index
            score += 0.35 * (in_step or (bool(number) and number == (other.title.number or other.number)))
            scores += [(-score, place, index)] if score >= 0.5 else []
    twins: list[Found | None] = [None] * len(board)
    taken = set()
    for _, place, index in sorted(scores):
        if not twins[place] and index not in taken:
            twins[place] = breakdown[index]
            taken.add(index)
    return twins


def _words(title: str) -> set[str]:
    """Stems, roughly; in Chinese, pairs of characters."""
    stems = {word[:5] for word in re.findall(r"[^\W_\u4e00-\u9fff]{3,}|\d+", title.casefold())}
    return stems - {"the", "and", "for", "with"} | set(re.findall(r"(?=([\u4e00-\u9fff]{2}))", title))
