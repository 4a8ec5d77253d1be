"""All that the page is made from, each thing read once."""

from collections import defaultdict
from functools import cached_property

from padwork.checkout.snapshot import Snapshot
from padwork.checkout.working_files import WorkingFiles
from padwork.protocol.evidence import Evidence, evidence
from padwork.protocol.guards import unmerged
from padwork.protocol.standing import standing
from padwork.report.history import History
from padwork.scratchpad.board import State
from padwork.scratchpad.reading import Entry
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task

_REVIEWS_LOOKED_UP_IN_GIT = 30


class Sources:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.plan = store.read()
        self.absent = unmerged(store.project, self.plan)
        self.standing = standing(store, self.plan, self.absent)
        self.history = History(store.project.journal, self.plan)
        self.files = WorkingFiles(store.project)
        self._evidence: dict[str, Evidence] = {}

    @cached_property
    def now(self) -> Snapshot:
        """It is slow, so only reviews ask for it."""
        return self.files.snapshot()

    @cached_property
    def reviews(self) -> set[str]:
        """The tasks in review for which git is asked, one by one. That is too slow to do for a thousand."""
        in_review = [task.id for task in self.plan.tasks.values() if task.state is State.REVIEW]
        return set(in_review[:_REVIEWS_LOOKED_UP_IN_GIT])

    def evidence(self, task: Task) -> Evidence:
        if task.id not in self._evidence:
            if task.id in self.reviews:
                self._evidence[task.id] = evidence(self.store, self.plan, task, self.files.trees, self.now.tree)
            else:
                self._evidence[task.id] = evidence(self.store, self.plan, task)
        return self._evidence[task.id]

    def said(self, task_id: str) -> list[Entry]:
        """Return the feedback about a task. Under "" is what belongs to none."""
        return self._feedback.get(task_id, [])

    @cached_property
    def _feedback(self) -> dict[str, list[Entry]]:
        plan = self.plan
        by_task = defaultdict(list)
        archived = [entry for entry in plan.archived.entries.values() if entry.task not in plan.tasks]
        for entry in [*archived, *plan.entries.values()]:
            by_task[entry.task if entry.task and plan.find(entry.task) else ""].append(entry)
        return by_task

    def handoff(self, task: Task) -> str:
        """Return what was said with the latest submission, and never what was said with an earlier one."""
        for event in self.history.of(task.id, "submitted")[-1:]:
            return event.text
        last = [entry for entry in self.said(task.id) if entry.kind in ("handoff", "rejected", "undone")][-1:]
        return next((entry.text for entry in last if entry.kind == "handoff"), "")

    @cached_property
    def waiting_for(self) -> dict[str, list[str]]:
        """For each task, the tasks that need it."""
        found = defaultdict(list)
        for task in self.plan.tasks.values():
            for need in task.needs:
                found[need].append(task.id)
        return found
