"""The Planner's commands."""

from collections.abc import Callable
from typing import Any

import click

from padwork.cli.command import TAKES_TEXT, command
from padwork.cli.store import open_store
from padwork.protocol import planner
from padwork.scratchpad.task import Task, given_fields, read_ids
from padwork.workspace.reply import Reply

reason = click.option("--reason", required=True, help="Why; it is kept in the scratchpad.")


def task_fields(function: Callable[..., Reply]) -> Callable[..., Reply]:
    options = [
        click.option("--why", help="Why the goal needs it."),
        click.option("--done-when", multiple=True, help="What will be true. Repeatable."),
        click.option(
            "--check", "checks", multiple=True, metavar="COMMAND", help="Proves it, then guards it. Repeatable."
        ),
        click.option(
            "--check-once", "once", multiple=True, metavar="COMMAND", help="A check that never becomes a guard."
        ),
        click.option("--needs", multiple=True, metavar="IDS", help="Tasks that must be done first, as T1,T2."),
        click.option("--files", multiple=True, metavar="PATHS", help="Files that it will touch, as a.py,b.py."),
        click.option("--notes", help="Anything else that the Executor must know."),
        click.option("--role", help="tester, debugger, writer, analyst, planner, or one in .padwork/roles/."),
        click.option("--replaces", multiple=True, metavar="IDS", help="Tasks whose checks it makes wrong on purpose."),
    ]
    for option in reversed(options):
        function = option(function)
    return function


@command()
@click.argument("title")
@task_fields
def add(title: str, **flags: Any) -> Reply:
    """Add a task, and print its id."""
    return planner.add(open_store(), Task("", title, **given_fields(flags)))


@command("set", context_settings=TAKES_TEXT)
@click.argument("section", type=click.Choice(list(planner.SECTIONS), case_sensitive=False))
@click.argument("text")
@click.option("--check", "checks", multiple=True, metavar="COMMAND", help="For the criteria: what `pad verify` runs.")
def set_section(section: str, text: str, checks: tuple[str, ...]) -> Reply:
    """Replace the goal, the key challenges or the success criteria."""
    return planner.set_text(open_store(), section, text, checks)


@command()
@click.argument("check")
def guard(check: str) -> Reply:
    """Add a Standing Check, which every submission must pass."""
    return planner.guard(open_store(), check)


@command()
@click.argument("task_id", metavar="ID")
@click.option("--title", help="A new title.")
@task_fields
@reason
def amend(task_id: str, reason: str, **flags: Any) -> Reply:
    """Change a task, confirm its checks, and reopen it if blocked.

    Each flag replaces that whole field, except --notes, which adds. With no flag it confirms an edit made by hand.
    """
    return planner.amend(open_store(), task_id, reason, **given_fields(flags))


@command()
@click.argument("task_id", metavar="ID")
@reason
def drop(task_id: str, reason: str) -> Reply:
    """Give a task up."""
    return planner.drop(open_store(), task_id, reason)


@command()
@click.argument("task_ids", metavar="ID...", nargs=-1, required=True)
@click.option("--note", default="", help="What you verified; needed when the work is flagged.")
def accept(task_ids: tuple[str, ...], note: str) -> Reply:
    """Mark submitted tasks done, once every check passes on this tree."""
    return planner.accept(open_store(), read_ids(" ".join(task_ids)) or task_ids, note)


@command()
@click.argument("task_id", metavar="ID")
@reason
def reject(task_id: str, reason: str) -> Reply:
    """Send submitted work back."""
    return planner.reject(open_store(), task_id, reason)


@command(context_settings=TAKES_TEXT)
@click.argument("task_id", metavar="ID")
@click.argument("text")
def answer(task_id: str, text: str) -> Reply:
    """Answer the Executor, and reopen the task if it is blocked."""
    return planner.answer(open_store(), task_id, text)


@command()
@click.argument("check")
@reason
def retire(check: str, reason: str) -> Reply:
    """End a guard."""
    return planner.retire(open_store(), check, reason)


@command()
def archive() -> Reply:
    """Move finished tasks to .padwork/archive.md; their checks stay."""
    return planner.archive(open_store())
