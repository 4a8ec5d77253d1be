"""What there is to tell a worker, each piece under a key by which it is sent once."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from padwork.fleet.marks import MARK, key_of, without_mark
from padwork.fleet.ticket import CiState, Comment, Pull
from padwork.scratchpad.text import code_fence
from padwork.workspace.text import clip, one_line

_CURSOR = "cursor[bot]"
_SUMMARY_BYTES = 200


class Feedback(NamedTuple):
    key: str
    text: str
    summary: str
    """One short line, for `pad fleet log`."""
    comment: Comment | None = None
    """None for what GitHub itself reports."""
    is_catch_up: bool = False
    """It only says that the base branch has moved."""


def quoted(text: str) -> str:
    """Return `text` in a fence that it cannot close: data to a model, and no markup or mention to GitHub."""
    return code_fence(text, "text")


def gather(comments: Iterable[Comment], pull: Pull | None) -> Iterator[Feedback]:
    """Yield all feedback on an issue and its open pull request, whoever wrote it and whether or not it was sent."""
    yield from _from_comments(comments)
    if pull and pull.is_open:
        yield from _from_comments(pull.comments)
        yield from _from_ci(pull)
        yield from _from_the_base(pull)


def _from_comments(comments: Iterable[Comment]) -> Iterator[Feedback]:
    for comment in comments:
        if not comment.body.strip() or _is_the_fleets(comment):
            continue
        # A person's edit is news. Bots rewrite their comments at every push.
        key = key_of(comment.id, "" if comment.by_a_bot else comment.body)
        words = without_mark(comment.body)
        origin = f"{comment.author} wrote {comment.place} ({comment.url}):"
        summary = f"{origin} {clip(one_line(words), _SUMMARY_BYTES)}"
        yield Feedback(key, f"{origin}\n{quoted(words)}", summary, comment)


def _is_the_fleets(comment: Comment) -> bool:
    # Workers share Cursor's account with its review bot, and only that bot starts reviews.
    return comment.body.lstrip().startswith(MARK) or (comment.author == _CURSOR and not comment.is_review)


def _from_ci(pull: Pull) -> Iterator[Feedback]:
    for job in pull.jobs_that(CiState.FAILED):
        origin = f"A check failed on commit {pull.head[:7]}:"
        said = f"{job.name}\n{job.details}".strip()
        summary = f"{origin} {clip(one_line(said), _SUMMARY_BYTES)}"
        yield Feedback(key_of(pull.head, "check", job.name), f"{origin}\n{quoted(said)}", summary)


def _from_the_base(pull: Pull) -> Iterator[Feedback]:
    # Keyed by the head alone: a base that moves again before the worker has pushed is the same news.
    if pull.is_behind:
        text = f"The branch is behind `{pull.base}`. Merge it in."
        yield Feedback(key_of(pull.head, "behind"), text, text, is_catch_up=True)
    if pull.has_conflict:
        text = f"The branch conflicts with `{pull.base}`. Resolve the conflicts."
        yield Feedback(key_of(pull.head, "conflict"), text, text, is_catch_up=True)
