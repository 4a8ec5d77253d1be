"""`pad fleet`: a GitHub Project board that Cursor Cloud agents turn into pull requests."""

import json
import re

import click

from padwork.cli.command import command, wants_json
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply


def _seconds(ctx: click.Context, param: click.Parameter, value: str | None) -> int:
    if value is None:
        return 0
    found = re.fullmatch(r"(\d{1,4})([smh])", value)
    seconds = int(found[1]) * {"s": 1, "m": 60, "h": 3600}[found[2]] if found else 0
    if seconds < 60:
        raise click.BadParameter("give a minute or more, such as 90s, 3m or 1h.")
    return seconds


@command()
@click.option("--repository", default="", metavar="OWNER/NAME", help="Saved to the settings.")
@click.option("--project", default="", metavar="URL", help="The board's address, or OWNER/NUMBER. Also saved.")
def init(repository: str, project: str) -> Reply:
    """Create or check the board's columns, and explain the keys."""
    from padwork.fleet import commands

    return commands.init(Project.find(), repository, project)


@command()
@click.option("--dry-run", is_flag=True, help="Show the actions and take none.")
@click.option("--every", metavar="3m", callback=_seconds, help="Keep ticking, with this pause.")
def tick(dry_run: bool, every: int) -> Reply:
    """Start Ready tickets and look after those in progress."""
    from padwork.fleet import commands

    def show(reply: Reply) -> None:
        click.echo(json.dumps(reply.data) if wants_json() else reply.text)

    if every:
        commands.tick_every(Project.find(), every, dry_run, show)
    return commands.tick_once(Project.find(), dry_run)


@command()
def status() -> Reply:
    """Show the board, and what each ticket waits for."""
    from padwork.fleet import status

    return status.status(Project.find())


@command()
@click.argument("title")
@click.option("--body", default="", help="What is wanted, and how to tell that it is done.")
@click.option("--ready", is_flag=True, help="Put it in Ready, not Backlog.")
@click.option("--force", is_flag=True, help="File it even if an issue has the same title.")
def add(title: str, body: str, ready: bool, force: bool) -> Reply:
    """File a ticket, unless it is a duplicate."""
    from padwork.fleet import commands

    return commands.add(Project.find(), title, body, ready, force)


@command()
@click.argument("number", type=click.IntRange(1, 2**31 - 1))
def reset(number: int) -> Reply:
    """Set a ticket's count of nudges back to 0."""
    from padwork.fleet import commands

    return commands.reset(Project.find(), number)


@command()
@click.argument("words", nargs=-1)
def log(words: tuple[str, ...]) -> Reply:
    """Search the tickets, or given a number, tell that ticket's story."""
    from padwork.fleet import log

    return log.log(Project.find(), words)


@command()
@click.argument("ids", nargs=-1)
@click.option("--ready", is_flag=True, help="Put the tickets in Ready, not Backlog.")
def push(ids: tuple[str, ...], ready: bool) -> Reply:
    """Turn tasks into tickets, and send the tickets what the Planner has said since."""
    from padwork.cli.store import open_store
    from padwork.fleet import push

    return push.push(open_store(), ids, ready)


@command()
def pull() -> Reply:
    """Bring the tickets' states back to the scratchpad."""
    from padwork.cli.store import open_store
    from padwork.fleet import pull

    return pull.pull(open_store())


@click.group(commands=[init, tick, status, add, reset, log, push, pull])
def fleet() -> None:
    """Have Cursor Cloud agents work through a GitHub Project board."""
