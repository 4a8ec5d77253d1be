"""Pages as markdown: plain HTTP first, and the browser for those that need it."""

import re
import shlex
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import httpx2
from html_to_markdown import ConversionError, ConversionOptions, PreprocessingOptions, convert
from w3lib.encoding import html_to_unicode

from padwork import __version__
from padwork.web.address import host, web_address
from padwork.workspace.errors import PadError
from padwork.workspace.files import MAX_BYTES
from padwork.workspace.network import connection_fix
from padwork.workspace.reply import Reply
from padwork.workspace.secrets import redact

_HEADERS = {"User-Agent": f"Mozilla/5.0 (compatible; padwork/{__version__})", "Accept": "text/html, */*;q=0.8"}
_TEXT_TYPE = re.compile(r"^$|^text/|[/+](json|xml|javascript|yaml|x-yaml|toml|x-sh)$")
_ACTIVE = re.compile(r"<script(?![^>]*ld\+json)|http-equiv=.?refresh", re.IGNORECASE)
_EMPTY_APP = re.compile(r"""<div id=["']?(root|app|__next|__nuxt)["']?>\s*</div>""")
_SHELL_CHARS = 200  # a page with scripts and less text than this is probably still to be filled in


class Page(NamedTuple):
    url: str
    text: str
    rendered: bool = False
    unfinished: bool = False
    """It seems to need its scripts."""


def fetch_pages(
    urls: Sequence[str], at_once: int = 5, render: bool = False, timeout: float = 20
) -> list[Page | PadError]:
    """For each URL, in order, its page or what went wrong with it."""
    with (
        httpx2.Client(headers=_HEADERS, follow_redirects=True, timeout=timeout) as client,
        ThreadPoolExecutor(at_once) as pool,
    ):

        def first_look(typed: str) -> Page | PadError:
            try:
                url = web_address(typed)
                return Page(url, "", unfinished=True) if render else _download(client, url, timeout)
            except PadError as error:
                return error

        pages = list(pool.map(first_look, urls))
    if waiting := {index: page for index, page in enumerate(pages) if isinstance(page, Page) and page.unfinished}:
        from padwork.web import browser

        results = browser.render([page.url for page in waiting.values()], at_once, timeout)
        for (index, page), result in zip(waiting.items(), results, strict=True):
            if not isinstance(result, PadError):
                pages[index] = Page(page.url, _markdown(*result), rendered=True)
            elif page.text:
                pages[index] = page._replace(
                    text=f"{page.text}\n\n[This may be incomplete. {result.cause} Next: {result.fix}]"
                )
            else:
                pages[index] = result
    return [_with_text(page) for page in pages]


def _with_text(page: Page | PadError) -> Page | PadError:
    if isinstance(page, Page) and not page.text.strip():
        return PadError(f"{page.url} has no readable text.", "look at it with `pad screenshot`.")
    return page


def _download(client: httpx2.Client, url: str, timeout: float) -> Page:
    deadline, body = time.monotonic() + timeout, bytearray()
    try:
        with client.stream("GET", url) as response:
            kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
            _require_text(url, response.status_code, kind)
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_BYTES:
                    raise PadError(f"{url} is over the limit of 20 MB.", "download it and read the part you need.")
                if time.monotonic() > deadline:
                    raise httpx2.ReadTimeout("still arriving")
    except httpx2.ReadTimeout:
        raise PadError(f"{url} did not arrive within {timeout:g} s.", "raise --timeout.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        raise PadError(f"{url} could not be fetched: {error}", connection_fix(host(url))) from None
    html = not kind or "html" in kind
    charset = response.charset_encoding or ("" if html else "utf-8")  # only a page's own <meta> may say otherwise
    _, text = html_to_unicode(f"text/html; charset={charset}", bytes(body))
    if not html:
        return Page(url, text)
    markdown = _markdown(str(response.url), text)
    shell = len(markdown) < _SHELL_CHARS or bool(_EMPTY_APP.search(text))
    return Page(url, markdown, unfinished=shell and bool(_ACTIVE.search(text)))


def _require_text(url: str, status: int, kind: str) -> None:
    if status >= 300:
        fix = "try --render; some sites admit only browsers." if status == 403 else "check the address, or try later."
        raise PadError(f"{url} answered HTTP {status}.", fix)
    if not _TEXT_TYPE.search(kind):
        raise PadError(f"{url} is {kind}, not a page.", "download it and open it with a tool for that format.")


def _markdown(url: str, html: str) -> str:
    options = ConversionOptions(
        base_url=url,
        extract_metadata=False,
        compact_tables=True,
        inline_data_media="alt_text_only",
        hidden_content="reachable",  # the other tabs of a code sample
        # The library's own clean-up also drops headers with the page's title, and pages that are one big form.
        preprocessing=PreprocessingOptions(remove_navigation=False, remove_forms=False),
        exclude_selectors=["nav", "[role=navigation]"],
    )
    try:
        return (convert(html, options).content or "").strip()
    except ConversionError:
        return ""


def fetch_reply(pages: Sequence[Page | PadError], start: int, limit: int, tell: Callable[[str], None]) -> Reply:
    """The pages that arrived, each cut to `limit` characters from `start`. The others fail the command."""
    errors = [page for page in pages if isinstance(page, PadError)]
    parts = [_excerpt(page, start, limit) for page in pages if isinstance(page, Page)]
    if not parts:
        raise PadError("\n".join([*map(str, errors[:-1]), errors[-1].cause]), errors[-1].fix)
    for error in errors:
        tell(str(error))
    blocks = [f"=== Content from {part['url']} ===\n{part['text'].rstrip()}{_rest(part, start)}" for part in parts]
    failed = [{"error": redact(error.cause), "next": error.fix} for error in errors]
    return Reply("\n\n".join(blocks), {"pages": parts, "errors": failed}, ok=not errors)


def _excerpt(page: Page, start: int, limit: int) -> dict[str, Any]:
    text = redact(page.text)
    end = start + limit if limit else len(text)
    if end < len(text):
        end = text.rfind("\n", start + limit // 2, end) + 1 or end
    following = end if end < len(text) else None
    return {
        "url": redact(page.url),
        "text": text[start:end],
        "rendered": page.rendered,
        "length": len(text),
        "next_start": following,
    }


def _rest(part: dict[str, Any], start: int) -> str:
    if start >= part["length"]:
        return f"[The page ends at character {part['length']:,}.]"
    if part["next_start"] is None:
        return ""
    again = f"pad fetch {shlex.quote(part['url'])}{' --render' * part['rendered']} --start {part['next_start']}"
    return f"\n\n[Cut at character {part['next_start']:,} of {part['length']:,}. For the rest: {again}]"
