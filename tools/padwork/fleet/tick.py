"""One stateless pass over the board: read, decide, act."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from padwork.fleet import decide
from padwork.fleet.act import Overtaken, describe, perform
from padwork.fleet.block import Block, State, has_block, read_block, salvage_block, with_block
from padwork.fleet.cursor import Cursor
from padwork.fleet.decide import Action, Move, Seen
from padwork.fleet.github import GitHub
from padwork.fleet.service import Service, Unavailable, expected_shapes
from padwork.fleet.threads import Threads
from padwork.fleet.ticket import Column, Pull, Ticket, Worker
from padwork.workspace.errors import PadError
from padwork.workspace.settings import FleetSettings

MAX_FAILED_STARTS = 10  # past this it is an outage, not a few broken tickets
_WAITING_FOR_A_PERSON = (State.ASKED, State.HALTED, State.PULL_CLOSED)


class Outcome(NamedTuple):
    actions: list[tuple[int, Action]]
    problems: list[tuple[int | None, PadError]]
    """With no ticket's number, the one that ended the tick."""

    def lines(self) -> list[str]:
        """Less the book-keeping, unless that is all there was."""
        shown = [entry for entry in self.actions if not isinstance(entry[1], decide.Save)] or self.actions
        lines = [f"#{number} {describe(action)}" for number, action in shown]
        lines += [f"#{number} {error}" if number else str(error) for number, error in self.problems]
        return lines or ["Nothing to do."]


def tick(github: Service, cursor: Service, settings: FleetSettings, role: str, *, dry_run: bool = False) -> Outcome:
    one = _Tick(GitHub(github, settings), cursor, settings, role, dry_run)
    try:
        with expected_shapes():
            one.look_after_work()
            one.start_work()
    except PadError as error:
        one.outcome.problems.append((None, error))
    return one.outcome


class _Tick:
    def __init__(self, github: GitHub, cursor: Service, settings: FleetSettings, role: str, dry_run: bool) -> None:
        self.github, self.cursor, self.threads = github, Cursor(cursor, github.name), Threads(github)
        self.settings, self.role, self.dry_run = settings, role, dry_run
        self.outcome = Outcome([], [])
        self.attempts: dict[int, int] = {}
        self.held: set[int] = set()

    def look_after_work(self) -> None:
        tickets = {ticket.number: ticket for ticket in self.github.column(Column.IN_PROGRESS)}
        self.github.require_columns()
        self.attempts = self.cursor.attempts(self.github.board.repository_id)
        for number in sorted(self.attempts.keys() - tickets.keys()):
            with self._alone(number):
                tickets[number] = self.github.ticket(number)  # dragged out, or the filter lags: ask the issue itself
        held = [ticket for ticket in tickets.values() if ticket.column == Column.IN_PROGRESS]
        self.held = {ticket.number for ticket in held}
        excess = decide.excess(held, self.settings.capacity)
        staying = []
        for number, ticket in tickets.items():
            with self._alone(number):
                if number in excess:
                    self.threads.require_approved(ticket)
                if ticket.closed or number not in self.held or number in excess:
                    self._act(ticket, decide.release(ticket, self._worker(ticket, salvage_block(ticket))))
                elif has_block(ticket) or number in self.attempts:
                    block = read_block(ticket)
                    staying.append(Seen(ticket, block, self._worker(ticket, block)))
        # Read after the workers: a pull request read before its worker finished would show stale failures.
        resting = [seen for seen in staying if not (seen.worker and seen.worker.busy)]
        self.threads.prefetch([node for seen in resting for node in (seen.ticket.id, seen.block.pr_id) if node])
        for seen in staying:
            with self._alone(seen.ticket.number):
                self._tend(seen)

    def start_work(self) -> None:
        ready, failed = self.github.column(Column.READY), 0
        while len(self.held) < self.settings.capacity and failed < MAX_FAILED_STARTS and (ticket := next(ready, None)):
            with self._alone(ticket.number):
                if ticket.closed:
                    self._act(ticket, decide.release(ticket, None))
                elif decide.may_start(ticket, block := read_block(ticket), self.settings):
                    self.threads.require_approved(ticket)
                    # Raises if the body has no room for the block: no worker is launched that cannot be recorded.
                    with_block(ticket.body, block.of_attempt(ticket, block.attempt + 1))
                    failed += 1
                    self._tend(Seen(ticket, block, self._worker(ticket, block)))
                    failed -= 1

    def _tend(self, seen: Seen) -> None:
        if not (seen.worker and seen.worker.busy):
            seen = seen._replace(comments=self.threads.comments(seen.ticket), pull=self._pull(seen))
            seen = seen._replace(writers=self.threads.writers(piece.author for piece in decide.unsent(seen)))
        if actions := decide.tend(seen, self.settings, self.role):
            self.threads.require_approved(seen.ticket)
            self._act(seen.ticket, actions)

    def _worker(self, ticket: Ticket, block: Block) -> Worker | None:
        """The latest attempt that Cursor knows, whatever the block says."""
        attempts = sorted({block.attempt, self.attempts.get(ticket.number, 0)} - {0}, reverse=True)
        worker = next(filter(None, (self.cursor.worker(ticket, attempt) for attempt in attempts)), None)
        if not worker:
            return None
        earlier: Worker | None = worker
        # A replacement that has pushed nothing yet has the branch of the one before it.
        while earlier and not earlier.busy and not earlier.branch and earlier.attempt > 1:
            earlier = self.cursor.worker(ticket, earlier.attempt - 1)
        results = self.cursor.results(worker, since=block.read)
        return worker._replace(branch=earlier.branch if earlier else "", results=results)

    def _pull(self, seen: Seen) -> Pull | None:
        """Cursor says which branch is the worker's. The block's id only saves a request."""
        if not seen.worker or not seen.worker.branch:
            return None
        pull = self.threads.pull(seen.block.pr_id, seen.worker.branch)
        waiting = seen.block.followup_state in _WAITING_FOR_A_PERSON and not seen.worker.results
        return pull if waiting or (pull and pull.open) else self.threads.find_pull(seen.worker.branch)

    def _act(self, ticket: Ticket, actions: Sequence[Action]) -> None:
        for action in actions:
            # A slot is taken before the request and freed after it, so that a lost reply never overfills the column.
            if isinstance(action, Move) and action.column is Column.IN_PROGRESS:
                self.held.add(ticket.number)
            try:
                if not self.dry_run:
                    ticket = perform(action, ticket, self.github, self.cursor, self.settings.model)
            except Overtaken:
                self.held.add(ticket.number)
                return
            if isinstance(action, Move) and action.column is not Column.IN_PROGRESS:
                self.held.discard(ticket.number)
            self.outcome.actions.append((ticket.number, action))

    @contextmanager
    def _alone(self, number: int) -> Iterator[None]:
        """One broken ticket never stops the others."""
        try:
            with expected_shapes():
                yield
        except Unavailable:
            raise
        except PadError as error:
            self.outcome.problems.append((number, error))
