"""Carrying out one ticket's actions."""

from padwork.fleet.block import Block, salvage_block, with_block
from padwork.fleet.cursor import Cursor
from padwork.fleet.decide import Action, File, Launch, Link, Move, Nudge, Save, Say, Stop
from padwork.fleet.github import GitHub
from padwork.fleet.intake import file_ticket
from padwork.fleet.threads import Threads
from padwork.fleet.ticket import Ticket
from padwork.workspace.secrets import redact


class Overtaken(Exception):
    """Another tick or a person got there first. What was decided is out of date, and the next tick decides afresh."""


def describe(action: Action) -> str:
    match action:
        case Save(block):
            return f"record: {block.followup_state}"
        case Move(column):
            return f"move to {column}"
        case Launch(_, pull_url, block):
            return f"launch worker {block.attempt}" + (f" on {pull_url}" if pull_url else "") + f": {block.worker_url}"
        case Nudge(_, block):
            return f"send follow-up {block.nudge_count}"
        case Stop(worker):
            return f"stop worker {worker.attempt}"
        case Say(text):
            return f"comment: {text.splitlines()[1]}"
        case File(title):
            return f"file in Backlog, unless it is a duplicate: {title!r}"
        case Link(pull):
            return f"make {pull.url} close the issue"


def perform(action: Action, ticket: Ticket, github: GitHub, cursor: Cursor, model: str) -> Ticket:
    """Returns the ticket as the action left it."""
    match action:
        case Save(block):
            return save(github, ticket, block)
        case Move(column):
            now = _read_again(github, ticket)
            if (now.column, now.closed) != (ticket.column, ticket.closed):
                raise Overtaken
            return github.move(ticket, column)
        case Launch(prompt, pull_url, block):
            run = cursor.launch(ticket, block.attempt, prompt, github.board, pull_url, model)
            # If the attempt already existed, we cannot know what it was told.
            return save(github, ticket, block._replace(run=run, sent=block.sent if run else ()))
        case Nudge(prompt, block):
            if not (run := cursor.nudge(block.worker_id, prompt)):
                raise Overtaken
            return save(github, ticket, block._replace(run=run))
        case Stop(worker):
            if not cursor.stop(worker):
                raise Overtaken
        case Say(text):
            github.change("Say", subjectId=ticket.id, body=redact(text))
        case File(title, body):
            file_ticket(github, title, body)
        case Link(pull):
            github.change("EditPull", pullRequestId=pull.id, body=f"{pull.body}\n\nCloses #{ticket.number}")
    return ticket


def save(github: GitHub, ticket: Ticket, block: Block) -> Ticket:
    """GitHub has no conditional write, so the body is read again just before it is replaced."""
    now = _read_again(github, ticket)
    if not now.id or salvage_block(now) != salvage_block(ticket):
        raise Overtaken
    body = with_block(now.body, block)
    github.change("EditIssue", id=ticket.id, body=body)
    return ticket._replace(body=body)


def _read_again(github: GitHub, ticket: Ticket) -> Ticket:
    now = github.ticket(ticket.number)
    if (now.title, now.body) != (ticket.title, ticket.body):
        Threads(github).require_approved(now)
    return now
