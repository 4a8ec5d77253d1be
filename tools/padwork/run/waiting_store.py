"""The scratchpad as a run uses it: a person in the middle of an edit delays the run, and does not end it."""

import time
from collections.abc import Callable
from typing import TypeVar

from padwork.checkout.branches import checked_out_branch
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Faulty, Store, is_converted, refuse_faults
from padwork.workspace.errors import ErrorKind
from padwork.workspace.files import read_if_there
from padwork.workspace.process import Group, Stopped
from padwork.workspace.project import Project

T = TypeVar("T")

_MOST_WAITING_SECONDS = 600
_SAVE_SECONDS = 0.25


class PlanWatch:
    """Knows which texts of the scratchpad are this run's plan. One is shared by all the run's threads."""

    def __init__(self, project: Project, users_branch: str) -> None:
        self._project = project
        self._users_branch = users_branch
        self._latest = self._text()
        self._known = {hash(self._latest)}

    def trust(self, text: str) -> None:
        self._latest = text
        self._known.add(hash(text))

    def last_plan(self) -> Plan:
        """Return the run's plan as it was last seen, whatever has become of the file."""
        return Plan(self._latest, lambda: read_if_there(self._project.archive))

    def is_known(self) -> bool:
        return hash(self._text()) in self._known

    def vet(self) -> None:
        """Raise `Faulty` unless the file is whole and holds this run's plan.

        An editor may move the file away, or empty it and write it in parts. So a text that is new must rest first.
        """
        text = self._text()
        while hash(text) not in self._known:
            time.sleep(_SAVE_SECONDS)
            rested = self._text()
            if rested == text:
                self._require_our_plan(text)
                self.trust(text)
            text = rested

    def _require_our_plan(self, text: str) -> None:
        if checked_out_branch(self._project.root) != self._users_branch:
            home = self._users_branch or "the commit that the run started on"
            cause = f"The checkout has left {home}, so the scratchpad is not this run's."
            raise Faulty(cause, f"switch back to {home}; `pad run` then resumes.", ErrorKind.WRONG_STATE)
        if not (text.strip() and is_converted(text)):
            cause = f"{self._project.scratchpad_name} is missing, or holds no plan."
            raise Faulty(cause, "`pad restore` brings it back.", ErrorKind.FAULTY_PLAN)

    def _text(self) -> str:
        return read_if_there(self._project.scratchpad)


class _ChangedMeanwhile(Exception):
    """The file changed after it was vetted."""


class WaitingStore(Store):
    def __init__(self, project: Project, watch: PlanWatch, say: Callable[[str], None], group: Group) -> None:
        super().__init__(project, say)
        self._plan_watch = watch
        self._say = say
        self._group = group

    def read(self) -> Plan:
        read = super().read

        def read_ours() -> Plan:
            plan = refuse_faults(read(), self.project)
            self._require_vetted()
            return plan

        return self._when_whole(read_ours)

    def edit(self, change: Callable[[Plan], T]) -> T:
        edit = super().edit

        def change_ours(plan: Plan) -> T:
            self._require_vetted()
            result = change(plan)
            self._plan_watch.trust(plan.text())
            return result

        return self._when_whole(lambda: edit(change_ours))

    def _require_vetted(self) -> None:
        if not self._plan_watch.is_known():
            raise _ChangedMeanwhile

    def _when_whole(self, use: Callable[[], T]) -> T:
        deadline = time.monotonic() + _MOST_WAITING_SECONDS
        told = ""
        while True:
            try:
                self._plan_watch.vet()
                return use()
            except _ChangedMeanwhile:
                continue
            except Faulty as fault:
                if time.monotonic() > deadline or self._group.stopped.is_set():
                    raise
                if fault.cause != told:
                    self._say(f"Waiting: {fault.cause}")
                    told = fault.cause
            if self._group.stopped.wait(_SAVE_SECONDS):
                raise Stopped
