"""A task in the breakdown: the home of what it is."""

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

from padwork.scratchpad.board import Mark, State
from padwork.scratchpad.fields import FieldType, TaskField
from padwork.scratchpad.outline import TASK_ID, Quoted, depth, join_item, prose
from padwork.scratchpad.text import (
    BULLET,
    CODE_SPAN,
    FIELD,
    bullet,
    code_span,
    escape,
    escape_title,
    fits_code_span,
    unescape,
)

Texts = tuple[str, ...]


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

    @property
    def state(self) -> State:
        """The board's word, corrected for edits by hand.

        A task that is ticked without its own stamp is in review. A finished task is to do again once it is unticked,
        or once its `Done when` has changed. Release 0.1 recorded no proof and no terms, so only the tick counts.
        """
        mark = self.mark
        if mark.state is State.DONE and mark.stamp == self.stamp:
            terms_changed = mark.proof and mark.terms != self.terms
            return State.DONE if mark.ticked and not terms_changed else State.TODO
        if mark.state is State.DONE or (mark.ticked and mark.state is not State.DROPPED):
            return State.REVIEW
        return mark.state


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
_SPAN = re.compile(f"(?<!`){CODE_SPAN}")
_NEXT_SPAN = re.compile(rf"(?:[\s,;&*]|(?:and|then|run)\b|\([^()`]*+\)|{BULLET}\s)*+{CODE_SPAN}", re.IGNORECASE)
_CODE_ITEM = re.compile(rf"\s*+(?:{BULLET}\s++)?`")
_NESTED = re.compile(rf"^\s*+{BULLET}\s++(?:\[.\]\s)?", re.MULTILINE)
_PLAIN_PATH = re.compile(r"(?=.*\.)[A-Za-z0-9]+(?:[-_./][A-Za-z0-9]+)+")
_NOTHING = re.compile(r"[-–—\s(*_]*+(?:(?:none(?: yet)?|nothing|n/a|tbd)[\W_]*+)?", re.IGNORECASE)


class Field(NamedTuple):
    name: str
    markdown: str
    start: int
    end: int


def split_title(heading: str) -> tuple[str, str]:
    """A heading's id, if it has one, and its title."""
    if heading.startswith("**") and heading.endswith("**") and heading.count("**") == 2:
        heading = heading[2:-2]
    found = _TITLE.match(heading)
    return (found["id"].upper(), unescape(heading[found.end() :])) if found else ("", unescape(heading))


def find_fields(lines: list[str]) -> Iterator[Field]:
    """Each field among the lines, with the lines indented under it."""
    labelled = [(index, found) for index in range(len(lines)) if (found := _label(lines, index))]
    limits = [index for index, _ in labelled[1:]] + [len(lines)]
    for (start, found), limit in zip(labelled, limits, strict=False):
        end, markdown = start + 1, lines[start][found.end() :].strip()
        if end < limit:
            indent = len(found["indent"]) + 2
            end = _field_end(lines, range(end, limit), indent, _code_below(lines, start, found))
            markdown = join_item(markdown, lines[start + 1 : end], indent)
        if name := _NAMES.get(found["label"].lower().replace("-", " ")):
            yield Field(name, markdown, start, end)


def _field_end(lines: list[str], rows: range, indent: int, code_below: str) -> int:
    end, flat = rows.start, code_below and depth(code_below) < indent
    for index in rows:
        if not (line := lines[index]).isspace():
            if depth(line) < indent and not (flat and (type(line) is Quoted or _CODE_ITEM.match(line))):
                break
            end = index + 1
    return end


def _label(lines: list[str], index: int) -> re.Match[str] | None:
    found = FIELD.match(line := lines[index])
    if not found or type(line) is Quoted:
        return None
    # With no bullet and no backtick, "Check: that it loads" is a note, and must not run.
    is_prose = not found["bullet"] and found["label"][0] in "cC" and not line.startswith("`", found.end())
    return None if is_prose and not _code_below(lines, index, found) else found


def _code_below(lines: list[str], index: int, label: re.Match[str]) -> str:
    """Under a "Check:" that stands alone, the first line of a fence or a list of commands, indented or not."""
    if label.end() < len(lines[index]) or label["label"][0] not in "cC":
        return ""
    below = next((line for line in lines[index + 1 : index + 3] if line.strip()), "")
    return below if _CODE_ITEM.match(below) else ""


def read_task(task_id: str, title: str, body: list[str]) -> tuple[Task, list[int]]:
    """The task, and the place in `body` of each check whose command cannot be told."""
    values: dict[str, Any] = {}
    unclear, notes, seen = [], [], 0
    for name, markdown, start, end in find_fields(body):
        notes += body[seen:start]
        seen = end
        if name in COMMANDS:
            commands = read_commands(markdown)
            unclear += [start] if commands is None else []
            values[name] = values.get(name, ()) + (commands or ())
        elif FIELDS[name].type is FieldType.TEXT:
            values[name] = f"{values.get(name, '')}\n{unescape(markdown)}".strip()
        elif FIELDS[name].type is FieldType.WORD:
            values[name] = unescape(markdown).strip("`<> ")
        else:
            values[name] = values.get(name, ()) + _READ_LIST[FIELDS[name].type](markdown)
    notes += body[seen:]
    if "role" in values:
        values["role"] = values["role"].lower()
    return Task(task_id, title, notes=prose(notes) if notes else "", **values), unclear


def read_commands(markdown: str) -> tuple[str, ...] | None:
    """The code spans that a check begins with, or its bare text. None when it mixes prose and code otherwise."""
    if markdown.count("`") == 2 and markdown[0] == markdown[-1] == "`" and "\n" not in markdown:
        commands = [markdown[1:-1].strip()]
    elif markdown.lstrip().startswith("```") and "\n" in markdown:
        inside = [line.strip() for line in markdown.strip().split("\n")[1:-1] if line.strip()]
        commands = inside if len(inside) == 1 else [""]
    elif "`" not in markdown:
        commands = [text.split("\n")[0] for text in _read_texts(markdown) if not _NOTHING.fullmatch(text)]
    else:
        commands = [command for item in _split_list(markdown) for command in _leading_spans(item) or [""]]
    return tuple(commands) if all(map(fits_code_span, commands)) else None


def _leading_spans(markdown: str) -> list[str]:
    commands, position, line = [], 0, markdown.replace("\n", " ")
    while found := _NEXT_SPAN.match(line, position):
        commands.append(found["code"].strip())
        position = found.end()
    return commands


def _split_list(markdown: str) -> list[str]:
    """One value, or one for each bullet when the label stands alone above a list."""
    texts = _NESTED.split(markdown) if markdown.startswith("\n") else [markdown]
    return [text.strip() for text in texts if text.strip()]


def _read_texts(markdown: str) -> tuple[str, ...]:
    return tuple(map(unescape, _split_list(markdown)))


def read_ids(text: str) -> tuple[str, ...]:
    """Task ids from "T1, t2 and 3". A word that is no id is kept, to be reported as an unknown task."""
    if _NOTHING.fullmatch(text):
        return ()
    words = re.split(r"(?:[\s,;&`*]|\band\b|\([^()]*\)|(?<!\S)-(?!\S)|\.(?!\d)|\btasks?\b)+", text, flags=re.IGNORECASE)
    return tuple(("T" + word if word[0].isdigit() else word).upper() for word in words if word)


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


def _read_files(markdown: str) -> tuple[str, ...]:
    if "`" in markdown:
        spans = [found["code"].strip() for found in _SPAN.finditer(markdown)]
        return (*_read_files(_SPAN.sub(",", markdown).replace("`", "")), *spans)
    paths = (unescape(path.strip()) for path in re.split("[,\n]", _NESTED.sub("", markdown)))
    return tuple(path for path in paths if path != "and" and not _NOTHING.fullmatch(path))


_READ_LIST = {FieldType.TEXTS: _read_texts, FieldType.IDS: read_ids, FieldType.PATHS: _read_files}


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
        items = [", ".join(value if all(map(_PLAIN_PATH.fullmatch, value)) else map(code_span, value))]
    else:
        items = [", ".join(value)]
    return [line for item in items for line in bullet(f"{LABELS[name]}: {item}")]


def write_heading(task: Task, level: int = 3) -> str:
    return f"{'#' * level} {task.id} {escape_title(task.title)}"


def write_task(task: Task, level: int = 3) -> list[str]:
    fields = [line for name in LABELS for line in write_field(name, getattr(task, name))]
    notes = ["", *escape(task.notes).split("\n")] if task.notes.strip() else []
    return [write_heading(task, level), *fields, *notes]
