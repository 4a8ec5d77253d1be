"""A task in the breakdown: the home of what it is."""

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from padwork.scratchpad.board import Mark, State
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


class Task(NamedTuple):
    id: str
    title: str
    why: str = ""
    done_when: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    once: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    role: str = ""
    replaces: tuple[str, ...] = ()
    retired: tuple[str, ...] = ()
    ticket: str = ""
    notes: str = ""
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
    def state(self) -> State:
        """The board's word, except that `done` takes the task's own stamp and a tick takes a review."""
        mark = self.mark
        if mark.state is State.DONE and mark.stamp == self.stamp:
            return State.DONE if mark.ticked else State.TODO
        if mark.state is State.DONE or (mark.ticked and mark.state is not State.DROPPED):
            return State.REVIEW
        return mark.state


@lru_cache(maxsize=50_000)  # a done task's state is asked for many times
def _digest(purpose: str, task_id: str, *groups: tuple[str, ...]) -> str:
    parts = ["\n".join(sorted(set(group))) for group in groups]
    return hashlib.sha256("\0".join([purpose, task_id, *parts]).encode()).hexdigest()[:7]


LABELS = {
    "why": "Why",
    "done_when": "Done when",
    "checks": "Check",
    "once": "Check once",
    "needs": "Needs",
    "files": "Files",
    "role": "Role",
    "replaces": "Replaces",
    "retired": "Retired",
    "ticket": "Ticket",
}
_NAMES = {label.lower(): name for name, label in LABELS.items()}
_NAMES |= {"checks": "checks", "checks once": "once", "file": "files"}
CHECKS = ("checks", "once")
COMMANDS = (*CHECKS, "retired")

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
        elif name == "why":
            values[name] = f"{values.get(name, '')}\n{unescape(markdown)}".strip()
        elif name in ("role", "ticket"):
            values[name] = unescape(markdown).strip("`<> ")
        else:
            values[name] = values.get(name, ()) + _READ_LIST[name](markdown)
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
    fields = {name: value for name, value in flags.items() if value not in (None, ())}
    for name in fields.keys() & {"needs", "replaces"}:
        fields[name] = read_ids(", ".join(fields[name]))
    if "files" in fields:
        fields["files"] = ",".join(fields["files"]).split(",")
    for name in fields.keys() & {"done_when", "checks", "once", "files"}:
        fields[name] = tuple(text.strip() for text in fields[name] if text.strip())
    return fields


def _read_files(markdown: str) -> tuple[str, ...]:
    if "`" in markdown:
        spans = [found["code"].strip() for found in _SPAN.finditer(markdown)]
        return (*_read_files(_SPAN.sub(",", markdown).replace("`", "")), *spans)
    paths = (unescape(path.strip()) for path in re.split("[,\n]", _NESTED.sub("", markdown)))
    return tuple(path for path in paths if path != "and" and not _NOTHING.fullmatch(path))


_READ_LIST = {"done_when": _read_texts, "needs": read_ids, "replaces": read_ids, "files": _read_files}


def write_field(name: str, value: str | tuple[str, ...]) -> list[str]:
    if not value:
        return []
    if isinstance(value, str):
        items = [escape(value)]
    elif name in COMMANDS:
        items = [code_span(command) for command in value]
    elif name == "done_when":
        items = [escape(text) for text in value if text.strip()]
    elif name == "files":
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
