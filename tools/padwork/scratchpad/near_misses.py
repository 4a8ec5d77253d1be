"""Lines that were typed as a task or a check, but would not be read as one. They are reported, never guessed at."""

import re
from collections.abc import Iterator

from padwork.scratchpad.outline import TASK_ID, Block, Fault, Quoted
from padwork.scratchpad.task import CHECKS, Field
from padwork.scratchpad.text import BULLET, LABELLED_CHECK
from padwork.scratchpad.values import only_sets_up_a_shell, read_commands

UNCLEAR_CHECK = "cannot tell this check's command; write it alone, on one line, in backticks"
_NO_CHECK = "this is not read as a check; write it as ``- Check: `COMMAND` ``"
_NO_TASK = "this is not read as a task; write it as `### T1 Title`, with plain spaces"
_OWN_SHELL = "each check has a shell of its own, so this does nothing for the next; join the two with && in one command"
_NO_STANDING_CHECK = "this is not read as a Standing Check; write each command as a list item, in backticks"
_FENCED_STANDING_CHECK = "a code fence holds no Standing Check; write each command as a list item, in backticks"

_START = rf"\s*+(?:{BULLET}\s*+)?(?:\[.\]\s++)?[*_]*+"
_LIKE_A_CHECK = (
    rf"(?i){_START}(?:checks?\b(?:[^`:：]{{0,20}}[:：]|[-–—=*_\s]*+`)|(?:tests?|verify)[*_]*+[:：][*_\s]*+`)"
)
_BROKEN_HEADING = rf"\s*+(?:#{{1,6}}+[^\S \t]*+{TASK_ID}|#{{3,6}}+[^ \t\r\n])"
_LIKE_A_TITLE = rf"{_START}{TASK_ID}"
_SENTENCE = r"[^`]*[\w)][.:!?。：][*_]*"


def check_faults(block: Block, fields: list[Field]) -> Iterator[Fault]:
    """Yield what is amiss with the checks among the criteria. `fields` count from the block's first line."""
    yield from _field_faults(block, fields)
    for row in _rows_outside(block, fields):
        if LABELLED_CHECK.match(block.lines[row]):
            yield Fault(block.number + row, _NO_CHECK, fatal=True)


def _field_faults(block: Block, fields: list[Field]) -> Iterator[Fault]:
    checks = [field for field in fields if field.name in CHECKS]
    for field in checks:
        line = block.number + field.start
        commands = read_commands(field.markdown)
        if commands is None or (not field.markdown and _text_follows(block, field, fields)):
            yield Fault(line, UNCLEAR_CHECK, fatal=True)
        elif commands and field is not checks[-1] and only_sets_up_a_shell(commands[-1]):
            yield Fault(line, _OWN_SHELL)


def task_faults(block: Block, fields: list[Field]) -> Iterator[Fault]:
    """Yield the near misses in what stands below a task's heading.

    Padwork writes notes last and after a blank line, so only what stands among the fields is held to be one.
    """
    yield from _field_faults(block, fields)
    for row in _rows_outside(block, fields):
        line = block.lines[row]
        if LABELLED_CHECK.match(line):
            yield Fault(block.number + row, _NO_CHECK, fatal=True)
        elif re.match(_BROKEN_HEADING, line) or (
            re.match(_LIKE_A_TITLE, line) and _a_field_follows(block, row, fields)
        ):
            yield Fault(block.number + row, _NO_TASK, fatal=True)
        elif re.match(_LIKE_A_CHECK, line) and _is_among_fields(row, fields):
            yield Fault(block.number + row, _NO_CHECK, fatal="`" in line)


def standing_faults(block: Block) -> Iterator[Fault]:
    """Yield a fault for a block of the Standing Checks that holds no check, unless it only explains the list."""
    text = "".join(block.lines).strip()
    if text.startswith(("```", "~~~")):
        yield Fault(block.number, _FENCED_STANDING_CHECK)
    elif any(map(str.isalnum, text)) and type(block.lines[0]) is not Quoted and not _is_explanation(text):
        yield Fault(block.number, _NO_STANDING_CHECK)


def _is_explanation(text: str) -> bool:
    return text.startswith("#") or (bool(re.fullmatch(_SENTENCE, text)) and not text[0].islower())


def _rows_outside(block: Block, fields: list[Field]) -> list[int]:
    """Return the rows of text that are in no field and no code fence."""
    rows: list[int] = []
    position = 0
    for field in fields:
        if position < field.start:
            rows += range(position, field.start)
        position = field.end
    rows += range(position, len(block.lines))
    return [row for row in rows if type(block.lines[row]) is str and block.lines[row].strip()]


def _is_among_fields(row: int, fields: list[Field]) -> bool:
    """Whether the row stands directly below the heading, or directly above or below a field."""
    return row == 0 or any(row in (field.start - 1, field.end) for field in fields)


def _a_field_follows(block: Block, row: int, fields: list[Field]) -> bool:
    return _next_text_row(block, row) in [field.start for field in fields]


def _next_text_row(block: Block, row: int) -> int | None:
    return next((later for later in range(row + 1, len(block.lines)) if block.lines[later].strip()), None)


def _text_follows(block: Block, field: Field, fields: list[Field]) -> bool:
    """Whether the very next line holds text that is no field: under an empty "Check:", that may be its command."""
    is_next = _next_text_row(block, field.end - 1) == field.end
    return is_next and all(other.start != field.end for other in fields)
