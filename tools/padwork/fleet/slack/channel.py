"""The channel: each message that mentions the bot becomes one ticket.

A request has been dealt with when a ticket remembers it, or when the bot has given a ticket's link in its thread. The
bookmark only saves reading, so a tick may end at any point.
"""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from padwork.fleet.feedback import quoted
from padwork.fleet.github import GitHub
from padwork.fleet.intake import MAX_TEXT, file_ticket
from padwork.fleet.marks import key_of
from padwork.fleet.outcome import TickOutcome
from padwork.fleet.slack.bookmark import Bookmark
from padwork.fleet.slack.client import Slack, SlackMessage, moment
from padwork.fleet.slack.desk import Desk
from padwork.fleet.slack.follow import READY, follow
from padwork.fleet.slack.text import from_slack, mentioned_users
from padwork.fleet.slack.thread import TAG, SlackThread, thread_of
from padwork.fleet.ticket import Ticket, closed_as
from padwork.workspace.settings import FleetSettings
from padwork.workspace.text import clip, one_line

MAX_REQUESTS = 50  # in one tick, since GitHub limits how fast issues are made
_INSTANT = Decimal("0.000001")  # the least by which two timestamps differ
_ISSUE_LINK = re.compile(r"https?://\S+/issues/\d+")
_TITLE_BYTES = 200
_TOO_LONG = "That is too long for a ticket. Shorten the message, and I will file it."
_NO_WORDS = "Say what you want in the message that mentions me, and I will file it as a ticket."


def serve_channel(github: GitHub, slack: Slack, settings: FleetSettings, outcome: TickOutcome, dry_run: bool) -> bool:
    """Serve the threads and take the new requests. Return whether that has made work for the board."""
    desk = Desk(github, slack, settings, outcome, dry_run)
    with outcome.as_a_whole():
        threads = _known_threads(desk)
        followed = {ticket: thread for ticket, thread in threads.items() if _needs_a_look(ticket, thread)}
        desk.conversations.prefetch(ticket.id for ticket in followed)
        for ticket, thread in followed.items():
            with outcome.alone(ticket.number):
                follow(desk, ticket, thread)
        _take_requests(desk, threads)
    return desk.brought_work


def _known_threads(desk: Desk) -> dict[Ticket, SlackThread]:
    """Return the tickets whose threads are followed, and those that a search may not have indexed yet."""
    following = desk.github.search([TAG, desk.slack.channel, "following"], "in:body")
    return _threads_of(desk, [*following, *desk.github.recently_changed()])


def _threads_of(desk: Desk, found: Iterable[Ticket]) -> dict[Ticket, SlackThread]:
    tickets = {ticket.number: ticket for ticket in found}
    threads = {ticket: thread_of(ticket) for _, ticket in sorted(tickets.items())}
    return {ticket: thread for ticket, thread in threads.items() if thread and thread.channel == desk.slack.channel}


def _needs_a_look(ticket: Ticket, thread: SlackThread) -> bool:
    was_reopened = thread.state == "ended" and not ticket.closed
    return thread.state == "following" or was_reopened


class _Unread(NamedTuple):
    messages: list[SlackMessage]
    """Those written or edited since the bookmark, oldest change first."""
    read_to: str
    """Nothing that had happened by then was missed."""
    is_piling_up: bool
    """They fill half a page, so a later tick might need a second request to reach the bookmark."""


def _take_requests(desk: Desk, threads: dict[Ticket, SlackThread]) -> None:
    """File the channel's new requests, and move the bookmark if that will save a request."""
    bookmark = Bookmark(desk)
    unread = _read_since(desk.slack, bookmark.read_to or "0")
    requests = [message for message in unread.messages if _is_request(desk, message)]
    left_over = _take_each(desk, _without_tickets(desk, requests, threads))
    if left_over:
        # By when it was written, however lately it was edited: the next tick must page back as far as that.
        oldest = min(moment(message.ts) for message in left_over)
        bookmark.move(str(min(oldest - _INSTANT, moment(unread.read_to))))
    elif requests or unread.is_piling_up or not bookmark.read_to:
        bookmark.move(unread.read_to)


def _read_since(slack: Slack, since: str) -> _Unread:
    pages = []
    for page in slack.history():
        pages.append(page)
        if page.messages and moment(page.messages[-1].ts) <= moment(since):
            break
    changed = [message for page in pages for message in page.messages if moment(message.changed_at) > moment(since)]
    changed.sort(key=lambda message: moment(message.changed_at))
    # A later page may show an edit that is newer than a message which came too late for the first.
    read_to = max([since, *(message.changed_at for message in pages[0].messages)], key=moment)
    return _Unread(changed, read_to, len(changed) * 2 > pages[0].capacity)


def _is_request(desk: Desk, message: SlackMessage) -> bool:
    return message.by_a_person and not message.is_reply and desk.slack.bot in mentioned_users(message.text)


def _without_tickets(
    desk: Desk, requests: list[SlackMessage], threads: dict[Ticket, SlackThread]
) -> list[SlackMessage]:
    """Return the requests that no ticket remembers, not even one that ended long ago."""
    filed = {thread.ts for thread in threads.values()}
    unknown = [request for request in requests if request.ts not in filed]
    if not unknown:
        return []
    oldest = datetime.fromtimestamp(min(float(request.ts) for request in unknown), UTC)
    since_then = f"in:body created:>={oldest - timedelta(days=1):%Y-%m-%d}"
    older_threads = _threads_of(desk, desk.github.search([TAG, desk.slack.channel], since_then))
    filed = {thread.ts for thread in older_threads.values()}
    return [request for request in unknown if request.ts not in filed]


def _take_each(desk: Desk, requests: list[SlackMessage]) -> list[SlackMessage]:
    """Deal with the requests, and return those that failed or were too many."""
    filed = 0
    left_over = []
    for request in requests:
        left_over.append(request)
        if filed == MAX_REQUESTS:
            continue
        with desk.outcome.alone(None):
            if _take(desk, request):
                filed += 1
            left_over.pop()  # not reached if the request failed
    return left_over


def _own_replies(slack: Slack, message: SlackMessage) -> list[SlackMessage]:
    """Return what the bot has said in the message's thread."""
    if not message.has_replies:
        return []
    return [reply for page in slack.thread(message.ts) for reply in page.messages if reply.user == slack.bot]


def _take(desk: Desk, message: SlackMessage) -> Ticket | None:
    """Deal with one request, and return its ticket if it has one of its own."""
    slack = desk.slack
    said = _own_replies(slack, message)
    if any(_ISSUE_LINK.search(reply.text) for reply in said):
        return None
    text = from_slack(message.text, without_user=slack.bot)
    title = _title(READY.sub("", text))
    if not re.search(r"\w", title):
        desk.say_once(None, message.ts, _NO_WORDS, said)
        return None
    body = f"Asked for in Slack by the user {message.user}. Read it before you move it to Ready.\n\n{quoted(text)}"
    if len(body) > MAX_TEXT:
        desk.say_once(None, message.ts, _TOO_LONG, said)
        return None
    if desk.dry_run:
        desk.note(None, f"file from Slack, unless it is a duplicate: {title!r}")
        return None
    thread = SlackThread(channel=slack.channel, ts=message.ts, bot=slack.bot, asker=message.user, words=key_of(text))
    ticket, is_new = file_ticket(desk.github, title, body, thread=thread)
    if is_new:
        desk.note(ticket.number, f"file from Slack in Backlog: {title!r}")
    remembered = thread_of(ticket)
    if remembered and (remembered.channel, remembered.ts) == (thread.channel, thread.ts):
        follow(desk, ticket, remembered)
        return ticket
    state = closed_as(ticket.closed) if ticket.closed else "open"
    text = (
        f"A ticket with that title exists, and is {state}: {ticket.url}\nI filed nothing, and do not read this thread."
    )
    desk.say_once(ticket.number, message.ts, text, said)
    return None


def _title(text: str) -> str:
    """Return the first line or, when that is only a word or two such as "Bug:", the start of the whole text."""
    text = text.lstrip(":, \n")
    first_line = text.partition("\n")[0]
    title = first_line if len(first_line.split()) > 2 else text
    return clip(one_line(title), _TITLE_BYTES).replace("@", "＠")  # this sign mentions nobody on GitHub
