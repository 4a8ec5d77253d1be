"""The rules of a tick: pure functions from what was read to a list of actions.

A ticket's actions run in order and stop at the first that fails. Each list is ordered so that the next tick can carry
on from any point in it: whatever is recorded in the block has already happened.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from padwork.fleet import messages
from padwork.fleet.block import Block, State, has_block, salvage_block
from padwork.fleet.feedback import MARK, Feedback, gather, quoted
from padwork.fleet.ticket import Column, Comment, Pull, Ticket, Worker
from padwork.workspace.settings import FleetSettings


class Save(NamedTuple):
    block: Block


class Move(NamedTuple):
    column: Column


class Launch(NamedTuple):
    prompt: str
    pull_url: str
    block: Block
    """Saved once Cursor has taken the prompt; likewise a nudge's."""


class Nudge(NamedTuple):
    prompt: str
    block: Block


class Stop(NamedTuple):
    worker: Worker


class Say(NamedTuple):
    text: str


class File(NamedTuple):
    title: str
    body: str


class Link(NamedTuple):
    """Make merging the pull request close the issue."""

    pull: Pull


Action = Save | Move | Launch | Nudge | Stop | Say | File | Link


class Seen(NamedTuple):
    """All that was read about one ticket."""

    ticket: Ticket
    block: Block
    worker: Worker | None
    comments: tuple[Comment, ...] = ()
    pull: Pull | None = None
    writers: frozenset[str] = frozenset()


def excess(held: Sequence[Ticket], capacity: int) -> set[int]:
    """The fleet's tickets that In Progress has no room for: those with the least work to lose, then the lowest."""
    blocks = {ticket.number: salvage_block(ticket) for ticket in held if has_block(ticket) and not ticket.closed}
    return set(sorted(blocks, key=lambda number: (not blocks[number].pr_url, not blocks[number].attempt))[capacity:])


def may_start(ticket: Ticket, block: Block, settings: FleetSettings) -> bool:
    halted = block.followup_state is State.HALTED and block.nudge_count >= settings.max_nudges
    return not ticket.blockers and not halted


def release(ticket: Ticket, worker: Worker | None) -> list[Action]:
    """For a ticket that was closed, dragged out or found in excess."""
    moves: list[Action] = []
    if ticket.column == Column.IN_PROGRESS or (ticket.closed and ticket.column == Column.READY):
        moves.append(Move(Column.DONE if ticket.closed else Column.READY))
    if not worker or (worker.archived and not worker.busy):
        return moves
    stop = [*_suggestions(ticket, worker), Stop(worker)]
    return [*stop, *moves] if worker.busy else [*moves, *stop]


def tend(seen: Seen, settings: FleetSettings, role: str) -> list[Action]:
    """For a ticket that has a slot, or is being given one."""
    ticket, actions = seen.ticket, list[Action]()
    if ticket.column == Column.READY:
        # The block comes first: a card in progress without one is a person's own work.
        actions += [] if has_block(ticket) else [Save(seen.block)]
        actions.append(Move(Column.IN_PROGRESS))
    block, steps = _caught_up(seen), list[Action]()
    if not (seen.worker and seen.worker.busy):
        notes, block = _take_stock(seen, block)
        actions += notes
        steps = _next_steps(seen, block, settings, role)
    if steps and block.attempt and block.nudge_count >= settings.max_nudges:
        text = f"Stopped after {block.nudge_count} nudges. To carry on, run `pad fleet reset {ticket.number}`."
        actions += [] if block.followup_state is State.HALTED else _say_once(seen, f"halt {block.run}", text)
        block, steps = block._replace(followup_state=State.HALTED), []
    return [*actions, *([Save(block)] if block != seen.block else []), *steps]


def unsent(seen: Seen) -> list[Feedback]:
    """What the worker has not been told, by any author. A new worker has been told nothing."""
    sent = () if _needs_worker(seen) else _caught_up(seen).sent
    return [piece for piece in gather(seen.comments, seen.pull) if piece.key not in sent]


def _needs_worker(seen: Seen) -> bool:
    return not seen.worker or seen.worker.archived or seen.worker.failed


def _caught_up(seen: Seen) -> Block:
    """The block, with any launch or run counted that an interrupted tick did not record."""
    block, worker = seen.block, seen.worker
    if worker and worker.attempt != block.attempt:
        count = block.nudge_count + bool(block.attempt)
        block = block.of_attempt(seen.ticket, worker.attempt)._replace(nudge_count=count)
    if worker and worker.run != block.run:
        count = block.nudge_count + bool(block.run)
        block = block._replace(run=worker.run, followup_state=State.WORKING, nudge_count=count)
    return block


def _take_stock(seen: Seen, block: Block) -> tuple[list[Action], Block]:
    """File what the worker brought back, and note where its pull request stands."""
    ticket, worker, pull, actions = seen.ticket, seen.worker, seen.pull, list[Action]()
    if not worker:
        return actions, block
    state = State.IDLE if block.followup_state is State.WORKING else block.followup_state
    if worker.results:
        actions += _suggestions(ticket, worker)
        question = "" if _needs_worker(seen) else messages.read_report(worker.results[0]).question
        state = State.ASKED if question else State.IDLE
        if question:
            text = f"The worker is stuck. Answer in a comment here, and it will carry on.\n\n{quoted(question)}"
            actions += _say_once(seen, f"question {worker.run}", text)
    if pull and pull.open:
        closes = re.search(rf"\b(close[sd]?|fix(e[sd])?|resolve[sd]?):? #{ticket.number}\b", pull.body, re.IGNORECASE)
        actions += [Link(pull)] if pull.id != block.pr_id and not closes else []
        state = State.IDLE if state is State.PULL_CLOSED else state
    elif pull and state is State.IDLE and not worker.archived:
        state = State.PULL_CLOSED
        text = f"{pull.url} is {pull.state.lower()}. Close this issue to free its slot, or comment with what is left."
        actions += _say_once(seen, f"closed {worker.run}", text)
    url, pull_id = (pull.url, pull.id) if pull else ("", "")
    return actions, block._replace(
        followup_state=state, read=worker.run, branch=worker.branch, pr_url=url, pr_id=pull_id
    )


def _next_steps(seen: Seen, block: Block, settings: FleetSettings, role: str) -> list[Action]:
    ticket, worker, pull = seen.ticket, seen.worker, seen.pull
    trusted = {"", *seen.writers, *(f"{bot.lower().removesuffix('[bot]')}[bot]" for bot in settings.bots)}
    news = [piece for piece in unsent(seen) if piece.author in trusted]
    keys = tuple(dict.fromkeys(piece.key for piece in news))
    if not _needs_worker(seen):
        if not news and (pull or block.followup_state is State.ASKED):
            return []
        after = block._replace(nudge_count=block.nudge_count + 1, sent=block.sent + keys, followup_state=State.WORKING)
        return [Nudge(messages.follow_up(ticket, pull, news), after)]
    # A restart after a person dragged the card out is no retry of ours. Cursor also archives an agent that expires.
    restart = bool(worker and worker.archived and (ticket.column == Column.READY or worker.status == "CANCELLED"))
    if worker and not restart and block.followup_state is State.PULL_CLOSED and set(keys) <= set(block.sent):
        return []
    retry = (worker.failed or not restart) if worker else bool(block.attempt)
    after = block.of_attempt(ticket, block.attempt + 1)._replace(nudge_count=block.nudge_count + retry, sent=keys)
    prompt = messages.first_prompt(role, ticket, pull, worker.branch if worker else "", news)
    launch = Launch(prompt, pull.url if pull and pull.open else "", after)
    return [Stop(worker), launch] if worker and not worker.archived else [launch]


def _suggestions(ticket: Ticket, worker: Worker) -> list[Action]:
    origin = f"Noticed by the worker on #{ticket.number}. Read it before you move it to Ready."
    tickets = [found for result in worker.results for found in messages.read_report(result).tickets]
    return [File(title, f"{origin}\n\n{quoted(body or title)}") for title, body in tickets]


def _say_once(seen: Seen, key: str, text: str) -> list[Action]:
    mark = f"{MARK} {key} -->"
    said = any(comment.ours and comment.body.startswith(mark) for comment in seen.comments)
    return [] if said else [Say(f"{mark}\n{text}")]
