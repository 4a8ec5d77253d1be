"""The scratchpad on disk: locked, atomic edits, and a watch on what others do to the file."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from padwork.scratchpad.archive import append_to_archive
from padwork.scratchpad.losses import Losses, dropped_checks, find_losses, missing_guards, put_back
from padwork.scratchpad.outline import FORMAT, MARKER
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Guard
from padwork.scratchpad.versions import Versions
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.files import read_if_there, read_text, write_text
from padwork.workspace.project import Project
from padwork.workspace.secrets import redact

T = TypeVar("T")

# It must end its line, so one quoted in a code span is only text.
_MARKER = re.compile(r"<!--\s*padwork\s+format\s+(\d{1,9})\s*-->(?=[^\S\r\n]*+(?:[\r\n]|$))", re.IGNORECASE)
_OUR_BOARD_LINE = re.compile(r"\] T\d[^\n·]* · (?:todo|doing|review|done|blocked|dropped)\b")
_RETRIES = 20


def is_converted(text: str) -> bool:
    """False for a scratchpad kept by prompt alone. One of ours that lost its marker is known by its board."""
    return bool(_MARKER.search(text) or _OUR_BOARD_LINE.search(text)) or not text.lstrip("\ufeff").strip()


class Store:
    def __init__(self, project: Project, tell: Callable[[str], None] = lambda notice: None) -> None:
        self.project = project
        self.notices: list[str] = []
        """Losses that this store found. Each is told once, by the first command to see it."""
        self._tell = tell
        self._last: tuple[str, Plan] | None = None

    def peek(self) -> Plan:
        """The plan, read without the journal: nothing is noticed, told or written."""
        return self._usable(*self._parse(self._text()))

    def read(self) -> Plan:
        return self._read()[1]

    def read_to_edit(self) -> Plan:
        """The next edit changes this very plan, if the file is still the same, and so parses nothing."""
        self._last = self._read()
        return self._last[1]

    def _read(self) -> tuple[str, Plan]:
        text, plan = self._parse(self._text())
        if not Versions(self.project).is_latest(text):
            with self.project.journal.lock():
                if (now := self._text()) != text:
                    text, plan = self._parse(now)
                self._watch(text, plan)
        plan.highest |= self.project.journal.get("highest", {})
        return text, self._usable(text, plan)

    def notice(self) -> None:
        """For a command that needs no plan, but must still tell of a loss."""
        text = self._text()
        if not (is_converted(text) and Versions(self.project).is_latest(text)):
            self.read()

    def edit(self, change: Callable[[Plan], T]) -> T:
        """Apply `change` to the present plan and save it, all or nothing. It is called again if the file moves."""
        return self._edit(change, self._usable)

    def rehearse(self, change: Callable[[Plan], T]) -> T:
        """What `edit` would return or raise, with nothing saved."""
        results = []

        def try_out(plan: Plan) -> None:
            results.append(change(plan))
            raise _Rehearsed("")

        with suppress(_Rehearsed):
            self.edit(try_out)
        return results[-1]

    def restore(self, version: int = 0) -> str:
        """Bring back what outside edits lost, or all that `version` has and the file lacks. Says what came back."""
        journal, versions = self.project.journal, Versions(self.project)

        def bring_back(plan: Plan) -> str:
            lost = {str(version): None} if version else journal.get("lost", {})
            held, said = {guard.command for guard in self.held()}, []
            for number, noticed in reversed(lost.items()):
                old = self._plan(versions.text(int(number)))
                old.adopt()
                losses = find_losses(old, plan)
                if noticed:  # not what a command has changed on purpose since
                    losses = losses.among(find_losses(old, self._plan(versions.text(noticed))))
                    losses = losses._replace(guards=[guard for guard in losses.guards if guard.command in held])
                put_back(plan, old, losses)
                said.append(losses.describe())
            journal.put("lost", None)
            if not _MARKER.search(plan.text()):
                plan.document.end_with(MARKER)
            return "; ".join(filter(None, said))

        def accept_any(text: str, plan: Plan) -> Plan:
            return self._usable(MARKER if journal.get("lost") or version else text, plan)

        if not self.project.scratchpad.exists() and versions.latest():
            write_text(self.project.scratchpad, versions.text(version or versions.latest()))
            return "the whole scratchpad"
        return self._edit(bring_back, accept_any)

    def held(self) -> list[Guard]:
        """Guards that were removed or changed outside `pad`, and stay in force."""
        return [Guard(*guard) for guard in self.project.journal.get("held", [])]

    def let_go(self, ends: Callable[[Guard], bool]) -> list[Guard]:
        """Stop holding some guards. Call it within an edit."""
        held = self.held()
        self.project.journal.put("held", [guard for guard in held if not ends(guard)] or None)
        return list(filter(ends, held))

    def _edit(self, change: Callable[[Plan], T], usable: Callable[[str, Plan], Plan]) -> T:
        refuse_unattended()
        self._text()  # a missing scratchpad is reported before a journal is made for it
        journal = self.project.journal
        for _ in range(_RETRIES):
            with journal.lock():
                text, plan = self._parse(self._text())
                self._watch(text, plan)
                try:
                    with journal.undoable():
                        plan.highest |= journal.get("highest", {})
                        return self._save(text, refuse_faults(usable(text, plan), self.project), change)
                except _Moved:
                    continue
                except PadError as error:
                    refusal = error  # raised after the commit, so that what the watch saw is kept
            raise refusal
        raise PadError("Another program keeps changing the scratchpad.", "try again when it has stopped.")

    def _save(self, text: str, plan: Plan, change: Callable[[Plan], T]) -> T:
        result = change(plan)
        after = plan.text()
        for entry in plan.written:
            self.project.journal.record(entry.kind, entry.task, entry.text)
        plan.written.clear()
        if redact(after) != after and redact(text) == text:
            raise PadError("That text holds one of your keys, which must stay out of the scratchpad.", "leave it out.")
        while plan.for_archive:
            append_to_archive(self.project, plan.for_archive.pop(0))
        if after != text:
            Versions(self.project).announce(after)
            self._keep(after, plan)
            if not write_text(self.project.scratchpad, after, only_if=lambda: self._text() == text):
                raise _Moved
        self._last = (after, plan)
        return result

    def _text(self) -> str:
        if not self.project.scratchpad.is_file():
            fix = "`pad init` makes one, and `pad import` converts one that was kept by prompt alone."
            if (self.project.root / ".padwork" / "state").is_dir() and Versions(self.project).latest():
                fix = "`pad restore` brings back the last one seen."
            cause = f"There is no {self.project.scratchpad_name} in {self.project.root}."
            raise PadError(cause, fix, ErrorKind.NOT_FOUND)
        return read_text(self.project.scratchpad)

    def _plan(self, text: str) -> Plan:
        return Plan(text, lambda: read_if_there(self.project.archive))

    def _parse(self, text: str) -> tuple[str, Plan]:
        """A process that edits again and again, as a run does, reuses the plan that it saved last."""
        last, self._last = self._last, None
        return last if last and last[0] == text else (text, self._plan(text))

    def _usable(self, text: str, plan: Plan) -> Plan:
        name = self.project.scratchpad_name
        if not is_converted(text):
            raise PadError(f"{name} is not in Padwork's format yet.", "`pad import` converts it and keeps a copy.")
        if (marker := _MARKER.search(text)) and int(marker[1]) > FORMAT:
            raise PadError(f"{name} is in format {marker[1]}, which is newer than this Padwork.", "upgrade Padwork.")
        plan.adopt()
        return plan

    def _keep(self, text: str, plan: Plan) -> int:
        if held := self.held():
            self.project.journal.put("held", missing_guards(held, plan) or None)
        plan.highest |= {
            parent: max(number, plan.highest.get(parent, 0))
            for parent, number in self.project.journal.get("highest", {}).items()
        }
        plan.count_ids(plan.tasks if is_converted(text) else ())
        self.project.journal.put("highest", plan.highest)
        return Versions(self.project).keep(text)

    def _watch(self, text: str, plan: Plan) -> None:
        """Compare a text that the tool did not write with the last one it saw."""
        journal, versions = self.project.journal, Versions(self.project)
        if versions.is_latest(text) or any(fault.fatal for fault in plan.faults):
            return  # a file in the middle of a merge is judged once it is whole again
        before = versions.latest()
        if before and not versions.was_ours(text) and not versions.is_unstashed(text):
            old = self._baseline(versions.text(before))
            for task_id, check in dropped_checks(old, plan):
                journal.record("edited", task_id, check)
            losses = find_losses(old, plan)
            if any(losses) and (by_git := versions.put_by_git(text)) is not None:
                losses = find_losses(self._baseline(by_git), plan)
                before = versions.keep(by_git) if any(losses) else before
            if any(losses):
                self._hold(losses, before, noticed_in=versions.latest() + 1)
        self._keep(text, plan)

    def _baseline(self, text: str) -> Plan:
        """A text from before `pad import` was no plan: it has no task to lose, and no guard to hold."""
        return self._plan(text if is_converted(text) else "")

    def _hold(self, losses: Losses, version: int, noticed_in: int) -> None:
        journal = self.project.journal
        journal.put("held", list(dict.fromkeys(self.held() + losses.guards)) or None)
        journal.put("lost", journal.get("lost", {}) | {str(version): noticed_in})
        notice = f"An edit outside pad lost {losses.describe()}. `pad restore` brings that back."
        journal.record("lost", text=notice)
        self.notices.append(notice)
        self._tell(notice)


def refuse_unattended() -> None:
    if os.environ.get("PADWORK_ROLE"):
        fix = "leave the scratchpad alone, and put your result, questions and lessons in the handoff that you end with."
        raise PadError("This is an unattended run, and only its coordinator writes the scratchpad.", fix)


def refuse_faults(plan: Plan, project: Project) -> Plan:
    for fault in plan.faults:
        if fault.fatal:
            cause = f"{project.scratchpad_name} line {fault.line}: {fault.text}."
            raise Faulty(cause, "fix that line, then try again.")
    return plan


class Faulty(PadError):
    """The file has a fault that someone must fix before it can be written."""


class _Rehearsed(PadError):
    """Undoes an edit that was only being tried."""


class _Moved(Exception):
    """An editor saved the file between our read and our rename."""
