"""One side of a merge: a scratchpad with its archive, as some commit has them."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from padwork.scratchpad.board import State
from padwork.scratchpad.names import TaskIdentity, identities, retired_check
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Entry, Guard
from padwork.scratchpad.renumber import NewIds, carried_over, renumbered
from padwork.scratchpad.task import Task

OURS = 1
THEIRS = 2
"""Places in `Sides`, and in whatever else has one value for each side."""


class PlanFiles(NamedTuple):
    scratchpad: str
    archive: str = ""


class Side:
    def __init__(self, live: Plan, archive: Plan) -> None:
        self.live = live
        self.archive = archive
        self.tasks = {task.id: self._as_it_stands(task) for task in archive.tasks.values()} | live.tasks
        self._feedback: dict[str, list[Entry]] = {}
        for entry in (*archive.entries.values(), *live.entries.values()):
            self._feedback.setdefault(entry.task, []).append(entry)

    @classmethod
    def read(cls, files: PlanFiles) -> "Side":
        archive = Plan(_with_line_feeds(files.archive))
        live = Plan(_with_line_feeds(files.scratchpad))
        live.count_ids(archive.tasks)
        live.adopt()
        return cls(live, archive)

    def renumbered(self, new_ids: NewIds) -> "Side":
        if not new_ids:
            return self
        return Side(renumbered(self.live, new_ids), renumbered(self.archive, new_ids))

    @cached_property
    def identities(self) -> dict[str, TaskIdentity]:
        return identities(self.live, self.archive)

    @cached_property
    def standing(self) -> list[Guard]:
        return [guard for guards in self.live.standing.values() for guard in guards]

    def is_archived(self, task_id: str) -> bool:
        return task_id in self.archive.tasks and task_id not in self.live.tasks

    def file_of(self, task_id: str) -> Plan:
        return self.archive if self.is_archived(task_id) else self.live

    def feedback(self, task_id: str, *kinds: str) -> set[Entry]:
        return {entry for entry in self._feedback.get(task_id, ()) if not kinds or entry.kind in kinds}

    def has_retired(self, command: str, task_id: str, unknown_to: Iterable["Side"]) -> bool:
        """Tell whether this side's feedback ends that check in a line which the other sides have not seen."""
        entries = self._retirements.get((task_id, command), set())
        return bool(entries.difference(*(other._retirements.get((task_id, command), ()) for other in unknown_to)))

    @cached_property
    def _retirements(self) -> dict[tuple[str, str], set[Entry]]:
        found: dict[tuple[str, str], set[Entry]] = {}
        for entry in (entry for entries in self._feedback.values() for entry in entries):
            if check := retired_check(entry):
                found.setdefault((entry.task, check), set()).add(entry)
        return found

    def _as_it_stands(self, task: Task) -> Task:
        """The archive is not edited when a guard ends, so only the Standing Checks show which checks are left."""
        ended = tuple(
            check for check in task.checks if self._in_force.isdisjoint([Guard(check, task.id), Guard(check)])
        )
        if task.state is not State.DONE or not ended:
            return task
        checks = tuple(check for check in task.checks if check not in ended)
        now = task._replace(checks=checks, retired=task.retired + ended)
        return now._replace(mark=carried_over(task.mark, task, now))

    @cached_property
    def _in_force(self) -> set[Guard]:
        return set(self.standing)


class Sides(NamedTuple):
    base: Side
    ours: Side
    theirs: Side


def _with_line_feeds(text: str) -> str:
    text = re.sub("\r\n?", "\n", text.lstrip("\ufeff"))
    return text if text.endswith("\n") or not text else f"{text}\n"
