"""The hidden first line by which Padwork knows its own comments, whose account may also be a person's."""

import hashlib
import re
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from padwork.fleet.ticket import Comment

MARK = "<!-- padwork"
"""Starts each comment by a tick or a worker. Such a comment is never feedback."""
_RELAYED = re.compile(r"\A<!-- relayed (\w+) -->\s*")


class NoticeKind(StrEnum):
    QUESTION = "question"
    HALT = "halt"
    CLOSED = "closed"


class Notice(NamedTuple):
    """A comment in which a tick tells people that a ticket waits for them, after one run of its worker."""

    kind: NoticeKind
    run: str
    comment: Comment

    @property
    def quote(self) -> str:
        """What it quotes in its fence: the worker's question."""
        found = re.search(r"^(`{3,})text\r?\n(.*?)\r?\n\1\s*\Z", self.comment.body, re.DOTALL | re.MULTILINE)
        return found[2] if found else ""


def notice_body(kind: NoticeKind, run: str, text: str) -> str:
    return f"{MARK} {kind} {run} -->\n{text}"


def notices(comments: Iterable[Comment]) -> list[Notice]:
    found = []
    for comment in comments:
        if mark := re.match(rf"{MARK} ({'|'.join(NoticeKind)}) (\S*) -->", comment.body):
            found.append(Notice(NoticeKind(mark[1]), mark[2], comment))
    return found


def relayed_body(key: str, text: str) -> str:
    """Return a comment that brings a person's words from the scratchpad or from Slack. It is feedback."""
    return f"<!-- relayed {key} -->\n{text}"


def relayed_keys(comments: Iterable[Comment]) -> set[str]:
    marks = (_RELAYED.match(comment.body) for comment in comments)
    return {mark[1] for mark in marks if mark}


def without_mark(body: str) -> str:
    return _RELAYED.sub("", body)


def key_of(*parts: str) -> str:
    """Return a short name under which something is sent only once."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]
