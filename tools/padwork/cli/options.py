"""Options that several commands take."""

import sys
from collections.abc import Callable

import click

from padwork.scratchpad.fields import FieldType
from padwork.scratchpad.task import EDITABLE_FIELDS
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.reply import Reply

TEXT_SOURCE = click.Path(exists=True, dir_okay=False, allow_dash=True)
_METAVARS = {FieldType.COMMANDS: "COMMAND", FieldType.IDS: "IDS", FieldType.PATHS: "PATHS"}


def task_options(function: Callable[..., Reply]) -> Callable[..., Reply]:
    """Give the command an option for each field of a task."""
    for name, field in reversed(EDITABLE_FIELDS.items()):
        is_repeated = field.type in (FieldType.TEXTS, FieldType.COMMANDS)
        help_text = f"{field.help} Repeatable." if is_repeated else field.help
        option = click.option(
            field.flag, name, multiple=field.is_list, metavar=_METAVARS.get(field.type), help=help_text
        )
        function = option(function)
    return function


def read_source(source: str) -> str:
    """Return the text of a file, or of stdin for "-"."""
    from padwork.protocol.requests import MOST_BYTES, text_of_request

    if source == "-" and (sys.stdin is None or sys.stdin.isatty()):
        fix = "pipe it in, or write it to a file and name that."
        raise PadError("`-` stands for text on stdin, and there is none.", fix, ErrorKind.BAD_INPUT)
    with click.open_file(source, "rb") as file:
        return text_of_request(file.read(MOST_BYTES + 1), "The text on stdin" if source == "-" else source)
