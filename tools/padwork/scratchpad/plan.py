"""The plan: a reading of the scratchpad, and every edit that the tool makes to it. Nothing here touches a file."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from padwork.scratchpad.board import own_lines, write_line
from padwork.scratchpad.names import former_name_entry, name_of
from padwork.scratchpad.outline import Block, Part
from padwork.scratchpad.reading import Entry, Guard, Reading, TaskPlace
from padwork.scratchpad.requests import Request, RequestStage, write_request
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
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.journal import EventKind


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
        self.ids_elsewhere: Callable[[], Iterable[str]] = tuple
        """Returns the ids that other worktrees use. It is asked when an id is first needed."""
        self._has_counted_ids = False
        self._archived: Reading | None = None
        self._child_ids: dict[str, list[str]] | None = None

    def text(self) -> str:
        return self.document.text()

    def read_again(self) -> "Plan":
        """Return a fresh reading of the text, after its blocks were edited directly."""
        return Plan(self.text(), self._read_archive)

    @property
    def archived(self) -> Reading:
        """The archive, which is read only when it is needed."""
        if self._archived is None:
            self._archived = Reading(self._read_archive())
        return self._archived

    @property
    def child_ids(self) -> dict[str, list[str]]:
        if self._child_ids is None:
            self._child_ids = {}
            for task in self.tasks.values():
                self._child_ids.setdefault(task.parent, []).append(task.id)
        return self._child_ids

    def find(self, task_id: str) -> Task | None:
        """A task on the board or in the archive."""
        return self.tasks.get(task_id) or self.archived.tasks.get(task_id)

    def task(self, task_id: str) -> Task:
        """The task that a user named, as "T2", "t2" or "2"."""
        wanted = normal_id(task_id)
        if wanted in self.tasks:
            return self.tasks[wanted]
        if wanted in self.archived.tasks:
            raise PadError(
                f"{wanted} is finished and archived.", f"`pad show {wanted}` prints it.", ErrorKind.WRONG_STATE
            )
        raise PadError(f"There is no task {wanted}.", "`pad status` lists the tasks.", ErrorKind.NOT_FOUND)

    def count_ids(self, ids: Iterable[str]) -> None:
        """Never give out these ids, or lower ones."""
        for task_id in ids:
            parent, _, number = task_id.rpartition(".")
            self.highest[parent] = max(self.highest.get(parent, 0), int(number.lstrip("T")))

    def count_highest(self, highest: Mapping[str, int]) -> None:
        """Take in another plan's `highest`."""
        for parent, number in highest.items():
            self.highest[parent] = max(self.highest.get(parent, 0), number)

    def next_id(self, parent: str = "") -> str:
        if not self._has_counted_ids:
            mentioned = (entry.task for entry in self.entries.values() if entry.task)
            self.count_ids([*self.tasks, *self.board, *mentioned, *self.archived.tasks])
            self._has_counted_ids = True
        self.count_ids(self.ids_elsewhere())
        self.ids_elsewhere = tuple
        number = self.highest.get(parent, 0) + 1
        self.highest[parent] = number
        return f"{parent}.{number}" if parent else f"T{number}"

    def adopt(self) -> None:
        """Give an id and a board line to each task that someone typed without."""
        if self._unnumbered or self._loose or self.tasks.keys() - self.board.keys():
            self.mark_requests_planned()
        self._number_typed_tasks()
        self._adopt_typed_board_lines()
        self._child_ids = None
        for task_id in [task_id for task_id in self.tasks if task_id not in self.board]:
            self.mark(task_id)

    def _number_typed_tasks(self) -> None:
        for place, typed in self._unnumbered:
            task = typed._replace(id=self.next_id())
            title = place.block.lines[0].lstrip().lstrip("#").lstrip()
            place.block.lines[0] = f"{'#' * place.level} {task.id} {title}"
            self.tasks[task.id] = task
            self.places[task.id] = place
        self._unnumbered = []

    def _adopt_typed_board_lines(self) -> None:
        """A line with no id belongs to the task of that title which has no line yet, or else to a new task."""
        unlisted = {task.title.casefold(): task for task in self.tasks.values() if task.id not in self.board}
        for block, line in self._loose:
            title = unescape(line.title)
            task = unlisted.pop(title.casefold(), None) or self._place(Task(self.next_id(), title))
            self.board[task.id] = block
            self.mark(task.id, **line.mark._asdict())
        self._loose = []

    def add(self, task: Task, lines: list[str] | None = None) -> Task:
        """Put a task in the breakdown and on the board; with `lines`, in those very words."""
        self._place(task, lines)
        self.count_ids([task.id])
        return self.mark(task.id, **task.mark._asdict())

    def _place(self, task: Task, lines: list[str] | None = None) -> Task:
        level = min(max(self.document.section(Part.TASKS).level + 1, 3), 6)
        block = self.document.append(Part.TASKS, lines or write_task(task, level), apart=True)
        self.places[task.id] = TaskPlace(block, level)
        self._child_ids = None
        return self._reread(task)

    def _reread(self, task: Task) -> Task:
        written, _ = read_task(task.id, task.title.strip(), self.places[task.id].block.lines[1:])
        self.tasks[task.id] = written._replace(mark=task.mark)
        return self.tasks[task.id]

    def change(self, task_id: str, *, title: str = "", notes: str = "", **fields: str | tuple[str, ...]) -> Task:
        """Replace the title and the fields given, and add to the notes."""
        task = self.tasks[task_id]
        block = self.places[task_id].block
        lines = self.document.ended(block.lines)
        for name, value in fields.items():
            if value != getattr(task, name):
                lines = self._with_field(lines, name, value)
        if notes.strip():
            lines += self.document.ended(["", *escape(notes).split("\n")])
        block.lines = lines
        self._reread(task)
        if title.strip() and title.strip() != task.title:
            self.retitle(task_id, title)
            self._write_entry(former_name_entry(task_id, name_of(task)))
        return self.tasks[task_id]

    def retitle(self, task_id: str, title: str) -> None:
        """Rewrite the task's heading and its line on the board."""
        task = self.tasks[task_id]._replace(title=title.strip())
        place = self.places[task_id]
        place.block.lines[:1] = self.document.ended([write_heading(task, place.level)])
        self.tasks[task_id] = task
        self.mark(task_id)

    def _with_field(self, lines: list[str], name: str, value: str | tuple[str, ...]) -> list[str]:
        """Return a task's lines with the field where it stood, or else after the last field."""
        fields = list(find_fields(lines))
        old = [field for field in fields if field.name == name]
        start = 1
        if old:
            start = old[0].start
        elif fields:
            start = fields[-1].end
        old_rows = {row for field in old for row in range(field.start, field.end)}
        rest = [line for row, line in enumerate(lines[start:], start) if row not in old_rows]
        new = write_field(name, value)
        if name in COMMANDS:
            typed = {read_commands(field.markdown): lines[field.start : field.end] for field in old}
            new = _command_lines(name, value, typed)
        if value and _begins_with_prose(rest):
            new.append("")
        return lines[:start] + self.document.ended(new) + rest

    def mark(self, task_id: str, **changes: Any) -> Task:
        """Change the task's line on the board."""
        task = self.tasks[task_id]
        task = task._replace(mark=task.mark._replace(**changes))
        self.tasks[task_id] = task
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
        self._archived = None
        self._child_ids = None
        return [(part, self.document.cut(part, blocks)) for part, blocks in taken.items()]

    def note(self, task_id: str, kind: EventKind, text: str) -> None:
        """Add a line of feedback."""
        entry = Entry(task_id, kind, text.strip())
        self._write_entry(entry)
        self.written.append(entry)

    def _write_entry(self, entry: Entry) -> None:
        markdown = f"{entry.task} {entry.kind}: {escape(entry.text)}".strip()
        self.entries[self.document.append(Part.FEEDBACK, bullet(markdown))] = entry

    def log(self, task_id: str, kind: EventKind, text: str) -> None:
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

    def mark_requests_planned(self) -> None:
        """Note that the tasks now take account of every request, so that the next start counts for all of them."""
        for request in list(self.requests.values()):
            if request.stage is RequestStage.UNPLANNED:
                self.put_request(request._replace(stage=RequestStage.NEW))

    def set_prose(self, part: Part, text: str, checks: tuple[str, ...] = ()) -> None:
        lines = escape(text).split("\n") if text.strip() else []
        self.document.replace(part, lines + write_field("checks", checks))

    def add_criteria(self, checks: tuple[str, ...]) -> None:
        self.document.append(Part.CRITERIA, write_field("checks", checks))

    def end_criterion(self, check: str) -> None:
        for block in self.document.blocks(Part.CRITERIA):
            for field in reversed(list(find_fields(block.lines))):
                commands = read_commands(field.markdown) or ()
                if field.name in CHECKS and check in commands:
                    others = tuple(command for command in commands if command != check)
                    block.lines[field.start : field.end] = self.document.ended(write_field(field.name, others))

    def keep_standing(self, guards: Iterable[Guard]) -> None:
        """Add to the Standing Checks: one line for each command, naming every task that it came from."""
        line_of = {known[0].command: block for block, known in self.standing.items() if _has_one_command(known)}
        changed: dict[Block, list[Guard]] = {}
        for guard in guards:
            if guard.command not in line_of:
                line_of[guard.command] = self.document.append(Part.STANDING, [f"- {code_span(guard.command)}"])
            block = line_of[guard.command]
            known = changed.setdefault(block, list(self.standing.get(block, ())))
            if not guard.task:
                known[:] = [guard]
            elif Guard(guard.command) not in known:  # a plain Standing Check already protects everything
                known.append(guard)
        for block, known in changed.items():
            self.write_standing(block, known)

    def end_standing(self, ends: Callable[[Guard], bool]) -> None:
        for block, guards in list(self.standing.items()):
            self.write_standing(block, [guard for guard in guards if not ends(guard)])

    def write_standing(self, block: Block, guards: list[Guard]) -> None:
        """Make one line of the Standing Checks hold these guards. With none, the line goes."""
        if guards == self.standing.get(block):
            return
        commands = dict.fromkeys(code_span(guard.command) for guard in guards)
        owners = dict.fromkeys(guard.task for guard in guards if guard.task)
        line = f"- {', '.join(commands)}"
        if owners:
            line += f" (from {', '.join(owners)})"
        block.lines = self.document.ended([line]) if guards else []
        self.standing[block] = list(dict.fromkeys(guards))


def _has_one_command(guards: list[Guard]) -> bool:
    return len({guard.command for guard in guards}) == 1


def normal_id(task_id: str) -> str:
    task_id = task_id.strip().upper()
    return f"T{task_id}" if task_id[:1].isdigit() else task_id


def _command_lines(name: str, commands: Iterable[str], typed: dict[tuple[str, ...] | None, list[str]]) -> list[str]:
    """Write a field for each command. One that was `typed` already keeps its lines, with any remark on them."""
    lines = []
    for command in commands:
        lines += typed.get((command,)) or write_field(name, (command,))
    return lines


def _begins_with_prose(lines: list[str]) -> bool:
    if not lines or not lines[0].strip():
        return False
    return not lines[0].startswith(("- ", "* ", "+ "))
