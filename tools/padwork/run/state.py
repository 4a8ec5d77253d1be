"""What a run's parts share."""

from collections.abc import Callable
from typing import NamedTuple

from padwork.checkout.worktrees import Worktrees
from padwork.protocol.guards import standing_guards
from padwork.run.branch import Branch
from padwork.run.caps import Meter
from padwork.run.patience import PatientStore
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Guard
from padwork.scratchpad.store import Store
from padwork.workspace.process import Group
from padwork.workspace.project import Project


class Run(NamedTuple):
    project: Project
    branch: Branch
    worktrees: Worktrees
    meter: Meter
    group: Group
    away: frozenset[str]
    """Finished tasks whose work is on another run's branch, and so not on this one."""
    say: Callable[[str], None]

    def store(self) -> Store:
        """A store for one thread."""
        return PatientStore(self.project, self.say, self.group)

    def guards(self, plan: Plan) -> list[Guard]:
        """Only work that is on the branch supplies guards."""
        set_aside = {task.id for task in plan.tasks.values() if task.state is not State.DONE and task.mark.branch}
        return standing_guards(self.store(), plan, self.away | set_aside)
