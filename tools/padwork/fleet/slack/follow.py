"""One ticket's thread: what it is told, and what its replies may do.

Each step is recorded in the ticket after it is taken. A tick that ends between the two repeats nothing, because the
next one also looks for the step's own trace: the bot's message in the thread, or the comment on the issue.
"""

import re
from collections.abc import Iterator

from padwork.fleet.actions import Note
from padwork.fleet.block import salvage_block
from padwork.fleet.feedback import quoted
from padwork.fleet.intake import placed
from padwork.fleet.marks import NoticeKind, key_of, notices, relayed_body, relayed_keys
from padwork.fleet.slack.client import SlackMessage, moment
from padwork.fleet.slack.desk import Desk
from padwork.fleet.slack.text import from_slack
from padwork.fleet.slack.thread import SlackThread
from padwork.fleet.ticket import Column, Ticket, closed_as

READY = re.compile(r"\A[:, ]*ready(?:[.!]?\Z|:\s*)", re.IGNORECASE)
"""The word alone, or with a colon before other words."""
_NOT_LISTED = (
    "Only the people listed in slack_users can make this ticket Ready, or have their replies reach its worker."
)


def follow(desk: Desk, ticket: Ticket, thread: SlackThread) -> None:
    """Read the thread once, pass on its replies and tell it the news."""
    pages = desk.slack.thread(thread.ts, thread.replies_after)
    if not thread.done and not desk.dry_run:
        ticket = placed(desk.github, ticket)
    if not pages:
        desk.remember(ticket, state="deleted")
        return
    by_ts = {message.ts: message for page in pages for message in page.messages}  # each page may repeat the first
    messages = [by_ts[ts] for ts in sorted(by_ts, key=moment)]
    visit = _Visit(desk, ticket, thread, messages)
    visit.tell(f"Filed as {ticket.url}", 'A listed person can reply "ready" to start it, and reply here to its worker.')
    for message in messages:
        if message.by_a_person:
            visit.hear(message)
    for first_line, rest in visit.news():
        visit.tell(first_line, rest)
    changed = thread.but(done=tuple(visit.done), state="ended" if ticket.closed else "following")
    capacity = pages[0].capacity
    if len(messages) > max(1, capacity * 3 // 4):
        changed = changed.but(replies_after=messages[-1 - capacity // 2].ts)
        said = Note("record how far its thread has been read", is_book_keeping=True)
        desk.outcome.actions.append((ticket.number, said))
    if changed != thread:
        desk.remember(ticket, done=changed.done, state=changed.state, replies_after=changed.replies_after)


class _Visit:
    def __init__(self, desk: Desk, ticket: Ticket, thread: SlackThread, messages: list[SlackMessage]) -> None:
        self.desk = desk
        self.ticket = ticket
        self.thread = thread
        self.messages = messages
        self.done = list(thread.done)
        self.own_comments = [comment for comment in desk.conversations.comments(ticket) if comment.ours]

    def tell(self, first_line: str, rest: str = "") -> None:
        """Say it once. The first line tells one piece of news from another."""
        key = key_of(first_line)
        if key not in self.done:
            said = [message for message in self.messages if message.user == self.thread.bot]
            self.desk.say_once(self.ticket.number, self.thread.ts, f"{first_line}\n{rest}".strip(), said)
            self.done.append(key)

    def news(self) -> Iterator[tuple[str, str]]:
        """Yield all that the thread should have heard by now, as a first line and the rest."""
        for notice in notices(self.own_comments):
            if notice.kind is NoticeKind.QUESTION:
                yield f"The worker has a question: {notice.comment.url}", notice.quote
            elif notice.kind is NoticeKind.HALT:
                next_step = f"To carry on, run: pad fleet reset {self.ticket.number}"
                yield f"Work has stopped at its limit of follow-ups: {notice.comment.url}", next_step
        if pull_url := salvage_block(self.ticket).pr_url:
            yield f"The worker has opened a pull request: {pull_url}", ""
        if self.ticket.closed:
            yield f"The ticket was {closed_as(self.ticket.closed)} at {self.ticket.closed_at}: {self.ticket.url}", ""

    def hear(self, message: SlackMessage) -> None:
        """Act on a person's message, and again whenever they edit it. The first message is the request itself."""
        text = from_slack(message.text, without_user=self.thread.bot)
        key = key_of(message.ts, text)
        if not text or key in self.done:
            return
        is_request = message.ts == self.thread.ts
        if message.user not in self.desk.listed_users:
            has_asked = any(notice.kind is NoticeKind.QUESTION for notice in notices(self.own_comments))
            if READY.match(text) or (has_asked and not is_request):
                self.tell(_NOT_LISTED)
            return
        is_in_the_ticket = is_request and key_of(text) == self.thread.words
        if READY.sub("", text) and not is_in_the_ticket:
            self._relay(key, message.user, text)
        if READY.match(text):
            self._make_ready()
        self.done.append(key)

    def _relay(self, key: str, user: str, text: str) -> None:
        if key in relayed_keys(self.own_comments):
            return
        if not self.desk.dry_run:
            comment = f"The user {user} replied in Slack:\n\n{quoted(text)}"
            self.desk.github.comment(self.ticket, relayed_body(key, comment))
        self.desk.note(self.ticket.number, f"pass on a reply by {user} in Slack")
        self.desk.brought_work = True

    def _make_ready(self) -> None:
        if self.ticket.closed or self.ticket.column != Column.BACKLOG:
            return
        if not self._thread_shows_what_was_filed():
            reason = "The request was edited or deleted after it was filed, so this thread does not show the ticket."
            self.tell(reason, f"Read it on GitHub, and drag it to Ready there: {self.ticket.url}")
            return
        if not self.desk.dry_run:
            self.ticket = self.desk.github.move(self.ticket, Column.READY)
        self.desk.note(self.ticket.number, "move to Ready, as asked in Slack")
        self.desk.brought_work = True

    def _thread_shows_what_was_filed(self) -> bool:
        """Saying "ready" approves the words in the ticket. Someone unlisted could have swapped those in the thread."""
        if self.thread.asker in self.desk.listed_users:
            return True
        shown = [from_slack(message.text, self.thread.bot) for message in self.messages if message.ts == self.thread.ts]
        return bool(shown) and key_of(shown[0]) == self.thread.words
