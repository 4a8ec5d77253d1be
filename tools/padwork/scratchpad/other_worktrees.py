"""What the clone's other worktrees have: the ids that they use, and the tasks that they hold.

Their files are only searched, and parsed only in doubt, so that twenty worktrees cost a command little.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from padwork.scratchpad.board import FLEET, BoardLine, State, read_line
from padwork.scratchpad.clone import Clone
from padwork.scratchpad.names import identities
from padwork.scratchpad.outline import TASK_ID
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Reading
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import unescape
from padwork.workspace.errors import PadError
from padwork.workspace.files import read_if_there, require_inside, write_text
from padwork.workspace.project import Project

_CLAIM = ".padwork/state/claim"
_HEADING_ID = rf"\n#+ [*_]*({TASK_ID})"
_BOARD_LINE = rf"\n[-*+] (\[.\] ({TASK_ID}).*)"
_TAKEN = (State.DOING, State.REVIEW, State.DONE)


class Holding(NamedTuple):
    """A task that another worktree has taken."""

    worktree: str
    """The project's folder there."""
    state: State

    def __str__(self) -> str:
        return f"{self.state} in the worktree {self.worktree}"


def held_elsewhere(project: Project, plan: Plan) -> dict[str, Holding]:
    """Return the tasks that seem free here, but that another worktree has in progress, in review or done.

    That includes a task which shows as in progress here only because the commit that was checked out says so.
    """
    worktrees = _other_worktrees(project)
    if not worktrees:
        return {}
    own_claim = claimed_task(project.root)
    free = {task.id: task for task in plan.tasks.values() if _seems_free(task, own_claim)}
    holdings: dict[str, Holding] = {}
    for worktree in worktrees:
        for line in worktree.board_lines(free):
            if worktree.holds(line, plan, free[line.id]):
                holdings.setdefault(line.id, Holding(str(worktree.root), line.mark.state))
    return holdings


def ids_elsewhere(project: Project) -> set[str]:
    """Return the ids that the other worktrees have given out."""
    texts = {worktree.text for worktree in _other_worktrees(project)}
    return {task_id.upper() for text in texts for task_id in re.findall(_HEADING_ID, text)}


def claimed_task(root: Path) -> str:
    """Return the task that was last started in that very folder. A board cannot tell, since it travels with git."""
    return _read(root, _CLAIM).strip()


def note_claim(project: Project, task_id: str) -> None:
    write_text(project.file(_CLAIM), f"{task_id}\n")


def _seems_free(task: Task, own_claim: str) -> bool:
    if task.mark.state is State.DOING:
        return not task.mark.branch and task.id != own_claim
    return task.mark.state is State.TODO


class _Worktree:
    def __init__(self, root: Path, scratchpad_name: str) -> None:
        self.root = root
        self._scratchpad = _read(root, scratchpad_name)
        self._archive = _read(root, ".padwork/archive.md")
        self.text = f"\n{self._scratchpad}\n{self._archive}"

    def board_lines(self, wanted: dict[str, Task]) -> Iterator[BoardLine]:
        """Yield the lines on which these tasks are taken. A line in the scratchpad outranks one in the archive."""
        lines = {task_id: markdown for markdown, task_id in reversed(re.findall(_BOARD_LINE, self.text))}
        for task_id, markdown in lines.items():
            if task_id in wanted and not markdown.endswith("· todo"):
                line = read_line(markdown)
                if line and line.mark.state in _TAKEN:
                    yield line

    def holds(self, line: BoardLine, plan: Plan, task: Task) -> bool:
        """Tell whether the line is about this very task, and is more than a copy of what it once was here."""
        if line.mark.state is State.DOING and task.mark.pin:
            is_current = claimed_task(self.root) == task.id or self._has_run(line)
        else:
            is_current = not self._was_sent_back(line, plan, task)
        return is_current and self._is_same_task(line, plan, task)

    def _has_run(self, line: BoardLine) -> bool:
        return line.mark.branch not in ("", FLEET) and (self.root / _CLAIM).parent.is_dir()

    def _was_sent_back(self, line: BoardLine, plan: Plan, task: Task) -> bool:
        if (task.mark.reopened, task.mark.failed) > (line.mark.reopened, line.mark.failed):
            return True
        return len(plan.feedback(task.id, "undone")) > self.text.count(f" {task.id} undone: ")

    def _is_same_task(self, line: BoardLine, plan: Plan, task: Task) -> bool:
        """A branch that began before the worktrees did may have given the id to another task."""
        if unescape(line.title) == task.title:
            return True
        for reading in self._readings:
            if other := reading.tasks.get(task.id):
                has_same_name = identities(*self._readings)[task.id].names & identities(plan)[task.id].names
                return bool(has_same_name or (task.own_checks and other.own_checks == task.own_checks))
        return False

    @cached_property
    def _readings(self) -> list[Reading]:
        return [Reading(self._scratchpad), Reading(self._archive)]


def _other_worktrees(project: Project) -> list[_Worktree]:
    return [_Worktree(root, project.scratchpad_name) for root in Clone(project.root).other_roots()]


def _read(root: Path, name: str) -> str:
    """A worktree that is gone, or that cannot be read, holds nothing."""
    path = root / name
    try:
        if path.is_symlink():
            require_inside(root, path)
        return read_if_there(path)
    except (OSError, PadError):
        return ""
