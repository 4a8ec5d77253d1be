"""The commands that put a task's code in the user's hands."""

import click

from padwork.cli.command import command
from padwork.cli.store import open_store
from padwork.workspace.reply import Reply


@command()
@click.argument("task_id", metavar="ID")
def undo(task_id: str) -> Reply:
    """Take a task's changes out of the working files, and reopen it."""
    from padwork.protocol.undo import undo

    return undo(open_store(), task_id)


@command()
def summary() -> Reply:
    """Print the goal as a pull request's description, in markdown."""
    from padwork.protocol.summary import summary

    return summary(open_store())
