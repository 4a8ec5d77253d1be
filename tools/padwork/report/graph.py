"""The task graph. A small plan is drawn whole; a large one as a map, and the part where the work now stands."""

import math
from itertools import groupby

from padwork.protocol import rules
from padwork.report.cards import card
from padwork.report.markup import Content, Html, count, legend, link, percent, tag
from padwork.scratchpad.board import BY_URGENCY, CLOSED
from padwork.scratchpad.plan import Plan

Needs = dict[str, list[str]]
Cell = tuple[int, int]

_WHOLE = 24
_PRESSING = 3
_COLUMNS = 5
_BOX = 56
_GAP = 36


def graph(plan: Plan) -> Content:
    waits = {
        task.id: [*task.needs, *(child.id for child in rules.children(plan, task))] for task in plan.tasks.values()
    }
    needs = _among(waits, list(waits))
    if not any(needs.values()):
        return tag("p.quiet", "No task needs another, so any order will do.") if needs else None
    if len(needs) <= _WHOLE:
        return [tag("p.quiet", "Each task comes after those that it needs."), _drawing(plan, needs)]
    depth = _depths(needs)
    front = _front(plan, needs)
    about = f"Every task, from first to last by what it needs. The longest chain has {max(depth.values()) + 1:,} tasks."
    part = f"Where the work stands: {count(len(front), 'task')} of {len(needs):,}."
    return [tag("p.quiet", about), _map(plan, depth), tag("p.quiet", part), _drawing(plan, _among(needs, front))]


def _among(needs: Needs, ids: list[str]) -> Needs:
    kept = set(ids)
    return {task: [need for need in dict.fromkeys(needs[task]) if need in kept] for task in ids}


def _depths(needs: Needs) -> dict[str, int]:
    """The length of the longest chain before each task. The need that closes a circle does not count."""
    depth: dict[str, int] = {}
    entered: set[str] = set()
    stack = list(reversed(needs))
    while stack:
        if (task := stack[-1]) not in entered:
            entered.add(task)
            stack += [need for need in reversed(needs[task]) if need not in entered]
        elif stack.pop() not in depth:
            depth[task] = 1 + max((depth.get(need, -1) for need in needs[task]), default=-1)
    return depth


def _front(plan: Plan, needs: Needs) -> list[str]:
    """The most pressing tasks, with some that they need and hold up; in a finished plan, the last ones."""
    holds_up: Needs = {task: [] for task in needs}
    for task, before in needs.items():
        for need in before:
            holds_up[need].append(task)
    linked = [task for task in plan.tasks.values() if needs[task.id] or holds_up[task.id]]
    pressing = sorted(
        (task for task in linked if task.state not in CLOSED), key=lambda task: BY_URGENCY.index(task.state)
    )
    found = []
    for seed in (pressing or linked[::-1])[:_PRESSING]:
        held = holds_up[seed.id][:2]
        found += [*needs[seed.id][:2], seed.id, *held, *(other for one in held[:1] for other in holds_up[one][:1])]
    return list(dict.fromkeys(found))


def _map(plan: Plan, depth: dict[str, int]) -> Content:
    rows = math.ceil(math.sqrt(len(depth) / 8))
    squares = []
    for index, task in enumerate(
        sorted(plan.tasks.values(), key=lambda task: (depth[task.id], BY_URGENCY.index(task.state)))
    ):
        tip = tag("title", f"{task.id} {task.title} · {task.state}")
        square = tag(f"rect.{task.state}", tip, x=index // rows * 10, y=index % rows * 10, width=8, height=8, rx=2)
        squares.append(link(task.id, square, tabindex=-1))
    box = f"0 0 {max(math.ceil(len(depth) / rows), 40) * 10} {rows * 10}"
    states = {task.state for task in plan.tasks.values()}
    return [tag("svg.map", squares, viewBox=box, aria_hidden="true"), legend({s: s for s in BY_URGENCY if s in states})]


def _cells(needs: Needs) -> dict[str, Cell]:
    """Each task's row and column: below what it needs, and as nearly under it as there is room."""
    depth = _depths(needs)
    needed = {need for before in needs.values() for need in before}
    cells: dict[str, Cell] = {}
    row = -1
    for _, layer in groupby(sorted(needs, key=lambda task: (depth[task], task not in needed)), key=depth.get):
        free: list[int] = []
        for task in layer:
            if not free:
                row += 1
                free = list(range(_COLUMNS))
            above = [cells[need][1] for need in needs[task] if need in cells] or [0]
            column = min((abs(column - sum(above) / len(above)), column) for column in free)[1]
            free.remove(column)
            cells[task] = (row, column)
    return cells


def _drawing(plan: Plan, needs: Needs) -> Content:
    """Draw the graph twice: as boxes and arrows, and as a list for screens too narrow for those. The CSS shows one."""
    depth = _depths(needs)
    steps = [
        tag(
            "li", card(plan, plan.tasks[task]), tag("small", f"after {', '.join(needs[task])}") if needs[task] else None
        )
        for task in sorted(needs, key=depth.__getitem__)
    ]
    return [_boxes(plan, needs), tag("ol.steps", steps)]


def _boxes(plan: Plan, needs: Needs) -> Html:
    """Widths are shares of the page, so the drawing fits any window while its text keeps its size."""
    cells = _cells(needs)
    rows, columns = (max(axis) + 1 for axis in zip(*cells.values(), strict=True))
    height = rows * (_BOX + _GAP)
    width = percent(0.88 / columns)
    lines = [_line(cells[need], cells[task]) for task, before in needs.items() for need in before]
    drawn = [tag("svg", lines, viewBox=f"0 0 {columns * 100} {height}", preserveAspectRatio="none")]
    for task, (row, column) in cells.items():
        top = _top(row)
        left = percent((column + 0.06) / columns)
        drawn.append(tag("foreignObject", card(plan, plan.tasks[task]), x=left, y=top, width=width, height=_BOX))
        if needs[task]:
            tip = tag("path.tip", d="M-4 -7h8l-4 7z")
            drawn.append(tag("svg", tip, x=percent((column + 0.5) / columns), y=top))
    return tag(f"svg.graph.of{columns}", drawn, height=height, role="group", aria_label="Task graph")


def _top(row: int) -> int:
    return row * (_BOX + _GAP) + _GAP // 2


def _line(start: Cell, end: Cell) -> Html:
    """A line that skips a row, or runs backwards in a circle, keeps to the gutter so as to cross no box."""
    x1 = start[1] * 100 + 50
    y1 = _top(start[0]) + _BOX
    x2 = end[1] * 100 + 50
    y2 = _top(end[0]) - 5
    if end[0] == start[0] + 1:
        return tag("path.need", d=f"M{x1} {y1}C{x1} {y1 + 22} {x2} {y2 - 22} {x2} {y2}")
    gutter = x1 + (48 if x2 >= x1 else -48)
    path = f"M{x1} {y1}Q{x1} {y1 + 10} {gutter} {y1 + 10}V{y2 - 10}Q{x2} {y2 - 10} {x2} {y2}"
    return tag("path.need" if end[0] > start[0] else "path.need.circle", d=path)
