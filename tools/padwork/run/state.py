"""What a run's parts share."""

from collections.abc import Callable
from typing import NamedTuple

from padwork.checkout.branches import Branch
from padwork.checkout.committer import Committer
from padwork.checkout.worktrees import Worktrees
from padwork.protocol.guards import standing_guards
from padwork.run.caps import Meter
from padwork.run.waiting_store import PlanWatch, WaitingStore
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Guard
from padwork.scratchpad.store import Store
from padwork.workspace.journal import Journal
from padwork.workspace.process import Group
from padwork.workspace.project import Project


class Run(NamedTuple):
    project: Project
    branch: Branch
    worktrees: Worktrees
    committer: Committer
    meter: Meter
    watch: PlanWatch
    group: Group
    has_judge: bool
    elsewhere: frozenset[str]
    """The tasks whose work was not on the branch when the run started: it is on another, or is not committed."""
    say: Callable[[str], None]

    @property
    def journal(self) -> Journal:
        return self.project.journal

    def store(self) -> Store:
        """Return a store for one thread."""
        return WaitingStore(self.project, self.watch, self.say, self.group)

    def absent(self, plan: Plan) -> set[str]:
        """Return the tasks whose work is not on the run's branch."""
        absent = set()
        for task in plan.tasks.values():
            if task.mark.branch == self.branch.name:
                continue
            if task.id in self.elsewhere or (task.mark.branch and task.state is not State.DONE):
                absent.add(task.id)
        return absent

    def guards(self, plan: Plan) -> list[Guard]:
        """Return the guards that bind the branch. An unticked task's check waits for that task to be redone."""
        guards = standing_guards(self.store(), plan, self.absent(plan))
        unfinished = (task for task in plan.open_tasks() if task.state is not State.REVIEW)
        to_redo = {Guard(check, task.id) for task in unfinished for check in task.checks}
        return [guard for guard in guards if guard not in to_redo]
