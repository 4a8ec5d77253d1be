"""The rules of a tick: pure functions from what was read to a list of actions.

A ticket's actions run in order and stop at the first that fails. Each list is ordered so that the next tick can carry
on from any point in it: whatever is recorded in the block has already happened.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from padwork.fleet import messages
from padwork.fleet.actions import (
    CatchUp,
    File,
    Launch,
    Link,
    Move,
    Nudge,
    Save,
    Say,
    Stop,
    TicketAction,
    UpdateBranch,
)
from padwork.fleet.block import FleetBlock, Phase, RunNote, has_block, salvage_block
from padwork.fleet.feedback import Feedback, gather, quoted
from padwork.fleet.marks import NoticeKind, notice_body, notices
from padwork.fleet.ticket import CiState, Column, Comment, Pull, Ticket, Worker
from padwork.workspace.secrets import redact
from padwork.workspace.settings import FleetSettings

MAX_CATCH_UPS = 20
_MOST_NOTED = 8


class TicketFacts(NamedTuple):
    """All that was read about one ticket."""

    ticket: Ticket
    block: FleetBlock
    worker: Worker | None
    comments: tuple[Comment, ...] = ()
    pull: Pull | None = None
    news: tuple[Feedback, ...] = ()
    """What is `unsent`, less the comments that may not reach a worker."""

    @property
    def is_busy(self) -> bool:
        return bool(self.worker and self.worker.busy)

    @property
    def needs_worker(self) -> bool:
        return not self.worker or self.worker.archived or self.worker.failed

    @property
    def news_keys(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(piece.key for piece in self.news))


def excess(in_progress: Sequence[Ticket], capacity: int) -> set[int]:
    """Return the fleet's tickets that In Progress has no room for: those with the least work, then the lowest."""
    blocks = {ticket.number: salvage_block(ticket) for ticket in in_progress if has_block(ticket) and not ticket.closed}
    most_work_first = sorted(blocks, key=lambda number: (not blocks[number].pr_url, not blocks[number].attempt))
    return set(most_work_first[capacity:])


def may_start(ticket: Ticket, block: FleetBlock, settings: FleetSettings) -> bool:
    is_at_a_limit = block.nudge_count >= settings.max_nudges or block.catch_up_count >= MAX_CATCH_UPS
    if block.followup_state is Phase.HALTED and is_at_a_limit:
        return False
    return not ticket.unmet_blockers


def release(ticket: Ticket, worker: Worker | None) -> list[TicketAction]:
    """Decide for a ticket that was closed, dragged out or found in excess."""
    moves: list[TicketAction] = []
    if ticket.closed and ticket.column in (Column.READY, Column.IN_PROGRESS):
        moves.append(Move(Column.DONE))
    elif ticket.column == Column.IN_PROGRESS:
        moves.append(Move(Column.READY))
    if not worker or (worker.archived and not worker.busy):
        return moves
    stop = [*_suggestions(ticket, worker), Stop(worker)]
    return [*stop, *moves] if worker.busy else [*moves, *stop]


def tend(seen: TicketFacts, settings: FleetSettings, role: str) -> list[TicketAction]:
    """Decide for a ticket that has a slot, or is being given one."""
    actions: list[TicketAction] = []
    if seen.ticket.column == Column.READY:
        if seen.ticket.author_wrote_last:  # a revision of ours before the move shows that it came from Ready
            seen = seen._replace(block=seen.block.but(approvals=seen.block.approvals + 1))
            actions.append(Save(seen.block))
        elif not has_block(seen.ticket):  # first, since a card in progress without a block is a person's own work
            actions.append(Save(seen.block))
        actions.append(Move(Column.IN_PROGRESS))
    block = _with_lost_runs(seen)
    steps: list[TicketAction] = []
    if not seen.is_busy:
        notes, block = _take_stock(seen, block)
        actions += notes
        steps = _new_worker(seen, block, role) if seen.needs_worker else _follow_up(seen, block)
    if limit := _limit_reached(steps, block, settings):
        if block.followup_state is not Phase.HALTED:
            text = f"Stopped after {limit}. To carry on, run `pad fleet reset {seen.ticket.number}`."
            actions += _say_once(seen, NoticeKind.HALT, block.run, text)
        block = block.but(followup_state=Phase.HALTED)
        steps = []
    if block != seen.block:
        actions.append(Save(block))
    return actions + steps


def unsent(seen: TicketFacts) -> list[Feedback]:
    """Return what the worker has not been told, by any author. A new worker has been told nothing."""
    sent = () if seen.needs_worker else _with_lost_runs(seen).sent
    return [piece for piece in gather(seen.comments, seen.pull) if piece.key not in sent]


def _limit_reached(steps: Sequence[TicketAction], block: FleetBlock, settings: FleetSettings) -> str:
    """Return the count that forbids these steps, in words, or nothing."""
    for step in steps:
        if isinstance(step, CatchUp) and block.catch_up_count >= MAX_CATCH_UPS:
            return f"{block.catch_up_count} requests to catch up with the base branch"
        if isinstance(step, Launch | Nudge) and block.attempt and block.nudge_count >= settings.max_nudges:
            return f"{block.nudge_count} nudges"
    return ""


def _with_lost_runs(seen: TicketFacts) -> FleetBlock:
    """Return the block, with any launch or run counted that an interrupted tick did not record."""
    block = seen.block
    worker = seen.worker
    if worker and worker.attempt != block.attempt:
        if block.attempt:
            block = block.but(nudge_count=block.nudge_count + 1)
        block = block.of_attempt(seen.ticket, worker.attempt)
    if worker and worker.run != block.run:
        if block.run:
            block = block.but(nudge_count=block.nudge_count + 1)
        block = block.but(run=worker.run, followup_state=Phase.WORKING)
    return block


def _take_stock(seen: TicketFacts, block: FleetBlock) -> tuple[list[TicketAction], FleetBlock]:
    """File what the worker brought back, and note where its pull request stands."""
    worker = seen.worker
    pull = seen.pull
    if not worker:
        return [], block
    actions = _suggestions(seen.ticket, worker)
    phase = block.followup_state
    if worker.results or phase is Phase.WORKING:
        phase = Phase.IDLE
    question = ""
    if worker.results and not seen.needs_worker:
        question = messages.read_report(worker.results[0]).question
    if question:
        phase = Phase.ASKED
        text = f"The worker is stuck. Answer in a comment here, and it will carry on.\n\n{quoted(question)}"
        actions += _say_once(seen, NoticeKind.QUESTION, worker.run, text)
    if pull and pull.is_open:
        actions += _link(seen.ticket, pull, is_new=pull.id != block.pr_id)
        if phase is Phase.PULL_CLOSED:
            phase = Phase.IDLE
    elif pull and phase is Phase.IDLE and not worker.archived:
        phase = Phase.PULL_CLOSED
        text = f"{pull.url} is {pull.state.lower()}. Close this issue to free its slot, or comment with what is left."
        actions += _say_once(seen, NoticeKind.CLOSED, worker.run, text)
    block = block.but(followup_state=phase, read=worker.run, branch=worker.branch, pr_url="", pr_id="")
    if pull:
        block = block.but(pr_url=pull.url, pr_id=pull.id)
    return actions, block


def _link(ticket: Ticket, pull: Pull, is_new: bool) -> list[TicketAction]:
    """A person may take `Closes` out, for work that is only a part. The task's line is put back: CI reads it."""
    lines = []
    closes = rf"\b(close[sd]?|fix(e[sd])?|resolve[sd]?):? #{ticket.number}\b"
    if is_new and not re.search(closes, pull.body, re.IGNORECASE):
        lines.append(f"Closes #{ticket.number}")
    if ticket.task_id and messages.task_line(ticket) not in re.split(r"\r?\n", pull.body):
        lines.append(messages.task_line(ticket))
    return [Link(pull, tuple(lines))] if lines else []


def _follow_up(seen: TicketFacts, block: FleetBlock) -> list[TicketAction]:
    """Decide for a worker that is at rest."""
    pull = seen.pull
    if not seen.news and (pull or block.followup_state is Phase.ASKED):
        return []
    prompt = messages.follow_up(seen.ticket, pull, seen.news)
    told = block.but(sent=block.sent + seen.news_keys, followup_state=Phase.WORKING)
    if not pull or not all(piece.is_catch_up for piece in seen.news):
        why = "there was news" if seen.news else "it had finished with no pull request"
        return [Nudge(prompt, told.but(nudge_count=block.nudge_count + 1), _note(seen, told, why))]
    if block.followup_state is Phase.ASKED:
        return []  # the base can wait until the question is answered
    if pull.has_conflict or pull.head == block.refused_update:
        note = _note(seen, told, "GitHub could not merge the base branch in")
        return [CatchUp(prompt, told.but(catch_up_count=block.catch_up_count + 1), note)]
    # A new head would make the same failure news again, and cost a nudge for each move of the base.
    if pull.mergeable == "MERGEABLE" and not pull.jobs_that(CiState.FAILED):
        return [UpdateBranch(pull, block.but(refused_update=pull.head))]
    return []


def _new_worker(seen: TicketFacts, block: FleetBlock, role: str) -> list[TicketAction]:
    """Decide for a ticket whose worker has failed or is gone, or that has had none."""
    ticket = seen.ticket
    worker = seen.worker
    was_turned_down = block.followup_state is Phase.PULL_CLOSED and set(seen.news_keys) <= set(block.sent)
    if worker and was_turned_down and not _is_restart(seen):
        return []
    why, is_retry = _why_a_new_worker(seen, block)
    told = block.of_attempt(ticket, block.attempt + 1).but(sent=seen.news_keys)
    if is_retry:
        told = told.but(nudge_count=block.nudge_count + 1)
    branch = worker.branch if worker else ""
    prompt = messages.first_prompt(role, ticket, seen.pull, branch, seen.news)
    pull_url = seen.pull.url if seen.pull and seen.pull.is_open else ""
    launch = Launch(prompt, pull_url, told, _note(seen, told, why))
    if worker and not worker.archived:
        return [Stop(worker), launch]
    return [launch]


def _is_restart(seen: TicketFacts) -> bool:
    """Tell whether the worker was stopped because the card was moved. Cursor also archives an agent that expires."""
    worker = seen.worker
    return bool(worker and worker.archived and (seen.ticket.column == Column.READY or worker.status == "CANCELLED"))


def _why_a_new_worker(seen: TicketFacts, block: FleetBlock) -> tuple[str, bool]:
    """Return the reason, and whether it is a retry, which counts as a nudge."""
    if not block.attempt:
        return "the ticket was in Ready", False
    if not seen.worker:
        return f"worker {block.attempt} was deleted", True
    if seen.worker.failed:
        return f"worker {block.attempt} ended with the status {seen.worker.status}", True
    if _is_restart(seen):
        return "the ticket was put back in Ready", False
    return f"worker {block.attempt} had expired, or was archived", True


def _note(seen: TicketFacts, block: FleetBlock, why: str) -> RunNote:
    told = [redact(piece.summary) for piece in seen.news[:_MOST_NOTED]]
    if len(seen.news) > _MOST_NOTED:
        told.append(f"and {len(seen.news) - _MOST_NOTED} more")
    return RunNote(attempt=block.attempt, why=why, told=tuple(told))


def _suggestions(ticket: Ticket, worker: Worker) -> list[TicketAction]:
    origin = f"Noticed by the worker on #{ticket.number}. Read it before you move it to Ready."
    suggested = [found for result in worker.results for found in messages.read_report(result).tickets]
    return [File(found.title, f"{origin}\n\n{quoted(found.body or found.title)}") for found in suggested]


def _say_once(seen: TicketFacts, kind: NoticeKind, run: str, text: str) -> list[TicketAction]:
    said = notices(comment for comment in seen.comments if comment.ours)
    if any(notice.kind is kind and notice.run == run for notice in said):
        return []
    return [Say(notice_body(kind, run, text))]
