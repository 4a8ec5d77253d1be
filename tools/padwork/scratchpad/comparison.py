"""Comparing a text that Padwork did not write with the last one that it saw, and holding on to what was lost."""

from collections.abc import Callable

from padwork.scratchpad.archive import archived_count
from padwork.scratchpad.git_history import GitHistory, logged_moves
from padwork.scratchpad.losses import Losses, dropped_checks, find_losses, unexplained
from padwork.scratchpad.names import FORMERLY, Name, TaskIdentity, identities
from padwork.scratchpad.other_worktrees import claimed_task, note_claim
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.renumber import aligned, moved_ids, renumber_journal, renumbered
from padwork.scratchpad.task import Task
from padwork.scratchpad.versions import (
    LOST,
    REMOVED_GUARDS,
    STASHED,
    NeedsHistory,
    Seen,
    Versions,
    digest,
    is_converted,
)
from padwork.workspace.files import read_if_there
from padwork.workspace.project import Project

_RESETS = ("reset:", "rebase (abort)")


class Comparison:
    def __init__(self, project: Project, tell: Callable[[str], None]) -> None:
        self._project = project
        self._journal = project.journal
        self._versions = Versions(project)
        self._tell = tell

    def _plan_of(self, text: str) -> Plan:
        """A text from before `pad import` was no plan: it has no task to lose, and no guard to hold."""
        return Plan(text if is_converted(text) else "", lambda: read_if_there(self._project.archive))

    def record(self, text: str, plan: Plan, seen: Seen, history: GitHistory | None) -> None:
        """Record what has changed since the version seen. Raises `NeedsHistory` before writing anything."""
        old_text = self._versions.text(seen.version)
        old = self._plan_of(old_text)
        old_tasks = list(old.tasks.values())
        new_ids = {}
        if self._mentions_former_ids(old_text, text):
            new_ids = moved_ids(self._names_in_journal() | identities(old), plan)
            old = renumbered(old, new_ids)
        was_reset = any(move.why.startswith(_RESETS) for move in logged_moves(self._project, seen))
        is_unstashed = self._journal.read(STASHED) == digest(text)
        if is_unstashed or (was_reset and seen.mid_merge):  # a stash came back, or a merge was abandoned
            self._follow_new_ids(old_tasks, new_ids)
            self._note_stash(seen, was_reset, is_unstashed)
            return

        losses = find_losses(old, plan)
        has_lost_archiving = archived_count(text) < archived_count(old_text)
        if not any(losses) and not has_lost_archiving:
            history = None
        elif not history or history.since != seen:
            raise NeedsHistory(seen)

        self._follow_new_ids(old_tasks, new_ids)
        self._note_stash(seen, was_reset, is_unstashed)
        for task_id, check in dropped_checks(old, plan):
            self._journal.record("edited", task_id, check)
        if not history:
            return
        self._hold_what_git_lacks(losses, old, plan, history)
        if has_lost_archiving:
            count_in_git = max(map(archived_count, [text, *history.kept]))
            self._hold_archived(count_in_git, plan, history)

    def _mentions_former_ids(self, old_text: str, text: str) -> bool:
        """Tell whether a merge may have renumbered a task."""
        return FORMERLY in old_text or FORMERLY in text or FORMERLY in read_if_there(self._project.archive)

    def _note_stash(self, seen: Seen, was_reset: bool, is_unstashed: bool) -> None:
        """Remember the version that a reset took away, in case it was a stash, until that version comes back."""
        if is_unstashed:
            self._journal.write(STASHED, None)
        elif was_reset:
            self._journal.write(STASHED, seen.digest)

    def _hold_archived(self, count_in_git: int, plan: Plan, history: GitHistory) -> None:
        """A reset takes the archive back too. What that loses is in the versions from before each archiving."""
        later_count = 0
        for version, _ in reversed(self._versions.times()):
            if version > history.since.version:
                continue
            text = self._versions.text(version)
            if archived_count(text) < later_count:
                old = aligned(self._plan_of(text), plan)
                found = find_losses(old, plan)
                losses = Losses(found.tasks, found.states, entries=found.entries)  # the rest never left the scratchpad
                self._hold_uncommitted(losses, old, plan, history.kept, version)
            later_count = archived_count(text)
            if later_count <= count_in_git:
                return

    def _names_in_journal(self) -> dict[str, TaskIdentity]:
        """A task that was archived is in no version any more, and may still be renumbered."""
        starts = self._journal.events(kind="started")
        return {event.task: TaskIdentity({Name(event.task, event.text)}, set()) for event in starts}

    def _follow_new_ids(self, old_tasks: list[Task], new_ids: dict[str, str]) -> None:
        """Carry a renumbering into the journal and into this worktree's claim."""
        if not new_ids:
            return
        renumber_journal(self._journal, old_tasks, new_ids)
        claim = claimed_task(self._project.root)
        if claim in new_ids:
            note_claim(self._project, new_ids[claim])

    def _hold_what_git_lacks(self, losses: Losses, old: Plan, plan: Plan, history: GitHistory) -> None:
        """What git took away is lost only if no commit or stash has it. An edit after that may have lost more."""
        version = history.since.version
        if history.put_there is not None:
            self._hold_uncommitted(losses, old, plan, history.kept, version)
            old = aligned(self._plan_of(history.put_there), plan)
            losses = find_losses(old, plan)
        if history.may_have_merged:
            losses = unexplained(losses, old, plan)
        if any(losses) and history.put_there is not None:
            version = self._versions.keep(history.put_there)
        if any(losses):
            self._hold(losses, version, compared_with=self._versions.latest() + 1)

    def _hold_uncommitted(self, losses: Losses, old: Plan, plan: Plan, in_git: list[str], version: int) -> None:
        lacking: dict[str, Losses] = {}
        for text in in_git or [plan.text()]:
            lacking[text] = find_losses(old, aligned(self._plan_of(text), plan))
            losses = losses.among(lacking[text])
            if not any(losses):
                return
        nearest = min(lacking, key=lambda text: lacking[text].total())
        self._hold(losses, version, compared_with=self._versions.keep(nearest))

    def _hold(self, losses: Losses, version: int, compared_with: int) -> None:
        removed = self._journal.read(REMOVED_GUARDS) + losses.guards
        self._journal.write(REMOVED_GUARDS, list(dict.fromkeys(removed)) or None)
        self._journal.write(LOST, self._journal.read(LOST) | {str(version): compared_with})
        notice = f"An edit outside pad lost {losses.describe()}. `pad restore` brings that back."
        self._journal.record("lost", text=notice)
        self._tell(notice)
