"""A task in the breakdown: the home of what it is."""

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

from padwork.scratchpad.board import Mark, State
from padwork.scratchpad.fields import FieldType, TaskField
from padwork.scratchpad.outline import TASK_ID, Quoted, depth, join_item, prose
from padwork.scratchpad.text import BULLET, FIELD, bullet, code_span, escape, escape_title, unescape
from padwork.scratchpad.values import Decode, read_paths, read_texts
from padwork.scratchpad.values import read_commands as read_commands
from padwork.scratchpad.values import read_ids as read_ids

Texts = tuple[str, ...]
_DONE = State.DONE  # looking it up in the enum is slow, and every task's state is asked for many times


class Task(NamedTuple):
    id: str
    title: str
    why: Annotated[str, TaskField("Why", FieldType.TEXT, "--why", "Why the goal needs it.")] = ""
    done_when: Annotated[Texts, TaskField("Done when", FieldType.TEXTS, "--done-when", "What will be true.")] = ()
    checks: Annotated[Texts, TaskField("Check", FieldType.COMMANDS, "--check", "Proves it, then guards it.")] = ()
    once: Annotated[
        Texts, TaskField("Check once", FieldType.COMMANDS, "--check-once", "A check that never becomes a guard.")
    ] = ()
    needs: Annotated[Texts, TaskField("Needs", FieldType.IDS, "--needs", "Tasks that come first, as T1,T2.")] = ()
    files: Annotated[Texts, TaskField("Files", FieldType.PATHS, "--files", "What it will touch, as a.py,b.py.")] = ()
    role: Annotated[
        str,
        TaskField("Role", FieldType.WORD, "--role", "tester, debugger, writer, analyst, planner, or one of your own."),
    ] = ""
    replaces: Annotated[
        Texts, TaskField("Replaces", FieldType.IDS, "--replaces", "Tasks whose checks it makes wrong on purpose.")
    ] = ()
    retired: Annotated[Texts, TaskField("Retired", FieldType.COMMANDS)] = ()
    ticket: Annotated[str, TaskField("Ticket", FieldType.WORD)] = ""
    notes: Annotated[str, TaskField("", FieldType.TEXT, "--notes", "Anything else that the Executor must know.")] = ""
    mark: Mark = Mark()

    @property
    def own_checks(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.checks + self.once))

    @property
    def replaced(self) -> tuple[str, ...]:
        """The tasks whose checks it ends. Naming itself, by a slip, ends none of its own."""
        return tuple(old for old in self.replaces if old != self.id)

    @property
    def parent(self) -> str:
        return self.id.rpartition(".")[0]

    @property
    def pin(self) -> str:
        return _digest("pin", self.id, self.checks, self.once, self.replaces)

    @property
    def stamp(self) -> str:
        return _digest("stamp", self.id, self.checks, self.once, self.replaces)

    @property
    def terms(self) -> str:
        """A digest of `Done when` that a formatter leaves alone, or "" when the task has none."""
        words = (re.sub(r"[\s*_\\]", "", text) for text in self.done_when)
        return _digest("terms", "", tuple(words)) if self.done_when else ""

    def asks_the_same_as(self, other: "Task") -> bool:
        """Tell whether the two have the same checks and the same `Done when`."""
        return self.pin == other.pin and self.terms == other.terms

    @property
    def state(self) -> State:
        """The board's word, corrected for edits by hand.

        A task that is ticked without its own stamp is in review. A finished task is to do again once it is unticked,
        or once its `Done when` has changed. Release 0.1 recorded no proof and no terms, so only the tick counts.
        """
        mark = self.mark
        if mark.state is not _DONE:
            return State.REVIEW if mark.ticked and mark.state is not State.DROPPED else mark.state
        if mark.stamp != self.stamp:
            return State.REVIEW
        terms_changed = mark.proof and mark.terms != self.terms
        return _DONE if mark.ticked and not terms_changed else State.TODO


def check_digest(command: str) -> str:
    """Name a check on a board line."""
    return _digest("check", command)


@lru_cache(maxsize=50_000)  # a done task's state is asked for many times
def _digest(purpose: str, task_id: str, *groups: tuple[str, ...]) -> str:
    parts = ["\n".join(sorted(set(group))) for group in groups]
    return hashlib.sha256("\0".join([purpose, task_id, *parts]).encode()).hexdigest()[:7]


FIELDS: dict[str, TaskField] = {
    name: hint.__metadata__[0] for name, hint in Task.__annotations__.items() if hasattr(hint, "__metadata__")
}
EDITABLE_FIELDS = {name: field for name, field in FIELDS.items() if field.flag}
LABELS = {name: field.label for name, field in FIELDS.items() if field.label}
_NAMES = {label.lower(): name for name, label in LABELS.items()}
_NAMES |= {"checks": "checks", "checks once": "once", "file": "files"}
CHECKS = ("checks", "once")
COMMANDS = tuple(name for name, field in FIELDS.items() if field.type is FieldType.COMMANDS)

_TITLE = re.compile(rf"[\W_]*+(?P<id>{TASK_ID})(?:[*_]++)?(?:\s*+[-:.)–—](?:[*_]++)?(?=\s|$))?\s*+")
_CODE_ITEM = rf"\s*+(?:{BULLET}\s++)?`"
_PLAIN_PATH = re.compile(r"(?=.*\.)[A-Za-z0-9]+(?:[-_./][A-Za-z0-9]+)+")


class Field(NamedTuple):
    name: str
    markdown: str
    start: int
    end: int


def split_title(heading: str, decode: Decode = unescape) -> tuple[str, str]:
    """Return a heading's id, if it has one, and its title."""
    if heading.startswith("**") and heading.endswith("**") and heading.count("**") == 2:
        heading = heading[2:-2]
    found = _TITLE.match(heading)
    if not found:
        return "", decode(heading)
    return found["id"].upper(), decode(heading[found.end() :])


def find_fields(lines: list[str]) -> Iterator[Field]:
    """Yield each field among the lines, with the lines indented under it."""
    labels = list(_labels(lines))
    limits = [row for row, _ in labels[1:]] + [len(lines)]
    for (start, label), limit in zip(labels, limits, strict=False):
        end = start + 1
        markdown = lines[start][label.end() :].strip()
        if end < limit:
            indent = len(label["indent"]) + 2
            end = _field_end(lines, range(end, limit), indent, _code_below(lines, start, label))
            markdown = join_item(markdown, lines[start + 1 : end], indent)
        if name := _NAMES.get(label["label"].lower().replace("-", " ")):
            yield Field(name, markdown, start, end)


def _labels(lines: list[str]) -> Iterator[tuple[int, re.Match[str]]]:
    """Yield each row that begins a field. A list in the notes may use a label's words in its nested items."""
    last_field = ""
    in_notes = False
    for row, line in enumerate(lines):
        label = _label(lines, row)
        if label and in_notes and depth(line) > depth(last_field) and not _has_command(lines, row, label):
            continue
        if label:
            last_field = line
            in_notes = False
            yield row, label
        elif last_field and line.strip() and lines[row - 1].isspace() and depth(line) <= depth(last_field):
            in_notes = True  # text after the fields and a blank line


def _label(lines: list[str], row: int) -> re.Match[str] | None:
    label = FIELD.match(lines[row])
    if not label or type(lines[row]) is Quoted:
        return None
    if not label["bullet"] and _is_check(label) and not _has_command(lines, row, label):
        return None  # "Check: that it loads" is a note, and must not run
    return label


def _is_check(label: re.Match[str]) -> bool:
    return label["label"].lower().startswith("check")


def _has_command(lines: list[str], row: int, label: re.Match[str]) -> bool:
    """Whether it is a check with code in backticks after it or below it."""
    return _is_check(label) and bool(lines[row].startswith("`", label.end()) or _code_below(lines, row, label))


def _code_below(lines: list[str], row: int, label: re.Match[str]) -> str:
    """Under a "Check:" that stands alone, return the first line of a fence or a list of commands, indented or not."""
    if label.end() < len(lines[row]) or not _is_check(label):
        return ""
    below = next((line for line in lines[row + 1 : row + 3] if line.strip()), "")
    return below if re.match(_CODE_ITEM, below) else ""


def _field_end(lines: list[str], rows: range, indent: int, code_below: str) -> int:
    has_flat_code = bool(code_below) and depth(code_below) < indent
    end = rows.start
    for row in rows:
        line = lines[row]
        if line.isspace():
            continue
        is_code = type(line) is Quoted or re.match(_CODE_ITEM, line)
        if depth(line) < indent and not (has_flat_code and is_code):
            break
        end = row + 1
    return end


def read_task(task_id: str, title: str, body: list[str], decode: Decode = unescape) -> tuple[Task, list[Field]]:
    """Return the task, and its fields as they stand in `body`. A check that cannot be told is left out."""
    fields = list(find_fields(body))
    values: dict[str, Any] = {}
    notes = []
    position = 0
    for field in fields:
        notes += body[position : field.start]
        position = field.end
        values[field.name] = _with_value(values.get(field.name), field, decode)
    notes += body[position:]
    if "role" in values:
        values["role"] = values["role"].lower()
    if notes:
        values["notes"] = prose(notes, decode)
    return Task(task_id, title, **values), fields


def _with_value(earlier: Any, field: Field, decode: Decode) -> Any:
    """Return the field's value, added to what earlier lines with the same label gave."""
    match FIELDS[field.name].type:
        case FieldType.TEXT:
            return f"{earlier or ''}\n{decode(field.markdown)}".strip()
        case FieldType.WORD:
            return decode(field.markdown).strip("`<> ")
        case FieldType.COMMANDS:
            items = read_commands(field.markdown) or ()
        case FieldType.TEXTS:
            items = read_texts(field.markdown, decode)
        case FieldType.IDS:
            items = read_ids(field.markdown)
        case FieldType.PATHS:
            items = read_paths(field.markdown, decode)
    return (earlier or ()) + items


def given_fields(flags: dict[str, Any]) -> dict[str, Any]:
    """The fields that were given. An empty value, as in `--needs ""`, clears one."""
    return {name: _tidied(name, value) for name, value in flags.items() if value not in (None, ())}


def _tidied(name: str, value: Any) -> Any:
    if isinstance(value, str):
        return value
    if FIELDS[name].type is FieldType.IDS:
        return read_ids(", ".join(value))
    if FIELDS[name].type is FieldType.PATHS:
        value = ",".join(value).split(",")
    return tuple(text.strip() for text in value if text.strip())


def write_field(name: str, value: str | tuple[str, ...]) -> list[str]:
    if not value:
        return []
    if isinstance(value, str):
        items = [escape(value)]
    elif name in COMMANDS:
        items = [code_span(command) for command in value]
    elif FIELDS[name].type is FieldType.TEXTS:
        items = [escape(text) for text in value if text.strip()]
    elif FIELDS[name].type is FieldType.PATHS:
        are_plain = all(map(_PLAIN_PATH.fullmatch, value))
        items = [", ".join(value if are_plain else map(code_span, value))]
    else:
        items = [", ".join(value)]
    return [line for item in items for line in bullet(f"{LABELS[name]}: {item}")]


def write_heading(task: Task, level: int = 3) -> str:
    return f"{'#' * level} {task.id} {escape_title(task.title)}"


def write_task(task: Task, level: int = 3) -> list[str]:
    fields = [line for name in LABELS for line in write_field(name, getattr(task, name))]
    lines = [write_heading(task, level), *fields]
    if task.notes.strip():
        lines += ["", *escape(task.notes, starts_line=True).split("\n")]
    return lines
