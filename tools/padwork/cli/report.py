"""`pad report`."""

from pathlib import Path

import click

from padwork.cli.command import command
from padwork.cli.store import open_store
from padwork.workspace.reply import Reply


@command()
@click.option("--open", "and_open", is_flag=True, help="Open it in your browser.")
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Default: .padwork/state/report.html."
)
def report(and_open: bool, output: Path | None) -> Reply:
    """Write one HTML page of the work, and of what needs you."""
    from padwork.report.page import write_report

    return write_report(open_store(), output, and_open)
