"""`pad fleet log`: a search of the tickets, or one ticket's story."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from padwork.fleet.block import FleetBlock, RunNote, salvage_block
from padwork.fleet.connect import CURSOR, connect, open_board
from padwork.fleet.cursor import Cursor
from padwork.fleet.service import Json, expected_shapes
from padwork.fleet.status import printable, rows_for, show_row
from padwork.fleet.ticket import Ticket
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply
from padwork.workspace.secrets import redact

MOST_FOUND = 50
_NOT_NOTED = "the reason is not on record (it may have been typed in Cursor)"


class RunStory(NamedTuple):
    worker: int
    why: str
    told: list[str]
    started_at: str = ""
    status: str = ""
    reply: str = ""


def log(project: Project, words: Sequence[str]) -> Reply:
    if number := re.fullmatch(r"#?([0-9]{1,9})", " ".join(words)):
        return _story(project, int(number[1]))
    with open_board(project) as github:
        tickets = list(islice(github.search(words, page_size=MOST_FOUND), MOST_FOUND))
        rows = rows_for(github, tickets, project.settings.fleet.bots)
    lines = [show_row(row) for row in rows]
    if len(rows) == MOST_FOUND:
        lines.append(f"These are the first {MOST_FOUND}; more words narrow them.")
    return Reply("\n".join(lines) or "No ticket has those words.", {"tickets": [row._asdict() for row in rows]})


def _story(project: Project, number: int) -> Reply:
    with open_board(project) as github:
        ticket = github.ticket(number)
        if not ticket.id:
            raise PadError(f"There is no issue #{number}.", "`pad fleet log WORDS` searches.", ErrorKind.NOT_FOUND)
        [row] = rows_for(github, [ticket], project.settings.fleet.bots)
    block = salvage_block(ticket)
    runs, problem = _runs_by_worker(project, github.board_name, ticket, block)
    lines = [show_row(row._replace(workers=[]))]
    stories = []
    for worker in range(1, block.attempt + 1):
        notes = [note for note in block.history if note.attempt == worker]
        its_stories = _run_stories(worker, notes, runs.get(worker, []))
        stories += its_stories
        lines += ["", f"Worker {worker}: {ticket.worker_url(worker)}"]
        for position, story in enumerate(its_stories, 1):
            lines += map(printable, _show_run(position, story))
    if not block.attempt:
        lines.append("No worker has had it.")
    if problem:
        lines += ["", f"The workers' replies are left out. {problem}"]
    data = {"tickets": [row._asdict()], "runs": [story._asdict() for story in stories]}
    return Reply("\n".join(lines), data)


def _runs_by_worker(
    project: Project, board_name: str, ticket: Ticket, block: FleetBlock
) -> tuple[dict[int, list[Json]], PadError | None]:
    """Return what Cursor has of each worker's runs, or the reason why it cannot be asked."""
    if not block.attempt:
        return {}, None
    try:
        with connect(project, CURSOR) as service, expected_shapes():
            cursor = Cursor(service, board_name)
            return {worker: cursor.all_runs(ticket.worker_id(worker)) for worker in range(1, block.attempt + 1)}, None
    except PadError as error:
        return {}, error


def _run_stories(worker: int, notes: list[RunNote], runs: list[Json]) -> list[RunStory]:
    """Join what the ticket remembers of each run to what Cursor does."""
    if not runs:
        return [RunStory(worker, note.why, list(note.told)) for note in notes]
    noted = {note.run: note for note in notes}
    stories = []
    for run in runs:
        note = noted.get(run["id"], RunNote(attempt=worker, why=_NOT_NOTED))
        reply = redact(str(run.get("result") or ""))
        stories.append(RunStory(worker, note.why, list(note.told), run.get("createdAt", ""), run["status"], reply))
    return stories


def _show_run(position: int, story: RunStory) -> list[str]:
    when = f", {story.started_at}" if story.started_at else ""
    lines = [f"  Run {position}{when}: {story.why}."]
    if position == 1:
        lines.append("    Told: the ticket.")
    lines += [f"    Told: {told}" for told in story.told]
    if story.reply:
        lines.append(f"    Replied ({story.status.lower()}):")
        lines += [f"      {line}" for line in story.reply.splitlines()]
    elif story.status:
        lines.append(f"    No reply ({story.status.lower()}).")
    return lines
