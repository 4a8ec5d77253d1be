"""The commands that merge the plan."""

from pathlib import Path

import click

from padwork.cli.command import command
from padwork.workspace.reply import Reply

_VERSION = click.Path(exists=True, dir_okay=False, path_type=Path)


@command()
def resolve() -> Reply:
    """Merge the plan by meaning, after git has left a conflict in it."""
    from padwork.protocol.merge import resolve
    from padwork.workspace.project import Project

    return resolve(Project.find())


@command("merge-driver", hidden=True)
@click.argument("base", type=_VERSION)
@click.argument("ours", type=_VERSION)
@click.argument("theirs", type=_VERSION)
@click.argument("path")
def merge_driver(base: Path, ours: Path, theirs: Path, path: str) -> Reply:
    """Merge three versions of the scratchpad or the archive into OURS. Git calls this."""
    from padwork.protocol.merge import merge_for_git

    return merge_for_git(base, ours, theirs, path)
