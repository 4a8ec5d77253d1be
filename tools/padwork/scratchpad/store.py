"""The scratchpad on disk: reading it, and changing it in locked, atomic edits."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from padwork.scratchpad.clone import Clone
from padwork.scratchpad.outline import FORMAT, MARKER
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Guard
from padwork.scratchpad.text import unescape
from padwork.scratchpad.versions import HIGHEST_IDS, LOST, REMOVED_GUARDS, NeedsHistory, Versions, format_of
from padwork.scratchpad.versions import is_converted as is_converted
from padwork.scratchpad.watch import Watch
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.files import read_if_there, read_text, write_text
from padwork.workspace.project import Project
from padwork.workspace.secrets import HIDDEN, redact

T = TypeVar("T")

_RETRIES = 20


class Store:
    def __init__(self, project: Project, tell: Callable[[str], None] = lambda notice: None) -> None:
        self.project = project
        self.notices: list[str] = []
        """Losses that this store found. Each is told once, by the first command to see it."""
        self._tell = tell
        self._reusable: tuple[str, Plan] | None = None

    def peek(self) -> Plan:
        """Return the plan without using the journal: nothing is noticed, told or written."""
        text = self._text()
        return self._usable(text, self._parse(text))

    def read(self) -> Plan:
        return self._read()[1]

    def read_to_edit(self) -> Plan:
        """The next edit changes this very plan, if the file is still the same, and so parses nothing."""
        text, plan = self._read()
        self._reusable = (text, plan)
        return plan

    def notice(self) -> None:
        """Tell of any loss, for a command that needs no plan."""
        text = self._text()
        if not (is_converted(text) and Versions(self.project).is_latest(text)):
            self.read()

    def edit(self, change: Callable[[Plan], T]) -> T:
        """Apply `change` to the present plan and save it, all or nothing. It is called again if the file moves."""
        return self._edit(change, even_if_unconverted=False)

    def rehearse(self, change: Callable[[Plan], T]) -> T:
        """Return or raise what `edit` would, with nothing saved."""
        results = []

        def try_out(plan: Plan) -> None:
            results.append(change(plan))
            raise _Rehearsed("")

        with suppress(_Rehearsed):
            self.edit(try_out)
        return results[-1]

    def restore(self, version: int = 0) -> str:
        """Bring back what outside edits lost, or all that `version` has and the file lacks. Say what came back."""
        from padwork.scratchpad.restore import restore_request_files

        refuse_unattended()
        self.project.require_writable()
        versions = Versions(self.project)
        if not self.project.scratchpad.exists() and versions.latest():
            text = versions.text(version or versions.latest())
            write_text(self.project.scratchpad, text)
            restore_request_files(self.project, Plan(text))
            return "the whole scratchpad"
        return self._edit(lambda plan: self._bring_back(plan, version), even_if_unconverted=True)

    def held(self) -> list[Guard]:
        """Return the guards that were removed or changed outside `pad`, and stay in force."""
        return list(self.project.journal.read(REMOVED_GUARDS))

    def let_go(self, ends: Callable[[Guard], bool]) -> list[Guard]:
        """Within an edit: stop holding some guards, and return them."""
        held = self.held()
        self.project.journal.write(REMOVED_GUARDS, [guard for guard in held if not ends(guard)] or None)
        return [guard for guard in held if ends(guard)]

    def _bring_back(self, plan: Plan, version: int) -> str:
        from padwork.scratchpad.restore import restore_loss, restore_request_files, restore_version

        journal = self.project.journal
        lost = journal.read(LOST)
        if not (version or lost):
            self._require_known_format(plan.text())
        if version:
            restored = [restore_version(plan, self._version(version))]
        else:
            pairs = [(self._version(int(old)), self._version(noticed)) for old, noticed in reversed(lost.items())]
            restored = [restore_loss(plan, old, noticed, self.held()) for old, noticed in pairs]
        journal.write(LOST, None)
        if not format_of(plan.text()):
            plan.document.end_with(MARKER)
        said = [losses.describe() for losses in restored if any(losses)]
        return "; ".join(said + restore_request_files(self.project, plan))

    def _version(self, version: int) -> Plan:
        plan = self._new_plan(Versions(self.project).text(version))
        plan.adopt()
        return plan

    def _read(self) -> tuple[str, Plan]:
        text = self._text()
        if Versions(self.project).is_latest(text):
            plan = self._parse(text)
        else:
            text, plan = self._with_lock(lambda text, plan: (text, plan))
        plan.count_highest(self.project.journal.read(HIGHEST_IDS))
        return text, self._usable(text, plan)

    def _edit(self, change: Callable[[Plan], T], *, even_if_unconverted: bool) -> T:
        refuse_unattended()
        self._require_file()  # before a journal is made for a scratchpad that is not there
        self.project.require_writable()

        def change_and_save(text: str, plan: Plan) -> T:
            with Clone(self.project.root).lock():
                plan.count_highest(self.project.journal.read(HIGHEST_IDS))
                self._usable(MARKER if even_if_unconverted and not is_converted(text) else text, plan)
                return self._save(text, refuse_faults(plan, self.project), change)

        return self._with_lock(change_and_save)

    def _with_lock(self, use: Callable[[str, Plan], T]) -> T:
        """Call `use` with the present text and plan, once the watch has seen them. A refusal undoes only its work."""
        journal = self.project.journal
        history = None
        for _ in range(_RETRIES):
            try:
                with journal.lock():
                    text = self._text()
                    plan = self._parse(text)
                    self._watch().catch_up(text, plan, history)
                    try:
                        with journal.undoable():
                            return use(text, plan)
                    except _Moved:
                        continue
                    except PadError as error:
                        refusal = error  # raised after the commit, so that what the watch saw is kept
                raise refusal
            except NeedsHistory as need:
                from padwork.scratchpad.git_history import read_history

                history = read_history(self.project, need.since)
        cause = "Another program keeps changing the scratchpad."
        raise PadError(cause, "try again when it has stopped.", ErrorKind.BUSY)

    def _save(self, text: str, plan: Plan, change: Callable[[Plan], T]) -> T:
        result = change(plan)
        new_text = plan.text()
        if not is_converted(new_text):  # the file was empty
            plan.document.end_with(MARKER)
            new_text = plan.text()
        _refuse_new_secret(text, new_text)
        for entry in plan.written:
            self.project.journal.record(entry.kind, entry.task, entry.text)
        if any(entry.kind == "request" for entry in plan.written):
            from padwork.scratchpad.restore import copy_request_files

            copy_request_files(self.project, plan)
        plan.written.clear()
        while plan.for_archive:
            from padwork.scratchpad.archive import append_to_archive

            append_to_archive(self.project, plan.for_archive.pop(0))
        if new_text != text:
            self._watch().keep_own(new_text, plan)
            if not write_text(self.project.scratchpad, new_text, only_if=lambda: self._text() == text):
                raise _Moved
        self._reusable = (new_text, plan)
        return result

    def _watch(self) -> Watch:
        def tell(notice: str) -> None:
            self.notices.append(notice)
            self._tell(notice)

        return Watch(self.project, tell)

    def _require_file(self) -> None:
        if self.project.scratchpad.is_file():
            return
        fix = "`pad init` makes one, and `pad import` converts one that was kept by prompt alone."
        if (self.project.root / ".padwork" / "state").is_dir() and Versions(self.project).latest():
            fix = "`pad restore` brings back the last one seen."
        raise PadError(f"There is no {self.project.scratchpad_name} in {self.project.root}.", fix, ErrorKind.NOT_FOUND)

    def _text(self) -> str:
        self._require_file()
        return read_text(self.project.scratchpad)

    def _new_plan(self, text: str) -> Plan:
        return Plan(text, lambda: read_if_there(self.project.archive))

    def _parse(self, text: str) -> Plan:
        """A process that edits again and again, as a run does, reuses the plan that it saved last."""
        reusable = self._reusable
        self._reusable = None
        if reusable and reusable[0] == text:
            return reusable[1]
        return self._new_plan(text)

    def _usable(self, text: str, plan: Plan) -> Plan:
        self._require_known_format(text)
        plan.ids_elsewhere = self._ids_elsewhere
        plan.adopt()
        return plan

    def _ids_elsewhere(self) -> set[str]:
        from padwork.scratchpad.other_worktrees import ids_elsewhere

        return ids_elsewhere(self.project)

    def _require_known_format(self, text: str) -> None:
        name = self.project.scratchpad_name
        if not is_converted(text):
            fix = "`pad import` converts it and keeps a copy."
            raise PadError(f"{name} is not in Padwork's format yet.", fix, ErrorKind.FAULTY_PLAN)
        if format_of(text) > FORMAT:
            cause = f"{name} is in format {format_of(text)}, which is newer than this Padwork."
            raise PadError(cause, "upgrade Padwork.", ErrorKind.NEWER_FORMAT)


def _refuse_new_secret(before: str, after: str) -> None:
    """A secret that someone typed into the file earlier stops no command, and excuses no other."""
    count = _count_secrets(after)
    if count and count > _count_secrets(before):
        cause = "That text holds one of your keys, which must stay out of the scratchpad."
        raise PadError(cause, "leave it out.", ErrorKind.SECRET)


def _count_secrets(markdown: str) -> int:
    text = unescape(markdown)
    return redact(text).count(HIDDEN) - text.count(HIDDEN)


def refuse_unattended() -> None:
    if os.environ.get("PADWORK_ROLE"):
        cause = "This is an unattended run, and only its coordinator writes the scratchpad."
        fix = "leave the scratchpad alone, and put your result, questions and lessons in the handoff that you end with."
        raise PadError(cause, fix, ErrorKind.READ_ONLY)


def refuse_faults(plan: Plan, project: Project) -> Plan:
    for fault in plan.faults:
        if fault.fatal:
            cause = f"{project.scratchpad_name} line {fault.line}: {fault.text}."
            raise Faulty(cause, "put that right, then try again.")
    return plan


class Faulty(PadError):
    """The file has a fault that someone must fix before it can be written."""

    kind = ErrorKind.FAULTY_PLAN


class _Rehearsed(PadError):
    """Undoes an edit that was only being tried."""


class _Moved(Exception):
    """An editor saved the file between our read and our rename."""
