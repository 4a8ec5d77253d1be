"""A task's line on the board: the home of its state."""

import re
from collections.abc import Callable
from enum import StrEnum
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

from padwork.scratchpad.outline import TASK_ID
from padwork.scratchpad.text import BULLET, escape_title
from padwork.workspace.text import non_empty


class State(StrEnum):
    TODO = "todo"
    DOING = "doing"
    REVIEW = "review"
    DONE = "done"
    BLOCKED = "blocked"
    DROPPED = "dropped"


CLOSED = (State.DONE, State.DROPPED)
BY_URGENCY = (State.BLOCKED, State.REVIEW, State.DOING, State.TODO, State.DONE, State.DROPPED)
FLEET = "fleet"
"""Stands where a run's branch would, so that chat and runs leave the task to the fleet."""


class Mark(NamedTuple):
    """What the line says. `Task.state` is what that amounts to."""

    state: State = State.TODO
    ticked: bool = False
    branch: str = ""
    failed: int = 0
    """Failed or rejected submissions since the task was last reopened."""
    reopened: int = 0
    pin: str = ""
    basis: str = ""
    """How it came to be done: checked, unchecked or imported."""
    stamp: str = ""
    proof: str = ""
    """What its last submission proved: proved, weak, none or unknown."""
    flagged: bool = False
    """Whether its last submission was flagged. Such work satisfies no `Needs` until it is accepted."""
    terms: str = ""
    """The digest of the `Done when` that was accepted."""
    untried: tuple[str, ...] = ()
    """Digests of the checks that it was given after its submission. They have not passed, so they are no guards."""
    extra: tuple[str, ...] = ()

    @property
    def is_with_a_run(self) -> bool:
        return self.state is State.DOING and self.branch not in ("", FLEET)


class BoardLine(NamedTuple):
    id: str
    title: str
    mark: Mark
    has_state: bool = True


_STATES = {state.value: state for state in State} | {"to do": State.TODO, "in progress": State.DOING}
_START = re.compile(rf"(?:\\?\[(?P<box>[^\]]{{0,3}}?)\\?\] ?)?(?:[*_~]*+(?P<id>{TASK_ID})[*_:.]*+)?")
_STATE = re.compile(rf"(.*)(?:[·•]| [-–—|] ) ?[*_`]*+({'|'.join(_STATES)})[*_`]*+ ?(?=[·•|]|[-–—] |$)", re.IGNORECASE)
_SEPARATOR = re.compile(r"[·•|]|(?<!\S)[-–—] ")
_DETAIL = re.compile(
    r"on (?P<branch>\S+)|(?P<failed>\d{1,9}) failed|reopened (?P<reopened>\d{1,9})|pin (?P<pin>[0-9a-f]{7})"
    r"|(?P<basis>checked|unchecked|imported) (?P<stamp>[0-9a-f]{7})"
    r"|proof (?P<proof>proved|weak|none|unknown)|(?P<flagged>flagged)|terms (?P<terms>[0-9a-f]{7})"
    r"|untried (?P<untried>[0-9a-f]{7}(?: [0-9a-f]{7})*)",
    re.IGNORECASE,
)


def read_line(markdown: str) -> BoardLine | None:
    """Return None for an item that has neither a box nor an id and a state. It is only a remark."""
    if "\n" in markdown:
        lines = markdown.split("\n")
        markdown = " ".join(lines[: own_lines(lines)])
    line = " ".join(markdown.split())
    start = _START.match(line)
    assert start  # every part of the pattern is optional
    said = _STATE.match(line, start.end())
    if start["box"] is None and not (start["id"] and said):
        return None
    ticked = (start["box"] or "").strip()[:1] in ("x", "X", "✓", "✔", "✅")
    task_id = (start["id"] or "").upper()
    if not said:
        return BoardLine(task_id, line[start.end() :].strip(), Mark(ticked=ticked), has_state=False)
    title, state = said.groups()
    mark = _read_details(_STATES[state.lower()], ticked, line[said.end() :])
    return BoardLine(task_id, title.strip(), mark)


def own_lines(lines: list[str]) -> int:
    """How many of an item's lines are the board line, which a formatter may have wrapped. The rest are remarks."""
    wrapped = list(takewhile(lambda line: line.strip() and not re.match(rf"\s*{BULLET}\s", line), lines[1:]))
    for count in range(len(wrapped[:8]), 0, -1):
        last = " ".join(" ".join(lines[: count + 1]).split()).rpartition("· ")[2]
        if last.lower() in _STATES or _DETAIL.fullmatch(last):
            return count + 1
    return 1


_READ_DETAIL: dict[str, Callable[[str], object]] = {
    "branch": str,
    "failed": int,
    "reopened": int,
    "flagged": bool,
    "untried": lambda digests: tuple(digests.lower().split()),
}


@lru_cache  # most open tasks have the same mark
def _read_details(state: State, ticked: bool, details: str) -> Mark:
    values: dict[str, Any] = {}
    extra = []
    for detail in filter(None, map(str.strip, _SEPARATOR.split(details))):
        found = _DETAIL.fullmatch(detail)
        if not found:
            extra.append(detail)
            continue
        for name, value in found.groupdict().items():
            if value:
                values[name] = _READ_DETAIL.get(name, str.lower)(value)
    return Mark(state, ticked, extra=tuple(extra), **values)


def write_line(task_id: str, title: str, mark: Mark) -> str:
    details = (
        mark.branch and f"on {mark.branch}",
        mark.failed and f"{mark.failed} failed",
        mark.reopened and f"reopened {mark.reopened}",
        mark.proof and f"proof {mark.proof}",
        mark.flagged and "flagged",
        mark.untried and f"untried {' '.join(mark.untried)}",
        mark.terms and f"terms {mark.terms}",
        mark.pin and f"pin {mark.pin}",
        mark.stamp and f"{mark.basis} {mark.stamp}",
    )
    head = f"- [{'x' if mark.ticked else ' '}] {task_id} {escape_title(title)}"
    return " · ".join([head, mark.state, *non_empty(*details), *mark.extra])
