"""`pad llm` and `pad cost`."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from padwork.cli.command import command, tell, wants_json
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply


@command()
@click.argument("words", metavar="[PROMPT]", nargs=-1)
@click.option("--prompt", help="The prompt. With this flag, stdin is read only for `--file -`.")
@click.option(
    "--provider",
    default="",
    help="openai, anthropic, azure, deepseek, gemini, siliconflow or local. Default: one that has a key.",
)
@click.option("--model", default="", help="Any model that the provider serves.")
@click.option("--system", default="", help="The system prompt.")
@click.option("--effort", default="", help="Reasoning effort, such as low, medium or high.")
@click.option("--file", "files", multiple=True, metavar="PATH", help="A project file to include. Repeatable.")
@click.option(
    "--image", "images", multiple=True, type=click.Path(path_type=Path), help="A picture to show. Repeatable."
)
@click.option("--stream/--no-stream", default=None, help="Print the reply as it arrives. Default: on a terminal.")
@click.option("--max-tokens", type=click.IntRange(1), help="A limit on the reply, reasoning included.")
@click.option(
    "--timeout", type=click.FloatRange(0, min_open=True), default=600, help="Seconds of silence to allow (600)."
)
@click.option("--role", default="", envvar="PADWORK_ROLE", help="The role that `pad cost` counts this call under.")
@click.option("--task", default="", envvar="PADWORK_TASK", help="The task that `pad cost` counts this call under.")
def llm(
    words: tuple[str, ...],
    prompt: str | None,
    files: tuple[str, ...],
    images: tuple[Path, ...],
    stream: bool | None,
    **options: Any,
) -> Reply:
    """Ask a model. The prompt is an argument, --prompt, or stdin."""
    from padwork.llm import ask_model
    from padwork.llm.prompt import compose

    project = Project.find()
    if stream is None:
        stream = sys.stdout.isatty()
    message = compose(project.root, prompt, words, files, images, tell)
    if wants_json():
        answer = ask_model(project, [message], **options)
        return Reply(answer.text, answer._asdict() | {"usage": answer.usage._asdict(), "usd": answer.usd})
    if not stream:
        return Reply(ask_model(project, [message], **options).text, None)
    ask_model(project, [message], on_text=lambda piece: click.echo(piece, nl=False), **options)
    click.echo()
    return Reply("", None)


@command()
@click.option(
    "--by", multiple=True, type=click.Choice(["role", "task", "model", "day"]), help="Only this grouping. Repeatable."
)
@click.option("--day", "--session", type=click.DateTime(["%Y-%m-%d"]), help="Only this day's calls.")
@click.option("--requests", is_flag=True, help="Also list each call.")
def cost(by: tuple[str, ...], day: datetime | None, requests: bool) -> Reply:
    """Show tokens and money by role, task, model and day."""
    from padwork.llm.bill import bill

    return bill(Project.find().journal, by, str(day.date()) if day else "", requests)
