"""`pad search`, `pad fetch` and `pad screenshot`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from padwork.cli.command import command, tell
from padwork.workspace.reply import Reply

if TYPE_CHECKING:
    from padwork.web.page_check import Step

_PIXELS = click.IntRange(1, 16384)
_SECONDS = click.FloatRange(0, 86_400, min_open=True)
_OPTION_ORDER = "padwork.option_order"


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
@click.option("--timeout", type=_SECONDS, default=20, help="Seconds for each page, from start to end (20).")
def fetch(
    urls: tuple[str, ...], max_concurrent: int, render: bool, max_chars: int, start: int, timeout: float
) -> Reply:
    """Read web pages as markdown."""
    from padwork.web.fetch import fetch_pages, fetch_reply

    pages = fetch_pages(urls, max_concurrent, render, timeout)
    return fetch_reply(pages, start, max_chars, tell)


class _KeepsOptionOrder(click.Command):
    """Leaves the options' names, in the order typed, in the context. Click keeps the order only within one option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, typed = self.make_parser(ctx).parse_args(list(args))
        ctx.meta[_OPTION_ORDER] = [option.name for option in typed]
        return super().parse_args(ctx, args)


def _steps_in_order(clicks: tuple[str, ...], fills: tuple[tuple[str, str], ...]) -> "list[Step]":
    from padwork.web.page_check import Step

    waiting = {"clicks": [Step(selector) for selector in clicks], "fills": [Step(*fill) for fill in fills]}
    return [waiting[name].pop(0) for name in click.get_current_context().meta[_OPTION_ORDER] if name in waiting]


@command(cls=_KeepsOptionOrder)
@click.argument("url")
@click.option("--serve", metavar="COMMAND", help="Start this server first, wait for the URL, and end it afterwards.")
@click.option("--click", "clicks", metavar="SELECTOR", multiple=True, help="Click it: CSS, or text=WORDS. Repeatable.")
@click.option("--fill", "fills", metavar="SELECTOR TEXT", nargs=2, multiple=True, help="Fill a field. Repeatable.")
@click.option("--expect", metavar="TEXT", multiple=True, help="Fail unless the page then shows this. Repeatable.")
@click.option("--strict", is_flag=True, help="Fail on an exception, a console error or a failed same-origin request.")
@click.option("--wait", type=_SECONDS, default=5, help="Seconds for an element or an expected text to appear (5).")
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Default: a temporary file.")
@click.option("--width", "-w", type=_PIXELS, default=1280, help="Of the window (1280).")
@click.option("--height", "-H", type=_PIXELS, default=720, help="Of the window (720).")
@click.option("--full-page/--viewport", default=True, help="The whole page (default), or what fits the window.")
@click.option("--selector", default="", help="Only the first element that matches this CSS selector.")
@click.option("--ask", metavar="QUESTION", help="Show the picture to a model and print its answer.")
@click.option("--provider", default="", help="For --ask, as in `pad llm`.")
@click.option("--model", default="", help="For --ask, as in `pad llm`.")
@click.option("--timeout", type=_SECONDS, default=60, help="Seconds for the server and the page together (60).")
def screenshot(
    url: str,
    serve: str | None,
    clicks: tuple[str, ...],
    fills: tuple[tuple[str, str], ...],
    expect: tuple[str, ...],
    strict: bool,
    wait: float,
    output: Path | None,
    width: int,
    height: int,
    full_page: bool,
    selector: str,
    ask: str | None,
    provider: str,
    model: str,
    timeout: float,
) -> Reply:
    """Take a picture of a page, report its errors, and check what it says."""
    from padwork.web.page_check import PageCheck
    from padwork.web.screenshot import Framing, take_screenshot

    check = PageCheck(_steps_in_order(clicks, fills), expect, strict, wait)
    shot = take_screenshot(url, output, Framing(width, height, full_page, selector), check, serve, timeout)
    if not ask:
        return shot.reply()

    from padwork.llm import Message, ask_model
    from padwork.workspace.project import Project

    tell(f"Showing {shot.path} to the model.")
    answer = ask_model(Project.find(), [Message("user", ask, [shot.path])], provider=provider, model=model)
    return shot.reply(answer.text)
