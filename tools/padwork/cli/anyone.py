"""The commands that any role may use."""

import click

from padwork.cli.command import TAKES_TEXT, command, wants_json
from padwork.cli.store import open_store
from padwork.protocol import queries
from padwork.workspace.reply import Reply


@command()
@click.argument("role", type=click.Choice(["planner", "executor", "judge"], case_sensitive=False))
@click.argument("task_id", metavar="[ID]", default="")
def brief(role: str, task_id: str) -> Reply:
    """Print what a role needs to know now."""
    return queries.brief(open_store(), role, task_id)


@command()
@click.option("--all", "everything", is_flag=True, help="List every task and problem.")
@click.option("--watch", "live", is_flag=True, help="Keep showing it as it changes, until Ctrl-C.")
def status(everything: bool, live: bool) -> Reply:
    """Show the board, any problems, and whose turn it is."""
    if live:
        from padwork.report.watch import watch

        watch(open_store().project, everything, wants_json())
        raise click.exceptions.Exit
    return queries.status(open_store(), everything)


@command()
@click.argument("name", metavar="ID")
@click.option("--diff", "with_diff", is_flag=True, help="Print the task's own changes, also after it was accepted.")
def show(name: str, with_diff: bool) -> Reply:
    """Print a task whole, with all that was said about it.

    In place of an id: requests, assumptions, goal, challenges, criteria, guards, feedback, lessons or tools.
    """
    from padwork.protocol.show import show

    return show(open_store(), name, with_diff)


@command(context_settings=TAKES_TEXT)
@click.argument("text")
def lesson(text: str) -> Reply:
    """Keep something learned, for later tasks."""
    return queries.lesson(open_store(), text)


@command()
@click.option("--base", default="", metavar="REF", help="Be the gate for the work since this branch or commit.")
@click.option(
    "--task", "task_id", default="", metavar="ID", help="With --base: also this task's checks, proof and flags."
)
def check(base: str, task_id: str) -> Reply:
    """Run the guards, with each test run once.

    With --base it also fails on a guard of REF's that is gone with no `retire`, and on a tick without its stamp.
    """
    if task_id and not base:
        raise click.UsageError("--task goes with --base.")
    if base:
        from padwork.protocol.gate import gate

        return gate(open_store(), base, task_id)
    from padwork.protocol.verify import check

    return check(open_store())


@command()
def verify() -> Reply:
    """Say whether the goal is complete, after running every check afresh."""
    from padwork.protocol.verify import verify

    return verify(open_store())


@command()
@click.argument("words", nargs=-1)
@click.option("--limit", default=20, type=click.IntRange(1, 10**9), show_default=True, help="How many of the latest.")
@click.option("--full", "in_full", is_flag=True, help="Print each event whole.")
def log(words: tuple[str, ...], limit: int, in_full: bool) -> Reply:
    """Search the journal, by words or a task's id."""
    return queries.log(open_store(), words, limit, in_full)


@command()
@click.argument("version", type=click.IntRange(0, 10**9), default=0, metavar="[VERSION]")
@click.option("--list", "listing", is_flag=True, help="List the latest versions.")
def restore(version: int, listing: bool) -> Reply:
    """Bring back what an edit outside pad lost."""
    return queries.versions(open_store()) if listing else queries.restore(open_store(), version)
