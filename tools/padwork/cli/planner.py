"""The Planner's commands."""

from typing import Any

import click

from padwork.cli.command import TAKES_TEXT, command
from padwork.cli.options import TEXT_SOURCE, read_source, task_options
from padwork.cli.store import open_store
from padwork.protocol import planner
from padwork.scratchpad.task import Task, given_fields, read_ids
from padwork.workspace.reply import Reply

reason = click.option("--reason", required=True, help="Why; it is kept in the scratchpad.")


@command()
@click.argument("title", default="", metavar="[TITLE]")
@click.option("--from", "source", type=TEXT_SOURCE, help="Add the tasks in a markdown file, or with - in stdin.")
@task_options
def add(title: str, source: str | None, **flags: Any) -> Reply:
    """Add a task, or several, and print the ids.

    With --from, write each task as in the scratchpad: `### Title`, then its fields as list items. An id in a heading
    is a label for `Needs`. The sections `## Standing Checks` and `## Assumptions` may follow.
    """
    fields = given_fields(flags)
    if not source:
        return planner.add(open_store(), Task("", title, **fields))
    if title or fields:
        raise click.UsageError("With --from, the title and the fields go in the markdown.")
    from padwork.protocol.add_many import add_many

    return add_many(open_store(), read_source(source))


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
@task_options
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
    """Give a task up, and name the files that it leaves behind.

    `pad drop request` closes the latest request, if it wants no work.
    """
    from padwork.protocol.drop import drop

    return drop(open_store(), task_id, reason)


@command()
@click.argument("task_ids", metavar="ID...", nargs=-1, required=True)
@click.option("--note", default="", help="What you verified; needed when the work is flagged.")
@click.option("--commit/--no-commit", default=None, help="Commit each task's own changes, with the plan.")
def accept(task_ids: tuple[str, ...], note: str, commit: bool | None) -> Reply:
    """Mark submitted tasks done, once every check passes on this tree."""
    from padwork.protocol.acceptance import accept_tasks

    return accept_tasks(open_store(), read_ids(" ".join(task_ids)) or task_ids, note, commit=commit)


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
@click.argument("checks", metavar="CHECK...", nargs=-1, required=True)
@click.option("--for", "successor", default="", metavar="COMMAND", help="Takes their place; it must pass now.")
@click.option("--reason", default="", help="Why; it is kept in the scratchpad. Needed without --for.")
def retire(checks: tuple[str, ...], successor: str, reason: str) -> Reply:
    """End guards, or move them to another command."""
    if not (successor or reason):
        raise click.UsageError("Give --reason, or --for with the command that takes their place.")
    from padwork.protocol.retire import retire

    return retire(open_store(), checks, reason, successor)


@command()
def archive() -> Reply:
    """Move finished tasks to .padwork/archive.md; their checks stay."""
    return planner.archive(open_store())
