"""What the `pad fleet` commands do and say. `push` and `pull` are in `tasks`."""

import json
import re
from collections.abc import Callable, Sequence
from time import sleep
from typing import Any, NoReturn

from padwork.fleet.act import Overtaken, describe, save
from padwork.fleet.block import State, has_block, read_block, salvage_block
from padwork.fleet.connect import connect, open_board
from padwork.fleet.cursor import KEY_HELP as CURSOR_HELP
from padwork.fleet.github import KEY_HELP, address
from padwork.fleet.intake import file_ticket
from padwork.fleet.messages import worker_prompt
from padwork.fleet.service import Unavailable
from padwork.fleet.threads import Threads
from padwork.fleet.tick import Outcome, tick
from padwork.fleet.ticket import Column, Ticket
from padwork.workspace.errors import PadError
from padwork.workspace.files import read_if_there, write_text
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply
from padwork.workspace.secrets import redact
from padwork.workspace.settings import SETTINGS_FILE
from padwork.workspace.text import non_empty

LOG_LIMIT = 50
_DOING = {
    State.STARTING: "waiting for a worker",
    State.WORKING: "working",
    State.IDLE: "waiting for review",
    State.ASKED: "asked a question: answer on the issue",
    State.PULL_CLOSED: "its pull request is closed: close the issue, or comment",
    State.HALTED: "stopped: `pad fleet reset` lets it carry on",
}


def init(project: Project, repository: str, board_name: str) -> Reply:
    old = project.settings.fleet
    settings = old._replace(repository=repository or old.repository, project=board_name or old.project)
    address(settings)
    path = project.root / SETTINGS_FILE
    text = read_if_there(path)
    if settings != old and re.search(r"^\s*(\[\s*fleet\s*\]|fleet\s*[.=])", text, re.MULTILINE | re.IGNORECASE):
        raise PadError(
            f"{SETTINGS_FILE} already has settings for the fleet.", "edit them there, then `pad fleet init`."
        )
    with open_board(project, settings) as github:
        board = github.board
        if not board.writable:
            raise PadError(f"The token's account cannot write to {settings.repository}.", KEY_HELP)
        if board.missing:
            github.add_missing_columns()
    if settings != old:
        table = f"[fleet]\nrepository = {json.dumps(settings.repository)}\nproject = {json.dumps(settings.project)}\n"
        write_text(path, f"{text}\n{table}" if text else table)
    lines = [
        f"{board.url} has all four columns" + (f"; added {', '.join(board.missing)}." if board.missing else "."),
        f"Wherever ticks run, {KEY_HELP}",
        f"Also {CURSOR_HELP}",
        "Next: drag a ticket to Ready, then `pad fleet tick --dry-run`.",
    ]
    return Reply("\n".join(lines), {"url": board.url, "added": board.missing})


def tick_once(project: Project, dry_run: bool) -> Reply:
    return _told(_tick(project, dry_run), dry_run)


def tick_every(project: Project, seconds: int, dry_run: bool, show: Callable[[Reply], None]) -> NoReturn:
    """Until interrupted. A failed tick is shown, and the next one waits out any rate limit."""
    while True:
        outcome = _tick(project, dry_run)
        show(_told(outcome, dry_run))
        sleep(max([seconds, *(error.wait for _, error in outcome.problems if isinstance(error, Unavailable))]))


def _tick(project: Project, dry_run: bool) -> Outcome:
    address(project.settings.fleet)
    with connect(project, "GitHub") as github, connect(project, "Cursor") as cursor:
        return tick(github, cursor, project.settings.fleet, worker_prompt(project.root), dry_run=dry_run)


def _told(outcome: Outcome, dry_run: bool) -> Reply:
    lines = non_empty(dry_run and "Dry run: nothing was changed.", *outcome.lines())
    actions = [
        {"ticket": number, "action": type(action).__name__.lower(), "text": describe(action)}
        for number, action in outcome.actions
    ]
    problems = [
        {"ticket": number, "error": redact(error.cause), "next": error.fix} for number, error in outcome.problems
    ]
    return Reply(redact("\n".join(lines)), {"dry_run": dry_run, "actions": actions, "problems": problems}, not problems)


def status(project: Project) -> Reply:
    with open_board(project) as github:
        shown = {column: list(github.column(column)) for column in (Column.IN_PROGRESS, Column.READY)}
        github.require_columns()
        counts = {column: len(shown[column]) if column in shown else github.count(column) for column in Column}
    capacity = project.settings.fleet.capacity
    rows = [_row(ticket) for tickets in shown.values() for ticket in tickets]
    totals = " · ".join(f"{column} {count}" for column, count in counts.items())
    text = "\n".join([f"{github.board.url}: {totals} · capacity {capacity}", *map(_line, rows)])
    return Reply(text, {"columns": counts, "capacity": capacity, "tickets": rows})


def log(project: Project, words: Sequence[str]) -> Reply:
    with open_board(project) as github:
        rows = [_row(ticket) for ticket in github.search(words, LOG_LIMIT)]
    more = non_empty(len(rows) == LOG_LIMIT and f"These are the first {LOG_LIMIT}; more words narrow them.")
    return Reply("\n".join([*map(_line, rows), *more]) or "No ticket has those words.", {"tickets": rows})


def add(project: Project, title: str, body: str, ready: bool, force: bool) -> Reply:
    with open_board(project) as github:
        ticket, new = file_ticket(github, title, body, unlike=None if force else ())
        if new and ready:
            ticket = github.move(ticket, Column.READY)
    twin = f"already has that title, so nothing was filed: {ticket.url}\nNext: if yours differs, add --force."
    text = f"#{ticket.number} is in {ticket.column}: {ticket.url}" if new else f"#{ticket.number} {twin}"
    return Reply(text, {"number": ticket.number, "url": ticket.url, "column": ticket.column, "duplicate": not new})


def reset(project: Project, number: int) -> Reply:
    """Also mends a damaged block: the next tick finds the worker again at Cursor."""
    with open_board(project) as github:
        ticket = github.ticket(number)
        if not has_block(ticket):
            raise PadError(f"The fleet has not worked on #{number}.", "`pad fleet status` lists its tickets.")
        Threads(github).require_approved(ticket)
        block = salvage_block(ticket)
        state = State.IDLE if block.followup_state is State.HALTED else block.followup_state
        try:
            save(github, ticket, block._replace(nudge_count=0, followup_state=state))
        except Overtaken:
            raise PadError(f"A tick has just changed #{number}.", "run this again.") from None
    return Reply(f"#{number} is back at 0 nudges. The next tick carries on.", {"number": number, "nudge_count": 0})


def _row(ticket: Ticket) -> dict[str, Any]:
    block = salvage_block(ticket)
    return {
        "number": ticket.number,
        "title": ticket.title,
        "url": ticket.url,
        "column": ticket.column,
        "state": _state(ticket),
        "nudge_count": block.nudge_count,
        "pr_url": block.pr_url,
        "workers": [ticket.worker_url(attempt) for attempt in range(block.attempt, 0, -1)[:10]],
    }


def _state(ticket: Ticket) -> str:
    try:
        state = read_block(ticket).followup_state
    except PadError:
        return "its block is damaged: `pad fleet reset` mends it"
    if ticket.closed:
        return "closed"
    if ticket.column == Column.IN_PROGRESS and not has_block(ticket):
        return "a person's own: drag it to Ready to hand it over"
    if ticket.column == Column.IN_PROGRESS or state is State.HALTED:
        return _DOING[state]
    return f"blocked by {', '.join(f'#{number}' for number in ticket.blockers)}" if ticket.blockers else ""


def _line(row: dict[str, Any]) -> str:
    title = "".join(filter(str.isprintable, row["title"]))
    nudges = row["nudge_count"] and f"nudges {row['nudge_count']}"
    head = " · ".join(filter(None, [f"#{row['number']} {title}", row["column"], row["state"], nudges]))
    return "\n    ".join(filter(None, [head, row["pr_url"], *row["workers"]]))
