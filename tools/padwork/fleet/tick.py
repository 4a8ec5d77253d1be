"""One stateless pass over the board: read, decide, act."""

from collections.abc import Sequence

from padwork.fleet import decide
from padwork.fleet.act import Overtaken, perform
from padwork.fleet.actions import Move, TicketAction
from padwork.fleet.block import FleetBlock, Phase, has_block, read_block, salvage_block, with_block
from padwork.fleet.conversations import Conversations
from padwork.fleet.cursor import Cursor
from padwork.fleet.decide import TicketFacts
from padwork.fleet.github import GitHub
from padwork.fleet.outcome import TickOutcome
from padwork.fleet.service import Service, Unavailable
from padwork.fleet.slack.channel import serve_channel
from padwork.fleet.slack.client import Slack
from padwork.fleet.ticket import Column, Pull, Ticket, Worker
from padwork.workspace.settings import FleetSettings

MAX_FAILED_STARTS = 10  # past this it is an outage, not a few broken tickets
_WAITING_FOR_A_PERSON = (Phase.ASKED, Phase.HALTED, Phase.PULL_CLOSED)


def tick(
    github_service: Service,
    cursor_service: Service,
    settings: FleetSettings,
    role: str,
    *,
    slack: Slack | None = None,
    dry_run: bool = False,
) -> TickOutcome:
    """Serve the board, and then Slack, which therefore cannot hold the board up.

    When Slack brought an answer or made a ticket Ready, the board is served once more.
    """
    github = GitHub(github_service, settings)
    outcome = TickOutcome()

    def serve_board() -> None:
        board_pass = _BoardPass(github, Cursor(cursor_service, github.board_name), settings, role, dry_run, outcome)
        board_pass.look_after_work()
        board_pass.start_work()

    with outcome.as_a_whole():
        serve_board()
    unavailable = {error.service for _, error in outcome.problems if isinstance(error, Unavailable)}
    if slack and github_service.name not in unavailable:
        with outcome.as_a_whole():
            brought_work = serve_channel(github, slack, settings, outcome, dry_run)
            if brought_work and not dry_run and not unavailable:
                serve_board()
    return outcome


class _BoardPass:
    def __init__(
        self, github: GitHub, cursor: Cursor, settings: FleetSettings, role: str, dry_run: bool, outcome: TickOutcome
    ) -> None:
        self.github = github
        self.cursor = cursor
        self.conversations = Conversations(github)
        self.settings = settings
        self.role = role
        self.dry_run = dry_run
        self.outcome = outcome
        self.attempts: dict[int, int] = {}
        self.in_progress: set[int] = set()
        self.unreadable_slots = 0

    def look_after_work(self) -> None:
        """Stop the work that should not go on, and tend the rest."""
        staying = self._release_or_read(self._tickets_in_play())
        # Read after the workers: a pull request read before its worker finished would show stale failures.
        resting = [seen for seen in staying if not seen.is_busy]
        self.conversations.prefetch(node for seen in resting for node in (seen.ticket.id, seen.block.pr_id))
        for seen in staying:
            with self.outcome.alone(seen.ticket.number):
                self._tend(seen)

    def _release_or_read(self, tickets: list[Ticket]) -> list[TicketFacts]:
        """Release tickets that are closed, dragged out or over capacity. Return the fleet's others, with workers."""
        in_progress = [ticket for ticket in tickets if ticket.column == Column.IN_PROGRESS]
        self.in_progress = {ticket.number for ticket in in_progress}
        excess = decide.excess(in_progress, self.settings.capacity)
        staying = []
        for ticket in tickets:
            with self.outcome.alone(ticket.number):
                if ticket.number in excess:
                    self.conversations.require_approved(ticket)
                if ticket.closed or ticket.column != Column.IN_PROGRESS or ticket.number in excess:
                    worker = self._worker(ticket, salvage_block(ticket))
                    self._act(ticket, decide.release(ticket, worker))
                elif has_block(ticket) or ticket.number in self.attempts:
                    block = read_block(ticket)
                    staying.append(TicketFacts(ticket, block, self._worker(ticket, block)))
        return staying

    def _tickets_in_play(self) -> list[Ticket]:
        """Return the readable tickets that are in progress or have a worker. An unreadable card keeps its slot."""
        listed = list(self.github.column(Column.IN_PROGRESS))
        self.github.require_columns()
        self.attempts = self.cursor.attempts(self.github.board.repository_id)
        self.unreadable_slots = sum(1 for ticket in listed if ticket.unreadable)
        tickets = {}
        for ticket in listed:
            with self.outcome.alone(ticket.number):
                ticket.require_readable()
                tickets[ticket.number] = ticket
        for number in sorted(self.attempts.keys() - {ticket.number for ticket in listed}):
            with self.outcome.alone(number):
                tickets[number] = self.github.ticket(number)  # dragged out, or the list lags: ask the issue itself
        if not self.cursor.has_listed_all:
            # A ticket is saved whenever a run begins, so one whose worker may be running has changed lately.
            for ticket in self.github.recently_changed():
                if ticket.column != Column.IN_PROGRESS and salvage_block(ticket).followup_state is Phase.WORKING:
                    tickets.setdefault(ticket.number, ticket)
        return list(tickets.values())

    def start_work(self) -> None:
        ready = self.github.column(Column.READY)
        failed_starts = 0
        while self._has_room() and failed_starts < MAX_FAILED_STARTS and (ticket := next(ready, None)):
            with self.outcome.alone(ticket.number):
                ticket.require_readable()
                if ticket.closed:
                    self._act(ticket, decide.release(ticket, None))
                    continue
                block = read_block(ticket)
                if not decide.may_start(ticket, block, self.settings):
                    continue
                self.conversations.require_approved(ticket)
                # This raises if the body has no room for the block: no worker is launched that cannot be recorded.
                with_block(ticket.body, block.of_attempt(ticket, block.attempt + 1))
                failed_starts += 1
                self._tend(TicketFacts(ticket, block, self._worker(ticket, block)))
                failed_starts -= 1

    def _has_room(self) -> bool:
        return len(self.in_progress) + self.unreadable_slots < self.settings.capacity

    def _tend(self, seen: TicketFacts) -> None:
        if not seen.is_busy:
            seen = seen._replace(comments=self.conversations.comments(seen.ticket), pull=self._pull(seen))
            news = [
                piece
                for piece in decide.unsent(seen)
                if not piece.comment or self.conversations.is_trusted(piece.comment, self.settings.bots)
            ]
            seen = seen._replace(news=tuple(news))
        if actions := decide.tend(seen, self.settings, self.role):
            self.conversations.require_approved(seen.ticket)
            self._act(seen.ticket, actions)

    def _worker(self, ticket: Ticket, block: FleetBlock) -> Worker | None:
        """Return the latest attempt that Cursor knows, whatever the block says."""
        attempts = {block.attempt, self.attempts.get(ticket.number, 0)} - {0}
        for attempt in sorted(attempts, reverse=True):
            if worker := self.cursor.worker(ticket, attempt):
                branch = self._branch(ticket, worker)
                return worker._replace(branch=branch, results=self.cursor.results(worker, since=block.read))
        return None

    def _branch(self, ticket: Ticket, worker: Worker) -> str:
        """A replacement that has pushed nothing yet has the branch of the worker before it."""
        if worker.busy or worker.branch or worker.attempt == 1:
            return worker.branch
        earlier = self.cursor.worker(ticket, worker.attempt - 1)
        return self._branch(ticket, earlier) if earlier else ""

    def _pull(self, seen: TicketFacts) -> Pull | None:
        """Cursor says which branch is the worker's. The block's id only saves a request."""
        if not seen.worker or not seen.worker.branch:
            return None
        pull = self.conversations.pull(seen.block.pr_id, seen.worker.branch)
        is_waiting = seen.block.followup_state in _WAITING_FOR_A_PERSON and not seen.worker.results
        if is_waiting or (pull and pull.is_open):
            return pull
        return self.conversations.find_pull(seen.worker.branch)

    def _act(self, ticket: Ticket, actions: Sequence[TicketAction]) -> None:
        for action in actions:
            # A slot is taken before the request and freed after it, so that a lost reply never overfills the column.
            if isinstance(action, Move) and action.column is Column.IN_PROGRESS:
                self.in_progress.add(ticket.number)
            try:
                if not self.dry_run:
                    ticket = perform(action, ticket, self.github, self.cursor, self.settings.model)
            except Overtaken:
                self.in_progress.add(ticket.number)
                return
            if isinstance(action, Move) and action.column is not Column.IN_PROGRESS:
                self.in_progress.discard(ticket.number)
            self.outcome.actions.append((ticket.number, action))
