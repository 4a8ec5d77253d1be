"""One page over plain HTTP, within a size limit."""

import re
from typing import NamedTuple

import httpx2
from w3lib.encoding import html_to_unicode

from padwork import __version__
from padwork.web.address import origin
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.files import MAX_BYTES
from padwork.workspace.network import connection_fix

_HEADERS = {"User-Agent": f"Mozilla/5.0 (compatible; padwork/{__version__})", "Accept": "text/html, */*;q=0.8"}
_TEXT_TYPE = re.compile(r"^$|^text/|[/+](json|xml|javascript|yaml|x-yaml|toml|x-sh)$")


class Download(NamedTuple):
    url: str
    """After any redirects."""
    text: str
    is_html: bool


def new_client() -> httpx2.AsyncClient:
    """Return a client with no time limit of its own, since that would apply to each read and not to the whole."""
    return httpx2.AsyncClient(headers=_HEADERS, timeout=None)


async def download(client: httpx2.AsyncClient, url: str) -> Download:
    """Return the text at `url`. The caller sets the time limit."""
    try:
        response = await _follow_redirects(client, url)
        try:
            media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
            _require_text(url, response.status_code, media_type)
            body = await _read_body(url, response)
        finally:
            await response.aclose()
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        cause = f"{url} could not be fetched: {error}"
        raise PadError(cause, connection_fix(origin(url).host), ErrorKind.SERVICE) from None
    is_html = not media_type or "html" in media_type
    default_charset = "" if is_html else "utf-8"  # only a page has a <meta> that may say otherwise
    _, text = html_to_unicode(f"text/html; charset={response.charset_encoding or default_charset}", body)
    return Download(str(response.url), text, is_html)


async def _follow_redirects(client: httpx2.AsyncClient, url: str) -> httpx2.Response:
    """Return the last response, unread. The client's own way would read each redirect's body, of any size."""
    request = client.build_request("GET", url)
    for _ in range(client.max_redirects + 1):
        response = await client.send(request, stream=True)
        if response.next_request is None:
            return response
        await response.aclose()
        request = response.next_request
    raise httpx2.TooManyRedirects("it redirects too many times.", request=request)


def _require_text(url: str, status: int, media_type: str) -> None:
    if status >= 300:
        fix = "try --render; some sites admit only browsers." if status == 403 else "check the address, or try later."
        raise PadError(f"{url} answered HTTP {status}.", fix, ErrorKind.SERVICE)
    if not _TEXT_TYPE.search(media_type):
        fix = "download it and open it with a tool for that format."
        raise PadError(f"{url} is {media_type}, not a page.", fix, ErrorKind.BAD_INPUT)


async def _read_body(url: str, response: httpx2.Response) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MAX_BYTES:
            fix = "download it and read the part you need."
            raise PadError(f"{url} is over the limit of 20 MB.", fix, ErrorKind.TOO_LARGE)
    return bytes(body)
