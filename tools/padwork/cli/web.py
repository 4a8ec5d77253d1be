"""`pad search`, `pad fetch` and `pad screenshot`."""

from pathlib import Path
from typing import Any

import click

from padwork.cli.command import command, tell
from padwork.workspace.reply import Reply

_PIXELS = click.IntRange(1, 16384)
_timeout = click.option(
    "--timeout", type=click.FloatRange(0, min_open=True), default=20, help="Seconds to wait for a page (20)."
)


@command()
@click.argument("query", nargs=-1, required=True)
@click.option("--max-results", type=click.IntRange(1), default=10, help="How many results (10).")
@click.option("--max-retries", type=click.IntRange(0), default=3, help="How many tries in all (3).")
@click.option("--backend", default="auto", help="Engines to ask, such as duckduckgo,wikipedia. Default: several.")
def search(query: tuple[str, ...], max_results: int, max_retries: int, backend: str) -> Reply:
    """Search the web."""
    from padwork.web.search import search_web

    return search_web(" ".join(query), max_results, max_retries, backend, tell)


@command()
@click.argument("urls", metavar="URL...", nargs=-1, required=True)
@click.option("--max-concurrent", type=click.IntRange(1), default=5, help="How many pages at once (5).")
@click.option("--render", is_flag=True, help="Use the browser, even for a page that seems not to need it.")
@click.option("--max-chars", type=click.IntRange(0), default=20_000, help="Characters of each page (20000); 0 for all.")
@click.option("--start", type=click.IntRange(0), default=0, help="The character to begin at.")
@click.option("--debug", is_flag=True, hidden=True, expose_value=False)  # devin.cursorrules has it
@_timeout
def fetch(
    urls: tuple[str, ...], max_concurrent: int, render: bool, max_chars: int, start: int, timeout: float
) -> Reply:
    """Read web pages as markdown."""
    from padwork.web.fetch import fetch_pages, fetch_reply

    return fetch_reply(fetch_pages(urls, max_concurrent, render, timeout), start, max_chars, tell)


@command()
@click.argument("url")
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Default: a temporary file.")
@click.option("--width", "-w", type=_PIXELS, default=1280, help="Of the window (1280).")
@click.option("--height", "-H", type=_PIXELS, default=720, help="Of the window (720).")
@click.option("--full-page/--viewport", default=True, help="The whole page (default), or what fits the window.")
@click.option("--selector", default="", help="Only the first element that matches this CSS selector.")
@click.option("--ask", metavar="QUESTION", help="Show the picture to a model and print its answer.")
@click.option("--provider", default="", help="For --ask, as in `pad llm`.")
@click.option("--model", default="", help="For --ask, as in `pad llm`.")
@_timeout
def screenshot(url: str, output: Path | None, ask: str | None, provider: str, model: str, **view: Any) -> Reply:
    """Take a picture of a page, and report its errors."""
    from padwork.llm import Message, ask_model
    from padwork.web.screenshot import View, take_screenshot
    from padwork.workspace.project import Project

    shot = take_screenshot(url, output, View(**view))
    if not ask:
        return shot.reply()
    tell(f"Showing {shot.path} to the model.")
    return shot.reply(
        ask_model(Project.find(), [Message("user", ask, [shot.path])], provider=provider, model=model).text
    )
