"""Pages as markdown: plain HTTP first, and the browser for those that need it."""

import asyncio
import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, NamedTuple

from padwork.web.address import web_address
from padwork.web.download import download, new_client
from padwork.web.markdown import to_markdown
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.reply import Reply
from padwork.workspace.secrets import redact

if TYPE_CHECKING:
    from playwright.async_api import Browser

_ACTIVE = re.compile(r"<script(?![^>]*ld\+json)|http-equiv=.?refresh", re.IGNORECASE)
_EMPTY_APP = re.compile(r"""<div id=["']?(root|app|__next|__nuxt)["']?>\s*</div>""")
_SHELL_CHARACTERS = 200  # a page with scripts and less text than this is probably still to be filled in


class Page(NamedTuple):
    url: str
    text: str
    rendered: bool = False


class Excerpt(NamedTuple):
    url: str
    text: str
    rendered: bool
    length: int
    """Of the whole page."""
    next_start: int | None
    """Where the rest begins, if there is any."""


def fetch_pages(
    urls: Sequence[str], at_once: int = 5, render: bool = False, timeout: float = 20
) -> list[Page | PadError]:
    """Return, for each URL in order, its page or what went wrong with it.

    Each page has `timeout` seconds from its turn, for its redirects, its download and the browser together.
    """

    async def fetch_all() -> list[Page | PadError]:
        async with AsyncExitStack() as resources:
            fetcher = _Fetcher(resources, at_once, render, timeout)
            return await asyncio.gather(*map(fetcher.fetch, urls))

    return asyncio.run(fetch_all())


class _Fetcher:
    """What the pages of one command share: a client, turns, and a browser that starts when one needs it."""

    def __init__(self, resources: AsyncExitStack, at_once: int, always_render: bool, timeout: float) -> None:
        self._resources = resources
        self._always_render = always_render
        self._timeout = timeout
        self._turns = asyncio.Semaphore(at_once)
        self._launch: asyncio.Task[Browser] | None = None
        self._client = new_client()
        resources.push_async_callback(self._client.aclose)

    async def fetch(self, address: str) -> Page | PadError:
        try:
            async with self._turns:
                page = await self._read(web_address(address))
        except PadError as error:
            return error
        if not page.text.strip():
            cause = f"{page.url} has no readable text."
            return PadError(cause, "look at it with `pad screenshot`.", ErrorKind.NOT_FOUND)
        return page

    async def _read(self, url: str) -> Page:
        deadline = asyncio.get_running_loop().time() + self._timeout
        if self._always_render:
            return await self._render(url, deadline)
        try:
            async with asyncio.timeout_at(deadline):
                found = await download(self._client, url)
        except TimeoutError:
            cause = f"{url} did not arrive within {self._timeout:g} s."
            raise PadError(cause, "raise --timeout.", ErrorKind.TIMEOUT) from None
        if not found.is_html:
            return Page(url, found.text)
        text = await asyncio.to_thread(to_markdown, found.url, found.text)
        if not _needs_its_scripts(found.text, text):
            return Page(url, text)
        try:
            return await self._render(url, deadline)
        except PadError as error:
            if not text:
                raise
            return Page(url, f"{text}\n\n[This may be incomplete. {error.cause} Next: {error.fix}]")

    async def _render(self, url: str, deadline: float) -> Page:
        from padwork.web.browser import launched, render

        if self._launch is None:
            self._launch = asyncio.create_task(self._resources.enter_async_context(launched(self._timeout)))
        try:
            browser = await self._launch
        except PadError as error:
            raise PadError(f"{url} needs a browser. {error.cause}", error.fix, error.kind) from None
        final_url, html = await render(browser, url, deadline - asyncio.get_running_loop().time())
        return Page(url, await asyncio.to_thread(to_markdown, final_url, html), rendered=True)


def _needs_its_scripts(html: str, markdown: str) -> bool:
    looks_empty = len(markdown) < _SHELL_CHARACTERS or _EMPTY_APP.search(html)
    return bool(looks_empty and _ACTIVE.search(html))


def fetch_reply(pages: Sequence[Page | PadError], start: int, limit: int, tell: Callable[[str], None]) -> Reply:
    """Show the pages that arrived, each cut to `limit` characters from `start`. The others fail the command."""
    errors = [page for page in pages if isinstance(page, PadError)]
    excerpts = [_excerpt(page, start, limit) for page in pages if isinstance(page, Page)]
    if not excerpts:
        *earlier, last = errors
        raise PadError("\n".join([*map(str, earlier), last.cause]), last.fix, last.kind)
    for error in errors:
        tell(str(error))
    data = {
        "pages": [excerpt._asdict() for excerpt in excerpts],
        "errors": [{"error": redact(error.cause), "next": error.fix, "kind": error.kind} for error in errors],
    }
    return Reply("\n\n".join(_show(excerpt, start) for excerpt in excerpts), data, ok=not errors)


def _excerpt(page: Page, start: int, limit: int) -> Excerpt:
    text = redact(page.text)
    end = start + limit
    if not limit or end >= len(text):
        return Excerpt(redact(page.url), text[start:], page.rendered, len(text), None)
    last_break = text.rfind("\n", start + limit // 2, end)
    if last_break >= 0:
        end = last_break + 1
    return Excerpt(redact(page.url), text[start:end], page.rendered, len(text), end)


def _show(excerpt: Excerpt, start: int) -> str:
    shown = f"=== Content from {excerpt.url} ===\n{excerpt.text.rstrip()}"
    if start >= excerpt.length:
        return f"{shown}[The page ends at character {excerpt.length:,}.]"
    if excerpt.next_start is None:
        return shown
    command = ["pad", "fetch", excerpt.url, "--start", str(excerpt.next_start)]
    if excerpt.rendered:
        command.append("--render")
    place = f"character {excerpt.next_start:,} of {excerpt.length:,}"
    return f"{shown}\n\n[Cut at {place}. For the rest: {shlex.join(command)}]"
