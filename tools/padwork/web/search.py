"""Web search through ddgs."""

import time
from collections.abc import Callable
from typing import NamedTuple

from ddgs import DDGS
from ddgs.engines import ENGINES
from ddgs.exceptions import DDGSException

from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.network import connection_fix
from padwork.workspace.reply import Reply
from padwork.workspace.text import one_line

FIRST_WAIT = 1.0
LONGEST_WAIT = 30.0


class Hit(NamedTuple):
    url: str
    title: str
    snippet: str


def search_web(query: str, max_results: int, tries: int, backend: str, tell: Callable[[str], None]) -> Reply:
    """Return at least one result, or raise. ddgs cannot tell an empty answer from a rate limit, so neither can we."""
    if not query.strip():
        raise PadError("The query is empty.", "give some words to search for.", ErrorKind.BAD_INPUT)
    _require_known_engines(backend)
    failure = ""
    for attempt in range(max(tries, 1)):
        if attempt:
            wait = min(FIRST_WAIT * 2 ** (attempt - 1), LONGEST_WAIT)
            tell(f"Nothing came back; trying again in {wait:g} s.")
            time.sleep(wait)
        try:
            return _reply(DDGS(timeout=8).text(query, max_results=max_results, backend=backend))
        except DDGSException as error:
            failure = one_line(str(error))
    if failure == "No results found.":
        cause = "No results came back. The engines may be rate-limiting us, so this does not mean that none exist."
        raise PadError(cause, "wait a minute and try again, or use fewer words.", ErrorKind.NOT_FOUND)
    fix = connection_fix("the search engine's host (such as html.duckduckgo.com)")
    raise PadError(f"The search failed: {failure[:300]}", fix, ErrorKind.SERVICE)


def _require_known_engines(backend: str) -> None:
    """Refuse an unknown name, for which ddgs would ask every engine instead."""
    known = ["auto", *sorted(ENGINES["text"])]
    for name in map(str.strip, backend.split(",")):
        if name not in known:
            fix = f"use one of {', '.join(known)}."
            raise PadError(f"No search engine is called {name!r}.", fix, ErrorKind.BAD_INPUT)


def _reply(found: list[dict[str, str]]) -> Reply:
    hits = [
        Hit(one_line(item.get("href", "")), one_line(item.get("title", "")), one_line(item.get("body", "")))
        for item in found
    ]
    blocks = [f"URL: {hit.url}\nTitle: {hit.title}\nSnippet: {hit.snippet}" for hit in hits]
    return Reply("\n\n".join(blocks), {"results": [hit._asdict() for hit in hits]})
