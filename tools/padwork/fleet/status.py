"""`pad fleet status`: the board, and what each ticket is waiting for. It needs GitHub alone."""

from collections.abc import Iterable
from typing import NamedTuple

from padwork.fleet.block import FleetBlock, Phase, has_block, read_block, salvage_block
from padwork.fleet.connect import open_board
from padwork.fleet.conversations import Conversations
from padwork.fleet.feedback import Feedback, gather
from padwork.fleet.github import GitHub
from padwork.fleet.marks import Notice, NoticeKind
from padwork.fleet.service import Unavailable, expected_shapes
from padwork.fleet.ticket import CiState, Column, Pull, Ticket, closed_as
from padwork.workspace.errors import PadError
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply
from padwork.workspace.settings import SETTINGS_FILE
from padwork.workspace.text import join_some, non_empty

_ACTIVE = (Column.IN_PROGRESS, Column.READY)
_CI_WORDS = {CiState.FAILED: "CI failed", CiState.CANCELLED: "CI was cancelled", CiState.RUNNING: "CI is running"}


class StatusRow(NamedTuple):
    number: int
    title: str
    url: str
    column: str
    state: str
    nudge_count: int
    pr_url: str
    workers: list[str]
    withheld: list[str]
    """The authors of comments that do not reach the worker."""


def status(project: Project) -> Reply:
    settings = project.settings.fleet
    with open_board(project) as github:
        listed = [ticket for column in _ACTIVE for ticket in github.listed_under(column)]
        github.require_columns()
        # GitHub's lists lag behind a move. Each card's own status, and the issues that changed last, do not.
        tickets = {ticket.number or ticket.unreadable: ticket for ticket in [*listed, *github.recently_changed()]}
        shown = [ticket for column in _ACTIVE for ticket in tickets.values() if ticket.column == column]
        counts = _column_counts(github, shown, listed)
        rows = rows_for(github, shown, settings.bots)
    totals = " · ".join(f"{column} {count}" for column, count in counts.items())
    lines = [f"{github.board.url}: {totals} · capacity {settings.capacity}", *map(show_row, rows), *_how_to_admit(rows)]
    data = {"columns": counts, "capacity": settings.capacity, "tickets": [row._asdict() for row in rows]}
    return Reply("\n".join(lines), data)


def _column_counts(github: GitHub, shown: list[Ticket], listed: list[Ticket]) -> dict[Column, int]:
    """Count each column. A card that has moved to Backlog or Done may still be `listed` under an active one."""
    counts = {}
    for column in Column:
        counts[column] = sum(ticket.column == column for ticket in shown)
    for column in (Column.BACKLOG, Column.DONE):
        moved_here = sum(ticket.column == column for ticket in listed)
        counts[column] = github.count(column) + moved_here
    return counts


def rows_for(github: GitHub, tickets: list[Ticket], bots: Iterable[str]) -> list[StatusRow]:
    conversations = Conversations(github)
    worked_on = [ticket for ticket in tickets if _is_worked_on(ticket)]
    conversations.prefetch(node for ticket in worked_on for node in (ticket.id, salvage_block(ticket).pr_id))
    return [_row(conversations, ticket, bots) for ticket in tickets]


def _is_worked_on(ticket: Ticket) -> bool:
    return ticket.column == Column.IN_PROGRESS and has_block(ticket) and not ticket.closed


def _row(conversations: Conversations, ticket: Ticket, bots: Iterable[str]) -> StatusRow:
    try:
        with expected_shapes():
            state, withheld = _state_and_withheld(conversations, ticket, bots)
    except Unavailable:
        raise
    except PadError as error:
        state = f"{error.cause} Next: {error.fix}"
        withheld = []
    block = salvage_block(ticket)
    workers = [ticket.worker_url(attempt) for attempt in range(block.attempt, 0, -1)[:10]]
    return StatusRow(
        ticket.number,
        ticket.title,
        ticket.url,
        ticket.column,
        state,
        block.nudge_count,
        block.pr_url,
        workers,
        withheld,
    )


def _state_and_withheld(conversations: Conversations, ticket: Ticket, bots: Iterable[str]) -> tuple[str, list[str]]:
    ticket.require_readable()
    if ticket.closed:
        return closed_as(ticket.closed), []
    block = read_block(ticket)
    if ticket.column == Column.IN_PROGRESS and not has_block(ticket):
        return "a person's own: drag it to Ready to hand it over", []
    if ticket.column in _ACTIVE:
        conversations.require_approved(ticket)
    halted = ""
    if block.followup_state is Phase.HALTED:
        halted = f"stopped: `pad fleet reset {ticket.number}` lets it carry on"
    if not _is_worked_on(ticket):
        return halted or _blocked_by(ticket), []
    comments = conversations.comments(ticket)
    pull = conversations.pull(block.pr_id, block.branch)
    trusted = []
    withheld = set()
    for piece in gather(comments, pull):
        if piece.comment and not conversations.is_trusted(piece.comment, bots):
            withheld.add(piece.comment.author)
        else:
            trusted.append(piece)
    is_unanswered = _is_unanswered(conversations.notices(ticket), trusted)
    return halted or _work_state(block, pull, trusted, is_unanswered), sorted(withheld)


def _blocked_by(ticket: Ticket) -> str:
    reasons = []
    for blocker in ticket.unmet_blockers:
        if blocker.closed:
            reasons.append(f"#{blocker.number}, which was {closed_as(blocker.closed)} (reopen it, or remove the link)")
        else:
            reasons.append(f"#{blocker.number}")
    return f"blocked by {', '.join(reasons)}" if reasons else ""


def _is_unanswered(notices: list[Notice], feedback: list[Feedback]) -> bool:
    """Tell whether the worker has asked something, and no person has written since."""
    questions = [notice.comment for notice in notices if notice.kind is NoticeKind.QUESTION]
    if not questions:
        return False
    comments = [piece.comment for piece in feedback if piece.comment]
    by_people = [comment for comment in comments if comment.ours or not comment.by_a_bot]
    return all(comment.created_at < questions[-1].created_at for comment in by_people)


def _work_state(block: FleetBlock, pull: Pull | None, feedback: list[Feedback], is_unanswered: bool) -> str:
    if block.followup_state is Phase.STARTING:
        return "waiting for a worker"
    states = []
    if block.followup_state is Phase.WORKING:
        states.append("working")
    else:
        states += _pull_states(pull)
        if any(piece.key not in block.sent and not piece.is_catch_up for piece in feedback):
            states.append("the next tick sends the worker news")
    if is_unanswered:
        states.append("asked a question: answer on the issue")
    return "; ".join(states) or ("waiting for review" if pull else "no pull request yet")


def _pull_states(pull: Pull | None) -> list[str]:
    """Return what keeps the pull request from being ready for review."""
    if not pull:
        return []
    if not pull.is_open:
        return [f"its pull request is {pull.state.lower()}: close the issue, or comment"]
    states = []
    if pull.is_draft:
        states.append("its pull request is a draft")
    if pull.has_conflict:
        states.append(f"it conflicts with {pull.base}")
    for state, words in _CI_WORDS.items():
        if jobs := pull.jobs_that(state):
            states.append(f"{words}: {join_some(job.name for job in jobs)}")
    return states


def show_row(row: StatusRow) -> str:
    parts = non_empty(f"#{row.number or '?'} {row.title}".strip(), row.column, row.state)
    if row.nudge_count:
        parts.append(f"nudges {row.nudge_count}")
    lines = [" · ".join(parts), *non_empty(row.pr_url), *row.workers]
    if row.withheld:
        lines.append(f"Withheld from the worker: comments by {', '.join(row.withheld)}")
    return "\n    ".join(map(printable, lines))


def _how_to_admit(rows: list[StatusRow]) -> list[str]:
    authors = {author for row in rows for author in row.withheld}
    bots = sorted(author.removesuffix("[bot]") for author in authors if author.endswith("[bot]"))
    lines = []
    if len(bots) < len(authors):
        lines.append("A person's comments reach a worker only if they have write access. Repeat what you agree with.")
    if bots:
        lines.append(f'To admit a reviewing bot, list it under [fleet] in {SETTINGS_FILE}: bots = ["{bots[0]}"]')
    return lines


def printable(line: str) -> str:
    """Return other people's text without the characters that would control a terminal."""
    return "".join(filter(str.isprintable, line))
