"""The plan: a reading of the scratchpad, and every edit that the tool makes to it. Nothing here touches a file."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from padwork.scratchpad.board import own_lines, write_line
from padwork.scratchpad.outline import Block, Part
from padwork.scratchpad.reading import Entry, Guard, Place, Reading
from padwork.scratchpad.requests import Request, write_request
from padwork.scratchpad.task import (
    CHECKS,
    COMMANDS,
    Task,
    find_fields,
    read_commands,
    read_task,
    write_field,
    write_heading,
    write_task,
)
from padwork.scratchpad.text import bullet, code_span, escape, unescape
from padwork.workspace.errors import PadError


class Plan(Reading):
    def __init__(self, text: str, read_archive: Callable[[], str] = str) -> None:
        super().__init__(text)
        self._read_archive = read_archive
        self.written: list[Entry] = []
        """What has been done to it, for the journal."""
        self.for_archive: list[str] = []
        """What has left it for the archive. The store writes that first, so that a kill loses nothing."""
        self.highest: dict[str, int] = {}
        """The highest number in use under each parent ("" is the top), so that no id is given out twice."""
        self._counted = False

    def text(self) -> str:
        return self.document.text()

    @cached_property
    def archived(self) -> Reading:
        return Reading(self._read_archive())

    @cached_property
    def child_ids(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for task in self.tasks.values():
            found.setdefault(task.parent, []).append(task.id)
        return found

    def find(self, task_id: str) -> Task | None:
        """A task on the board or in the archive."""
        return self.tasks.get(task_id) or self.archived.tasks.get(task_id)

    def task(self, task_id: str) -> Task:
        """The task that a user named, as "T2", "t2" or "2"."""
        wanted = normal_id(task_id)
        if wanted in self.tasks:
            return self.tasks[wanted]
        if wanted in self.archived.tasks:
            raise PadError(f"{wanted} is finished and archived.", f"`pad show {wanted}` prints it.")
        raise PadError(f"There is no task {wanted}.", "`pad status` lists the tasks.")

    def count_ids(self, ids: Iterable[str]) -> None:
        for task_id in ids:
            parent, _, number = task_id.rpartition(".")
            self.highest[parent] = max(self.highest.get(parent, 0), int(number.lstrip("T")))

    def next_id(self, parent: str = "") -> str:
        if not self._counted:
            mentioned = (entry.task for entry in self.entries.values() if entry.task)
            self.count_ids([*self.tasks, *self.board, *mentioned, *self.archived.tasks])
            self._counted = True
        number = self.highest[parent] = self.highest.get(parent, 0) + 1
        return f"{parent}.{number}" if parent else f"T{number}"

    def adopt(self) -> None:
        """Give an id and a board line to each task that someone typed without."""
        for place, typed in self._unnumbered:
            task = typed._replace(id=self.next_id())
            place.block.lines[0] = f"{'#' * place.level} {task.id} {place.block.lines[0].lstrip().lstrip('#').lstrip()}"
            self.tasks[task.id], self.places[task.id] = task, place
        unlisted = {task.title.casefold(): task for task in self.tasks.values() if task.id not in self.board}
        for block, line in self._loose:
            title = unescape(line.title)
            known = title.casefold() in unlisted
            task = unlisted.pop(title.casefold()) if known else self._place(Task(self.next_id(), title))
            self.board[task.id] = block
            self.mark(task.id, **line.mark._asdict())
        self._unnumbered, self._loose = [], []
        vars(self).pop("child_ids", None)
        for task_id in [task_id for task_id in self.tasks if task_id not in self.board]:
            self.mark(task_id)

    def add(self, task: Task, lines: list[str] | None = None) -> Task:
        """Put a task in the breakdown and on the board; with `lines`, in those very words."""
        self._place(task, lines)
        self.count_ids([task.id])
        return self.mark(task.id, **task.mark._asdict())

    def _place(self, task: Task, lines: list[str] | None = None) -> Task:
        level = min(max(self.document.section(Part.TASKS).level + 1, 3), 6)
        block = self.document.append(Part.TASKS, lines or write_task(task, level), apart=True)
        self.places[task.id] = Place(block, level)
        vars(self).pop("child_ids", None)
        return self._reread(task)

    def _reread(self, task: Task) -> Task:
        written, _ = read_task(task.id, task.title.strip(), self.places[task.id].block.lines[1:])
        self.tasks[task.id] = written._replace(mark=task.mark)
        return self.tasks[task.id]

    def change(self, task_id: str, *, title: str = "", notes: str = "", **fields: str | tuple[str, ...]) -> Task:
        """Replace the title and the fields given, and add to the notes."""
        task, (block, level) = self.tasks[task_id], self.places[task_id]
        lines = self.document.ended(block.lines)
        for name, value in fields.items():
            if value != getattr(task, name):
                lines = self._with_field(lines, name, value)
        if notes.strip():
            lines += self.document.ended(["", *escape(notes).split("\n")])
        if title.strip():
            task = task._replace(title=title)
            lines[:1] = self.document.ended([write_heading(task, level)])
        block.lines = lines
        self._reread(task)
        return self.mark(task_id) if title.strip() else self.tasks[task_id]

    def _with_field(self, lines: list[str], name: str, value: str | tuple[str, ...]) -> list[str]:
        fields = list(find_fields(lines))
        old = [field for field in fields if field.name == name]
        at = old[0].start if old else fields[-1].end if fields else 1
        gone = {index for field in old for index in range(field.start, field.end)}
        kept = [line for index, line in enumerate(lines[at:], at) if index not in gone]
        runs_on = value and kept and kept[0].strip() and not kept[0].startswith(("- ", "* ", "+ "))
        new = write_field(name, value)
        if name in COMMANDS:  # a command that stays keeps its line, with any remark on it
            typed = {read_commands(field.markdown): lines[field.start : field.end] for field in old}
            new = [line for command in value for line in typed.get((command,)) or write_field(name, (command,))]
        return lines[:at] + self.document.ended([*new, ""] if runs_on else new) + kept

    def mark(self, task_id: str, **changes: Any) -> Task:
        """Change the task's line on the board."""
        task = self.tasks[task_id]
        task = self.tasks[task_id] = task._replace(mark=task.mark._replace(**changes))
        line = [write_line(task_id, task.title, task.mark)]
        if block := self.board.get(task_id):
            block.lines[: own_lines(block.lines)] = self.document.ended(line)
        else:
            self.board[task_id] = self.document.append(Part.BOARD, line)
        return task

    def remove(self, task_ids: set[str]) -> list[tuple[Part, list[str]]]:
        """Take tasks out, with their board lines and feedback. Returns the lines that each section gave up."""
        taken = {
            Part.TASKS: {self.places.pop(task_id).block for task_id in task_ids},
            Part.BOARD: {self.board.pop(task_id) for task_id in task_ids},
            Part.FEEDBACK: {block for block, entry in self.entries.items() if entry.task in task_ids},
        }
        self.count_ids(task_ids)
        self.tasks = {task_id: task for task_id, task in self.tasks.items() if task_id not in task_ids}
        self.entries = {block: entry for block, entry in self.entries.items() if entry.task not in task_ids}
        vars(self).pop("archived", None)
        vars(self).pop("child_ids", None)
        return [(part, self.document.cut(part, blocks)) for part, blocks in taken.items()]

    def note(self, task_id: str, kind: str, text: str) -> None:
        """Add a line of feedback."""
        block = self.document.append(Part.FEEDBACK, bullet(f"{task_id} {kind}: {escape(text)}".strip()))
        self.entries[block] = Entry(task_id, kind, text.strip())
        self.written.append(self.entries[block])

    def log(self, task_id: str, kind: str, text: str) -> None:
        """Tell the journal of something that needs no line in the file."""
        self.written.append(Entry(task_id, kind, text))

    def learn(self, lesson: str) -> bool:
        """Keep a lesson. False when it is already there."""
        if lesson.strip() in self.lessons:
            return False
        self.document.append(Part.LESSONS, bullet(escape(lesson)))
        self.lessons.append(lesson.strip())
        self.log("", "lesson", lesson.strip())
        return True

    def assume(self, text: str, instead_of: str = "") -> None:
        """Keep an assumption, in the place of the one that it corrects. One that is already there is not repeated."""
        text = text.strip()
        if text in self.assumptions.values():
            return
        lines = self.document.ended(bullet(escape(text)))
        block = next((block for block, old in self.assumptions.items() if old == instead_of), None)
        if block:
            block.lines = lines
        else:
            block = self.document.append(Part.ASSUMPTIONS, lines)
        self.assumptions[block] = text
        self.log("", "assumed", text)

    def put_request(self, request: Request) -> None:
        """Add the request's line, or rewrite the line that has the same path."""
        lines = self.document.ended([write_request(request)])
        block = next((block for block, old in self.requests.items() if old.path == request.path), None)
        if block:
            block.lines = lines
        else:
            block = self.document.append(Part.REQUESTS, lines)
        self.requests[block] = request

    def set_prose(self, part: Part, text: str, checks: tuple[str, ...] = ()) -> None:
        self.document.replace(part, (escape(text).split("\n") if text.strip() else []) + write_field("checks", checks))

    def add_criteria(self, checks: tuple[str, ...]) -> None:
        self.document.append(Part.CRITERIA, write_field("checks", checks))

    def end_criterion(self, check: str) -> None:
        for block in (block for section in self._sections(Part.CRITERIA) for block in section.blocks):
            for name, markdown, start, end in reversed(list(find_fields(block.lines))):
                if name in CHECKS and check in (commands := read_commands(markdown) or ()):
                    others = tuple(command for command in commands if command != check)
                    block.lines[start:end] = self.document.ended(write_field(name, others))

    def keep_standing(self, guards: Iterable[Guard]) -> None:
        """Add to the Standing Checks: one line for each command, naming every task that it came from."""
        lines = {
            known[0].command: block for block, known in self.standing.items() if len({g.command for g in known}) == 1
        }
        changed: dict[Block, list[Guard]] = {}
        for guard in guards:
            if guard.command not in lines:
                lines[guard.command] = self.document.append(Part.STANDING, [f"- {code_span(guard.command)}"])
            block = lines[guard.command]
            known = changed.setdefault(block, list(self.standing.get(block, ())))
            if not known or known[0].task:  # a plain Standing Check already protects everything
                known[:] = [*known, guard] if guard.task else [guard]
        for block, known in changed.items():
            self._write_standing(block, known)

    def end_standing(self, ends: Callable[[Guard], bool]) -> None:
        for block, guards in list(self.standing.items()):
            self._write_standing(block, [guard for guard in guards if not ends(guard)])

    def _write_standing(self, block: Block, guards: list[Guard]) -> None:
        if guards != self.standing.get(block):
            owners = ", ".join(dict.fromkeys(guard.task for guard in guards if guard.task))
            spans = ", ".join(dict.fromkeys(code_span(guard.command) for guard in guards))
            block.lines = self.document.ended([f"- {spans}{owners and f' (from {owners})'}"] if guards else [])
            self.standing[block] = list(dict.fromkeys(guards))


def normal_id(task_id: str) -> str:
    task_id = task_id.strip().upper()
    return f"T{task_id}" if task_id[:1].isdigit() else task_id
