"""Carrying out one ticket's actions."""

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
from padwork.fleet.block import FleetBlock, salvage_block, with_block
from padwork.fleet.conversations import Conversations
from padwork.fleet.cursor import Cursor
from padwork.fleet.edits import edit_body
from padwork.fleet.github import GitHub
from padwork.fleet.intake import file_ticket
from padwork.fleet.service import ServiceRefused
from padwork.fleet.ticket import Ticket


class Overtaken(Exception):
    """Another tick or a person got there first. What was decided is out of date, and the next tick decides afresh."""


def perform(action: TicketAction, ticket: Ticket, github: GitHub, cursor: Cursor, model: str) -> Ticket:
    """Carry out the action, and return the ticket as it left it."""
    match action:
        case Save(block):
            return save(github, ticket, block)
        case Move(column):
            now = read_again(github, ticket)
            if (now.column, now.closed) != (ticket.column, ticket.closed):
                raise Overtaken
            return github.move(ticket, column)
        case Launch(prompt, pull_url, block, note):
            run = cursor.launch(ticket, block.attempt, prompt, github.board, pull_url, model)
            if not run:  # the attempt already existed, so we cannot know what it was told
                return save(github, ticket, block.but(sent=()))
            return save(github, ticket, block.with_run(run, note))
        case Nudge(prompt, block, note) | CatchUp(prompt, block, note):
            run = cursor.follow_up(block.worker_id, prompt)
            if not run:
                raise Overtaken
            return save(github, ticket, block.with_run(run, note))
        case UpdateBranch(pull, block_if_refused):
            try:
                github.change("UpdateBranch", pullRequestId=pull.id, expectedHeadOid=pull.head)
            except ServiceRefused:
                return save(github, ticket, block_if_refused)
        case Stop(worker):
            if not cursor.stop(worker):
                raise Overtaken
        case Say(body):
            github.comment(ticket, body)
        case File(title, body):
            file_ticket(github, title, body)
        case Link(pull, lines):
            github.change("EditPull", pullRequestId=pull.id, body="\n\n".join([pull.body, *lines]))
    return ticket


def save(github: GitHub, ticket: Ticket, block: FleetBlock) -> Ticket:
    """Write the block into the body as it is now, unless someone else has changed the block."""
    now = read_again(github, ticket)
    if not now.id or salvage_block(now) != salvage_block(ticket):
        raise Overtaken
    saved = edit_body(github, now, lambda body: with_block(body, block))
    return ticket._replace(body=saved.body)


def read_again(github: GitHub, ticket: Ticket) -> Ticket:
    """Return the ticket as it is now. Raise if its author has just changed it, and that needs approval."""
    now = github.ticket(ticket.number)
    if (now.title, now.body) != (ticket.title, ticket.body):
        Conversations(github).require_approved(now)
    return now
