"""What a scratchpad says: its tasks, lessons, feedback and checks, each tied to the lines that hold it."""

import re
from collections.abc import Iterator
from typing import NamedTuple, cast, get_args

from padwork.scratchpad.board import CLOSED, BoardLine, State, read_line
from padwork.scratchpad.document import Document
from padwork.scratchpad.near_misses import UNCLEAR_CHECK, check_faults, standing_faults, task_faults
from padwork.scratchpad.outline import HEADING_ID, TASK_ID, Block, Fault, Heading, Part, Section, prose, split_items
from padwork.scratchpad.requests import Request, read_request
from padwork.scratchpad.task import (
    CHECKS,
    Task,
    check_digest,
    find_fields,
    read_commands,
    read_ids,
    read_task,
    split_title,
)
from padwork.scratchpad.text import BULLET, FIELD, unescape
from padwork.workspace.journal import EventKind, FeedbackKind

_KINDS = "|".join(get_args(FeedbackKind))
_ENTRY = re.compile(
    rf"[*_]*+(?:(?P<task>{TASK_ID})[*_:]*+\s*+)?(?:[*_]*+(?P<kind>{_KINDS})[*_]*+:(?:\*\*)?\s*+)?", re.IGNORECASE
)
_FROM = r"(?i)\s\(from ([^()`]+)\)$"
_LIST_ITEM = rf"\s*{BULLET}\s"
_STANDING = rf"(?i)\s*+(?:{BULLET}\s|\[.\]\s|(?:[*_]*+check[*_]*+:[*_\s]*+)?`)"


class Entry(NamedTuple):
    """A line of feedback, such as "T2 question: ...". What people type there without a kind is a note."""

    task: str
    kind: EventKind
    text: str


class Guard(NamedTuple):
    command: str
    task: str = ""
    """The task that it protects; none for a plain Standing Check."""


class TaskPlace(NamedTuple):
    block: Block
    level: int


class Reading:
    def __init__(self, text: str) -> None:
        self.document = Document(text)
        self.faults = self.document.faults
        self.tasks: dict[str, Task] = {}
        self.lessons: list[str] = []
        self.requests: dict[Block, Request] = {}
        self.assumptions: dict[Block, str] = {}
        self.entries: dict[Block, Entry] = {}
        self.standing: dict[Block, list[Guard]] = {}
        self.places: dict[str, TaskPlace] = {}
        self.board: dict[str, Block] = {}
        self._unnumbered: list[tuple[TaskPlace, Task]] = []
        self._loose: list[tuple[Block, BoardLine]] = []
        for section in self._sections(Part.TASKS):
            self._read_tasks(section)
        for block, markdown in self._items(Part.BOARD):
            self._read_board_line(block, markdown)
        for block, markdown in self._items(Part.STANDING):
            self._read_standing(block, markdown)
        for block, markdown in self._items(Part.FEEDBACK):
            self._read_entry(block, markdown)
        self.lessons += [self.decode(markdown) for _, markdown in self._items(Part.LESSONS)]
        for block, markdown in self._items(Part.ASSUMPTIONS):
            self.assumptions[block] = self.decode(markdown)
        for block, markdown in self._items(Part.REQUESTS):
            if request := read_request(markdown):
                self.requests[block] = request
        self._find_strays()

    @staticmethod
    def decode(markdown: str) -> str:
        """Return the text that a piece of this file stands for."""
        return unescape(markdown)

    @property
    def has_tasks(self) -> bool:
        """Whether the breakdown holds a task, with or without an id."""
        return bool(self.tasks or self._unnumbered)

    def prose(self, part: Part) -> str:
        return prose(self.document.lines(part))

    def criteria(self) -> tuple[str, tuple[str, ...]]:
        """The success criteria: the prose, and the checks."""
        lines = self.document.lines(Part.CRITERIA)
        fields = [field for field in find_fields(lines) if field.name in CHECKS]
        taken = {index for field in fields for index in range(field.start, field.end)}
        checks = tuple(command for field in fields for command in read_commands(field.markdown) or ())
        return prose(line for index, line in enumerate(lines) if index not in taken), checks

    def open_tasks(self) -> list[Task]:
        return [task for task in self.tasks.values() if task.state not in CLOSED]

    def source(self, task_id: str) -> str:
        """The task as it stands in the breakdown, whole."""
        return prose(self.places[task_id].block.lines)

    def feedback(self, task_id: str, *kinds: EventKind) -> list[Entry]:
        found = (entry for entry in self.entries.values() if entry.task == task_id)
        return [entry for entry in found if not kinds or entry.kind in kinds]

    def guards(self) -> list[Guard]:
        """The Standing Checks, and the checks that passed for tasks now in review or done."""
        guards = [guard for guards in self.standing.values() for guard in guards]
        return guards + [Guard(check, task.id) for task in self.tasks.values() for check in passed_checks(task)]

    def _sections(self, part: Part) -> list[Section]:
        return [section for section in self.document.sections if section.part is part]

    def _items(self, part: Part) -> Iterator[tuple[Block, str]]:
        for section in self._sections(part):
            yield from split_items(section)

    def _read_tasks(self, section: Section) -> None:
        body = section.blocks.pop()
        headings = list(_task_headings(section.subheadings))
        cuts = [heading.row + 1 - body.number for heading, _ in headings] + [len(body.lines)]
        section.blocks.append(Block(body.lines[: cuts[0]], body.number))
        self._report_loose_text(section.blocks[0], has_tasks=bool(headings))
        for (heading, is_task), start, end in zip(headings, cuts, cuts[1:], strict=False):
            last = end
            while body.lines[last - 1].isspace():
                last -= 1
            block = Block(body.lines[start:last], heading.row + 1)
            section.blocks.extend([block, Block(body.lines[last:end])])
            if is_task:
                self._read_task(TaskPlace(block, heading.level), heading.title)

    def _read_task(self, place: TaskPlace, heading: str) -> None:
        task_id, title = split_title(heading, self.decode)
        below_heading = Block(place.block.lines[1:], place.block.number + 1)
        task, fields = read_task(task_id, title, below_heading.lines, self.decode)
        self.faults += task_faults(below_heading, fields)
        if not task.id:
            self._unnumbered.append((place, task))
        elif task.id in self.tasks:
            self._report_twice(place.block, task.id, self.places[task.id].block, "remove the id from the newer task")
        else:
            self.tasks[task.id] = task
            self.places[task.id] = place

    def _read_board_line(self, block: Block, markdown: str) -> None:
        line = read_line(markdown)
        if not line or not (line.id or line.title):
            return
        if not line.id:
            self._loose.append((block, line))
        elif line.id in self.board:
            self._report_twice(block, line.id, self.board[line.id], "keep one line")
        elif line.id in self.tasks:
            self.board[line.id] = block
            self.tasks[line.id] = self.tasks[line.id]._replace(mark=line.mark)
            if not line.has_state and "·" in markdown:
                self.faults.append(Fault(block.number, f"{line.id} has no known state; use one of {', '.join(State)}"))
        else:
            self.board[line.id] = block
            fix = f"add `### {line.id} Title` to the breakdown, or delete the line"
            self.faults.append(Fault(block.number, f"{line.id} is on the board but is no task; {fix}"))

    def _read_standing(self, block: Block, markdown: str) -> None:
        if not re.match(_STANDING, block.lines[0]):
            return  # `_find_strays` tells an explanation from a command
        owners = []
        if origin := re.search(_FROM, markdown.replace("\n", " ")):
            markdown = markdown[: origin.start()]
            owners = [word for word in read_ids(origin[1]) if re.fullmatch(TASK_ID, word)]
        if label := FIELD.match(markdown):
            markdown = markdown[label.end() :]
        commands = read_commands(re.sub(r"^\[.\] ", "", markdown))
        if commands is None:
            self.faults.append(Fault(block.number, UNCLEAR_CHECK, fatal=True))
        self.standing[block] = [Guard(command, owner) for command in commands or () for owner in owners or [""]]

    def _read_entry(self, block: Block, markdown: str) -> None:
        found = _ENTRY.match(markdown)
        assert found  # every part of the pattern is optional
        if found["task"] or found["kind"]:
            markdown = markdown[found.end() :]
        task_id = (found["task"] or "").upper()
        kind = cast(FeedbackKind, (found["kind"] or "note").lower())
        self.entries[block] = Entry(task_id, kind, self.decode(markdown))

    def _report_twice(self, block: Block, task_id: str, first: Block, fix: str) -> None:
        self.faults.append(Fault(block.number, f"{task_id} is also on line {first.number}; {fix}", fatal=True))

    def _report_loose_text(self, block: Block, *, has_tasks: bool) -> None:
        pattern = FIELD if has_tasks else re.compile(_LIST_ITEM)
        for index, line in enumerate(block.lines):
            if type(line) is str and pattern.match(line):
                self.faults.append(Fault(block.number + index, "this belongs to no task; start each with `### Title`"))
                return

    def _find_strays(self) -> None:
        """Report what looks like a task or a check, but would be passed over."""
        for section in self.document.sections:
            if section.part is Part.CRITERIA:
                body = section.blocks[0]
                self.faults += check_faults(body, list(find_fields(body.lines)))
            if section.part is Part.STANDING:
                unread = (block for block in section.blocks if block not in self.standing)
                self.faults += [fault for block in unread for fault in standing_faults(block)][:1]
            if section.part is not Part.TASKS:
                self._report_misplaced_tasks(section)

    def _report_misplaced_tasks(self, section: Section) -> None:
        titles = [(heading.row + 1, heading.title) for heading in section.subheadings]
        for line, title in [(section.head.number, "".join(section.head.lines)), *titles]:
            found = HEADING_ID.match(title)
            if found and found[1].upper() not in self.tasks:
                self.faults.append(Fault(line, f"{found[1]} is outside the breakdown; move it under {Part.TASKS}"))


def has_passed(task: Task) -> bool:
    """Whether the tool has seen the task's checks pass. A tick alone does not show that."""
    mark = task.mark
    return mark.state is State.REVIEW or (mark.state is State.DONE and mark.ticked and bool(mark.stamp))


def passed_checks(task: Task) -> tuple[str, ...]:
    """Return the task's checks that are guards, because the tool has seen them pass."""
    if not has_passed(task):
        return ()
    if not task.mark.untried:
        return task.checks
    return tuple(check for check in task.checks if check_digest(check) not in task.mark.untried)


def _task_headings(headings: list[Heading]) -> Iterator[tuple[Heading, bool]]:
    """The headings that end a task, and whether each begins one. The others group tasks, or are notes under one."""
    open_level = 7
    for heading, after in zip(headings, [*headings[1:], None], strict=False):
        if not HEADING_ID.match(heading.title):
            if heading.level > open_level:
                continue
            if not heading.title or (after and after.level > heading.level and HEADING_ID.match(after.title)):
                open_level = 7
                yield heading, False
                continue
        open_level = heading.level
        yield heading, True
