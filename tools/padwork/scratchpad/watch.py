"""The watch on what others do to the scratchpad. All of it runs under the journal's lock, and none of it starts git."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from padwork.scratchpad.plan import Plan
from padwork.scratchpad.versions import HIGHEST_IDS, REMOVED_GUARDS, STASHED, Versions, is_converted
from padwork.workspace.project import Project

if TYPE_CHECKING:  # most edits follow Padwork's own, so what a comparison needs is imported where it is used
    from padwork.scratchpad.git_history import GitHistory


class Watch:
    def __init__(self, project: Project, tell: Callable[[str], None]) -> None:
        self._project = project
        self._journal = project.journal
        self._versions = Versions(project)
        self._tell = tell

    def catch_up(self, text: str, plan: Plan, history: "GitHistory | None") -> None:
        """Compare a text that the tool did not write with the last one it saw, and then take it as the latest."""
        if self._versions.is_latest(text) or any(fault.fatal for fault in plan.faults):
            return  # a file in the middle of a merge is judged once it is whole again
        seen = self._versions.seen()
        if seen.version and not self._versions.was_announced(text):
            from padwork.scratchpad.comparison import Comparison

            Comparison(self._project, self._tell).record(text, plan, seen, history)
        self.keep(text, plan)

    def keep_own(self, text: str, plan: Plan) -> None:
        """Take the text that the tool is about to write as the latest."""
        self._versions.announce(text)
        self._journal.write(STASHED, None)
        self.keep(text, plan)

    def keep(self, text: str, plan: Plan) -> None:
        removed = self._journal.read(REMOVED_GUARDS)
        if removed:
            from padwork.scratchpad.losses import missing_guards

            self._journal.write(REMOVED_GUARDS, missing_guards(removed, plan) or None)
        plan.count_highest(self._journal.read(HIGHEST_IDS))
        if is_converted(text):
            plan.count_ids(plan.tasks)
        self._journal.write(HIGHEST_IDS, plan.highest)
        self._versions.keep(text)
