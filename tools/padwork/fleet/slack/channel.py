"""The channel: each message that mentions the bot becomes one ticket.

A request has been dealt with when a ticket remembers it, or when the bot has given a ticket's link in its thread. The
bookmark only saves reading, so a tick may end at any point.
"""

import re
from itertools import islice

from padwork.fleet.feedback import quoted
from padwork.fleet.github import GitHub
from padwork.fleet.intake import MAX_TEXT, file_ticket
from padwork.fleet.marks import key_of
from padwork.fleet.outcome import TickOutcome
from padwork.fleet.slack.client import LARGEST_PAGE, Slack, SlackMessage, moment
from padwork.fleet.slack.desk import Desk
from padwork.fleet.slack.follow import READY, follow
from padwork.fleet.slack.text import from_slack, mentioned_users
from padwork.fleet.slack.thread import TAG, SlackThread, thread_of
from padwork.fleet.ticket import Ticket, closed_as
from padwork.workspace.settings import FleetSettings
from padwork.workspace.text import clip, one_line

MAX_REQUESTS = 50  # in one tick, since GitHub limits how fast issues are made
_PAGE = 200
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
    """Return the tickets whose threads are followed, and the latest that has a thread."""
    github = desk.github
    words = [TAG, desk.slack.channel]
    found = [
        *github.search([*words, "following"], "in:body"),
        *islice(github.search(words, "in:body sort:created-desc", page_size=10), 10),
        *github.recently_changed(),  # which the search may not have indexed yet
    ]
    tickets = {ticket.number: ticket for ticket in found}
    threads = {ticket: thread_of(ticket) for _, ticket in sorted(tickets.items())}
    return {ticket: thread for ticket, thread in threads.items() if thread and thread.channel == desk.slack.channel}


def _needs_a_look(ticket: Ticket, thread: SlackThread) -> bool:
    was_reopened = thread.state == "ended" and not ticket.closed
    return thread.state == "following" or was_reopened


def _take_requests(desk: Desk, threads: dict[Ticket, SlackThread]) -> None:
    """File the channel's new requests, and note on the newest ticket how far the channel has been dealt with."""
    bookmark = max((thread.channel_read_to for thread in threads.values()), key=moment, default="0")
    messages, is_worth_a_bookmark = _changed_since(desk.slack, bookmark)
    filed = {thread.ts for thread in threads.values()}
    new_tickets, left_over = _take_each(desk, [message for message in messages if message.ts not in filed])
    tickets = [*threads, *new_tickets]
    dealt_with = _before(left_over, messages)
    if tickets and dealt_with and is_worth_a_bookmark:
        newest = max(tickets, key=lambda ticket: ticket.number)
        desk.remember(newest, channel_read_to=dealt_with[-1].changed_at)


def _take_each(desk: Desk, messages: list[SlackMessage]) -> tuple[list[Ticket], list[SlackMessage]]:
    """Return the tickets of the requests among the messages, and the requests that failed or were too many."""
    tickets: list[Ticket] = []
    left_over = []
    for message in messages:
        if not _is_request(desk, message):
            continue
        left_over.append(message)
        if len(tickets) == MAX_REQUESTS:
            continue
        with desk.outcome.alone(None):
            ticket = _take(desk, message)
            if ticket:
                tickets.append(ticket)
            left_over.pop()  # not reached if the request failed
    return tickets, left_over


def _before(left_over: list[SlackMessage], messages: list[SlackMessage]) -> list[SlackMessage]:
    """Return the messages that last changed before any of the left-over requests was written."""
    if not left_over:
        return messages
    # By when it was written, however lately it was edited: the next tick must page back as far as that.
    oldest = min(moment(message.ts) for message in left_over)
    return [message for message in messages if moment(message.changed_at) < oldest]


def _changed_since(slack: Slack, bookmark: str) -> tuple[list[SlackMessage], bool]:
    """Return the messages written or edited since the bookmark, oldest change first.

    Say too whether they would cost more than one request to read again, which makes it worth moving the bookmark.
    """
    is_first_look = bookmark == "0"
    messages: list[SlackMessage] = []
    pages = 0
    for page in slack.history(LARGEST_PAGE if is_first_look else _PAGE):
        pages += 1
        messages += page
        if page and moment(page[-1].ts) <= moment(bookmark):
            break
        if is_first_look and len(messages) >= LARGEST_PAGE:
            break
    changed = [message for message in messages if moment(message.changed_at) > moment(bookmark)]
    changed.sort(key=lambda message: moment(message.changed_at))
    return changed, pages > 1 or any(map(_may_be_a_request, changed))


def _may_be_a_request(message: SlackMessage) -> bool:
    return message.by_a_person and not message.is_reply and bool(mentioned_users(message.text))


def _is_request(desk: Desk, message: SlackMessage) -> bool:
    return _may_be_a_request(message) and desk.slack.bot in mentioned_users(message.text)


def _own_replies(slack: Slack, message: SlackMessage) -> list[SlackMessage]:
    """Return what the bot has said in the message's thread."""
    if not message.has_replies:
        return []
    replies = []
    for page in slack.thread(message.ts):
        replies += [reply for reply in page if reply.user == slack.bot]
    return replies


def _take(desk: Desk, message: SlackMessage) -> Ticket | None:
    """Deal with one request, and return its ticket if it has one of its own."""
    slack = desk.slack
    said = _own_replies(slack, message)
    if any(f"{desk.github.board.repository_url}/issues/" in reply.text for reply in said):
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
