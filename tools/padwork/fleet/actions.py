"""What a tick can do for a ticket. `decide` chooses among these, and `act` carries them out."""

from typing import NamedTuple

from padwork.fleet.block import FleetBlock, RunNote
from padwork.fleet.ticket import Column, Pull, Worker


class Save(NamedTuple):
    block: FleetBlock


class Move(NamedTuple):
    column: Column


class Launch(NamedTuple):
    prompt: str
    pull_url: str
    block: FleetBlock
    """It is saved, with the note, once Cursor has taken the prompt. So is a follow-up's."""
    note: RunNote


class Nudge(NamedTuple):
    prompt: str
    block: FleetBlock
    note: RunNote


class CatchUp(NamedTuple):
    """A follow-up that only asks the worker to merge the base branch."""

    prompt: str
    block: FleetBlock
    note: RunNote


class UpdateBranch(NamedTuple):
    """Have GitHub merge the base into the pull request's branch."""

    pull: Pull
    block_if_refused: FleetBlock


class Stop(NamedTuple):
    worker: Worker


class Say(NamedTuple):
    body: str


class File(NamedTuple):
    title: str
    body: str


class Link(NamedTuple):
    """Add lines to the pull request's description, to name the issue that it closes and the task that it does."""

    pull: Pull
    lines: tuple[str, ...]


class SlackStep(NamedTuple):
    """Something done for Slack, which `slack` decides and carries out itself."""

    text: str


class Note(NamedTuple):
    """A line about the tick as a whole."""

    text: str
    is_book_keeping: bool = False


TicketAction = Save | Move | Launch | Nudge | CatchUp | UpdateBranch | Stop | Say | File | Link
Action = TicketAction | SlackStep | Note


def is_book_keeping(action: Action) -> bool:
    return isinstance(action, Save) or (isinstance(action, Note) and action.is_book_keeping)


def describe(action: Action) -> str:
    match action:
        case Save(block):
            return f"record: {block.followup_state}"
        case Move(column):
            return f"move to {column}"
        case Launch(_, pull_url, block):
            where = f" on {pull_url}" if pull_url else ""
            return f"launch worker {block.attempt}{where}: {block.worker_url}"
        case Nudge(_, block):
            return f"send follow-up {block.nudge_count}"
        case CatchUp():
            return "ask the worker to catch up with the base"
        case UpdateBranch(pull):
            return f"ask GitHub to update the branch of {pull.url}"
        case Stop(worker):
            return f"stop worker {worker.attempt}"
        case Say(body):
            return f"comment: {body.splitlines()[1]}"
        case File(title):
            return f"file in Backlog, unless it is a duplicate: {title!r}"
        case Link(pull, lines):
            return f"add to the description of {pull.url}: {', '.join(lines)}"
        case SlackStep(text) | Note(text):
            return text
