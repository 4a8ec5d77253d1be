"""`pad plan`."""

from pathlib import Path
from typing import Any

import click

from padwork.cli.command import command
from padwork.cli.store import open_store
from padwork.workspace.reply import Reply


@command()
@click.argument("words", metavar="[PROMPT]", nargs=-1)
@click.option("--prompt", default="", help="What you want from the Planner.")
@click.option("--file", "files", multiple=True, type=click.Path(path_type=Path), help="A file to show it. Repeatable.")
@click.option("--provider", default="", help="As for `pad llm`. Default: the [planner] setting, else one with a key.")
@click.option("--model", default="", help="Default: the provider's strongest.")
@click.option("--effort", default="", help="Reasoning effort, such as low, medium or high.")
@click.option("--dry-run", is_flag=True, help="Show the changes without writing or running anything.")
def plan(words: tuple[str, ...], prompt: str, files: tuple[Path, ...], **options: Any) -> Reply:
    """Have a reasoning model plan, answer and review, through its API."""
    from padwork.agents.plan_command import plan_with_model

    return plan_with_model(open_store(), " ".join([prompt, *words]), files, **options)
