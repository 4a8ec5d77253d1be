"""What there is to tell a worker, each piece under a hash by which it is sent once."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from padwork.fleet.ticket import Comment, Pull

MARK = "<!-- padwork"
"""Starts each comment by a tick or a worker. Their account may be a person's, so the author cannot tell."""
_CURSOR = "cursor[bot]"


class Feedback(NamedTuple):
    key: str
    text: str
    author: str = ""
    """Empty for what GitHub itself reports."""


def quoted(text: str) -> str:
    """`text` in a fence that it cannot close: data to a model, and no markup or mention to GitHub."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def gather(comments: Iterable[Comment], pull: Pull | None) -> Iterator[Feedback]:
    """All feedback on an issue and its pull request, whoever wrote it and whether or not it was sent."""
    for comment in (*comments, *(pull.comments if pull and pull.open else ())):
        if comment.body.strip() and not _from_the_fleet(comment):
            # A person's edit is news. Bots rewrite their comments at every push.
            key = _key(comment.id, "" if comment.author.endswith("[bot]") else comment.body)
            text = f"{comment.author} wrote {comment.place} ({comment.url}):\n{quoted(comment.body)}"
            yield Feedback(key, text, comment.author)
    if not pull or not pull.open:
        return
    for name, said in pull.failed_checks:
        text = quoted(f"{name}\n{said}".strip())
        yield Feedback(_key(pull.head, "check", name), f"A check failed on commit {pull.head[:7]}:\n{text}")
    # Keyed by the head alone: a base that moves again before the worker has pushed is the same news.
    if pull.behind:
        yield Feedback(_key(pull.head, "behind"), f"The branch is behind `{pull.base}`. Merge it in.")
    if pull.conflict:
        yield Feedback(_key(pull.head, "conflict"), f"The branch conflicts with `{pull.base}`. Resolve the conflicts.")


def _from_the_fleet(comment: Comment) -> bool:
    # Workers share Cursor's account with its review bot, and only that bot starts reviews.
    return comment.body.lstrip().startswith(MARK) or (comment.author == _CURSOR and not comment.review)


def _key(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]
