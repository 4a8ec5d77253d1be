"""What all commands share: `--json`, errors without a traceback, and the exit code."""

import functools
import json
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import click

from padwork.workspace.errors import PadError
from padwork.workspace.files import explain_os_error
from padwork.workspace.reply import Reply
from padwork.workspace.secrets import redact

# For a command whose argument is free text, which may begin with a dash.
TAKES_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


def command(name: str | None = None, **settings: Any) -> Callable[[Callable[..., Reply]], click.Command]:
    """Make a click command of a function that returns a `Reply` or raises `PadError`."""

    def decorate(function: Callable[..., Reply]) -> click.Command:
        @functools.wraps(function)
        def call(as_json: bool, **values: Any) -> None:
            try:
                reply = function(**values)
            except PadError as error:
                _fail(error, as_json)
            except BrokenPipeError:
                raise  # click ends quietly
            except OSError as error:
                _fail(explain_os_error(error), as_json)
            if as_json or reply.text:
                click.echo(redact(json.dumps(reply.data, ensure_ascii=False) if as_json else reply.text))
            if not reply.ok:
                sys.exit(1)

        made: click.Command = click.command(name, **settings)(call)
        made.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print JSON."))
        return made

    return decorate


def wants_json() -> bool:
    """For a command that streams, and so must know before it returns."""
    return bool(click.get_current_context().params["as_json"])


def tell(chatter: str) -> None:
    click.echo(redact(chatter), err=True)


def _fail(error: PadError, as_json: bool) -> NoReturn:
    tell(
        json.dumps({"error": error.cause, "next": error.fix, "kind": error.kind}, ensure_ascii=False)
        if as_json
        else str(error)
    )
    sys.exit(1)
