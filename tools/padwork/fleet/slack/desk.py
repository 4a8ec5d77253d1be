"""What serving the channel and serving a thread share."""

from padwork.fleet.actions import SlackStep
from padwork.fleet.conversations import Conversations
from padwork.fleet.edits import edit_body
from padwork.fleet.github import GitHub
from padwork.fleet.outcome import TickOutcome
from padwork.fleet.slack.client import Slack, SlackMessage
from padwork.fleet.slack.text import from_slack
from padwork.fleet.slack.thread import thread_of, with_thread
from padwork.fleet.ticket import Ticket
from padwork.workspace.settings import FleetSettings


class Desk:
    """It lives for one tick. In a dry run it notes each step and takes none."""

    def __init__(
        self, github: GitHub, slack: Slack, settings: FleetSettings, outcome: TickOutcome, dry_run: bool
    ) -> None:
        self.github = github
        self.slack = slack
        self.conversations = Conversations(github)
        self.listed_users = settings.slack_users
        self.outcome = outcome
        self.dry_run = dry_run
        self.brought_work = False
        """A ticket was made Ready, or has new words for its worker."""

    def note(self, number: int | None, text: str) -> None:
        self.outcome.actions.append((number, SlackStep(text)))

    def say_once(self, number: int | None, ts: str, text: str, said: list[SlackMessage]) -> None:
        """Post in a thread, unless one of the bot's messages there, `said`, has the same first line."""
        first_line = text.partition("\n")[0]
        if any(from_slack(message.text).partition("\n")[0] == first_line for message in said):
            return
        if not self.dry_run:
            self.slack.post(ts, text)
        self.note(number, f"say in Slack: {first_line}")

    def remember(self, ticket: Ticket, **changes: object) -> None:
        """Change what the ticket remembers of its thread."""
        if self.dry_run:
            return
        now = self.github.ticket(ticket.number)
        thread = thread_of(now)
        if thread:
            edit_body(self.github, now, lambda body: with_thread(body, thread.but(**changes)))
