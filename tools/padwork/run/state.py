"""What a run's parts share."""

from collections.abc import Callable
from typing import NamedTuple

from padwork.run.branch import Branch
from padwork.run.caps import Meter
from padwork.run.patience import PatientStore
from padwork.run.worktrees import Worktrees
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
        landed = (task for task in plan.tasks.values() if task.mark.state is State.DONE and task.mark.ticked)
        absent = self.away | (plan.tasks.keys() - {task.id for task in landed})
        return [guard for guard in plan.guards() + self.store().held() if guard.task not in absent]
