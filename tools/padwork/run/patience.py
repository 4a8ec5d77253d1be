"""The scratchpad as a run uses it: a person in the middle of an edit delays the run, and does not end it."""

import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Faulty, Store, is_converted, refuse_faults
from padwork.scratchpad.versions import Versions
from padwork.workspace.files import read_text
from padwork.workspace.process import Group, Stopped
from padwork.workspace.project import Project

T = TypeVar("T")

_PATIENCE_SECONDS = 600
_SAVE_SECONDS = 0.25


class PatientStore(Store):
    def __init__(self, project: Project, say: Callable[[str], None], group: Group) -> None:
        super().__init__(project, say)
        self._say, self._group = say, group

    def read(self) -> Plan:
        read = super().read
        return self._patiently(lambda: refuse_faults(read(), self.project))

    def edit(self, change: Callable[[Plan], T]) -> T:
        return self._patiently(partial(super().edit, change))

    def _patiently(self, use: Callable[[], T]) -> T:
        deadline, told = time.monotonic() + _PATIENCE_SECONDS, ""
        while True:
            try:
                self._require_saved()
                return use()
            except Faulty as fault:
                if time.monotonic() > deadline or self._group.stopped.is_set():
                    raise
                if fault.cause != told:
                    self._say(f"Waiting: {(told := fault.cause)}")
                if self._group.stopped.wait(_SAVE_SECONDS):
                    raise Stopped from None

    def _require_saved(self) -> None:
        """An editor may move the file away, or empty it and write it in parts. A text that is new to us must rest."""
        text, before = self._on_disk(), None
        while text != before and not Versions(self.project).is_latest(text):
            time.sleep(_SAVE_SECONDS)
            text, before = self._on_disk(), text
        if not (text.strip() and is_converted(text)):
            raise Faulty(
                f"{self.project.scratchpad_name} is missing, or holds no plan.", "`pad restore` brings it back."
            )

    def _on_disk(self) -> str:
        try:
            return read_text(self.project.scratchpad)
        except FileNotFoundError:
            return ""
