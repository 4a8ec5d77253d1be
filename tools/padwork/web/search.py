"""Web search through ddgs."""

import time
from collections.abc import Callable
from typing import NamedTuple

from ddgs import DDGS
from ddgs.engines import ENGINES
from ddgs.exceptions import DDGSException

from padwork.workspace.errors import PadError
from padwork.workspace.network import connection_fix
from padwork.workspace.reply import Reply

FIRST_WAIT, LONGEST_WAIT = 1.0, 30.0


class Result(NamedTuple):
    url: str
    title: str
    snippet: str


def search_web(query: str, max_results: int, tries: int, backend: str, tell: Callable[[str], None]) -> Reply:
    """At least one result, or an error: ddgs cannot tell an empty answer from a rate limit, so neither can we."""
    if not query.strip():
        raise PadError("The query is empty.", "give some words to search for.")
    known = ["auto", *sorted(ENGINES["text"])]
    if unknown := {name.strip() for name in backend.split(",")} - set(known):  # ddgs would ask every engine instead
        raise PadError(f"No search engine is called {unknown.pop()!r}.", f"use one of {', '.join(known)}.")
    failure = ""
    for attempt in range(max(tries, 1)):
        if attempt:
            wait = min(FIRST_WAIT * 2 ** (attempt - 1), LONGEST_WAIT)
            tell(f"Nothing came back; trying again in {wait:g} s.")
            time.sleep(wait)
        try:
            found = DDGS(timeout=8).text(query, max_results=max_results, backend=backend)
        except DDGSException as error:
            failure = " ".join(str(error).split())
        else:
            return _reply(
                [Result(*(" ".join(hit.get(key, "").split()) for key in ("href", "title", "body"))) for hit in found]
            )
    if failure == "No results found.":
        cause = "No results came back. The engines may be rate-limiting us, so this does not mean that none exist."
        raise PadError(cause, "wait a minute and try again, or use fewer words.")
    raise PadError(
        f"The search failed: {failure[:300]}", connection_fix("the search engine's host (such as html.duckduckgo.com)")
    )


def _reply(results: list[Result]) -> Reply:
    blocks = [f"URL: {result.url}\nTitle: {result.title}\nSnippet: {result.snippet}" for result in results]
    return Reply("\n\n".join(blocks), {"results": [result._asdict() for result in results]})
