"""The Executor's commands."""

import click

from padwork.cli.command import TAKES_TEXT, command
from padwork.cli.store import open_store
from padwork.protocol import executor
from padwork.workspace.reply import Reply

task_id = click.argument("task_id", metavar="[ID]", default="")


@command()
@task_id
def start(task_id: str) -> Reply:
    """Claim a task, or resume the one in progress, and print its brief."""
    return executor.start(open_store(), task_id)


@command()
@task_id
@click.option("--note", default="", help="The handoff: what you did, what the next task should know, any doubt.")
def submit(task_id: str, note: str) -> Reply:
    """Run the task's checks and the guards; if all pass, hand it in."""
    return executor.submit(open_store(), task_id, note)


@command()
@task_id
def release(task_id: str) -> Reply:
    """Give the task back undone."""
    return executor.release(open_store(), task_id)


@command(context_settings=TAKES_TEXT)
@click.argument("text")
def ask(text: str) -> Reply:
    """Ask the Planner, or challenge the plan. Blocks the task."""
    return executor.ask(open_store(), text)


@command(context_settings=TAKES_TEXT)
@click.argument("text")
def suggest(text: str) -> Reply:
    """Hand up something outside the task, without fixing it."""
    return executor.suggest(open_store(), text)
