"""`pad import`."""

from pathlib import Path

import click

from padwork.cli.command import command, tell
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply


@command("import")
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--dry-run", is_flag=True, help="Print the new scratchpad, and write nothing.")
def import_(file: Path | None, dry_run: bool) -> Reply:
    """Convert a scratchpad that was kept by prompt alone.

    The original is kept under .padwork/imported/.
    """
    from padwork.importer.saving import import_scratchpad

    return import_scratchpad(Project.find(), file, dry_run, tell)
