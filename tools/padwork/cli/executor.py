"""The Executor's commands."""

import sys
import time

import click

from padwork.cli.command import TAKES_TEXT, command, tell
from padwork.cli.store import open_store
from padwork.protocol import start as starting
from padwork.scratchpad.task import Task
from padwork.workspace.reply import Reply

_QUIET_SECONDS = 2

task_id = click.argument("task_id", metavar="[ID]", default="")


@command()
@task_id
@click.option("--new", "title", default="", metavar="TITLE", help="Add a small fix as a task, and start it.")
@click.option("--check", "checks", multiple=True, metavar="COMMAND", help="With --new: what proves it. Repeatable.")
def start(task_id: str, title: str, checks: tuple[str, ...]) -> Reply:
    """Claim a task, or resume the one in progress, and print its brief."""
    if (title and task_id) or (checks and not title):
        raise click.UsageError("Give either a task's id, or --new with --check.")
    if title:
        return starting.start_new(open_store(), Task("", title, checks=tuple(check.strip() for check in checks)))
    return starting.start(open_store(), task_id)


@command()
@task_id
@click.option("--note", default="", help="The handoff: what you did, what the next task should know, any doubt.")
@click.option("--go-on", is_flag=True, help="If nothing is flagged, start the next task and print its brief.")
def submit(task_id: str, note: str, go_on: bool) -> Reply:
    """Run the checks and the guards, prove the work, and hand it in."""
    from padwork.protocol.submit import submit

    began = time.monotonic()

    def show_progress(line: str) -> None:
        if sys.stderr.isatty() and time.monotonic() - began > _QUIET_SECONDS:
            tell(line)

    return submit(open_store(), task_id, note, go_on=go_on, progress=show_progress)


@command()
@task_id
def release(task_id: str) -> Reply:
    """Give the task back undone."""
    return starting.release(open_store(), task_id)


@command(context_settings=TAKES_TEXT)
@click.argument("text")
def ask(text: str) -> Reply:
    """Ask the Planner, or challenge the plan. Blocks the task."""
    return starting.ask(open_store(), text)


@command(context_settings=TAKES_TEXT)
@click.argument("text")
def suggest(text: str) -> Reply:
    """Hand up something outside the task, without fixing it."""
    return starting.suggest(open_store(), text)
