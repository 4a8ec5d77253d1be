"""What `pad fleet init`, `tick`, `add` and `reset` do and say. The other commands have a module each."""

from collections.abc import Callable
from time import sleep
from typing import NoReturn

import tomlkit

from padwork.fleet.act import Overtaken, save
from padwork.fleet.actions import describe
from padwork.fleet.block import Phase, has_block, salvage_block
from padwork.fleet.connect import CURSOR, GITHUB, SLACK, connect, connect_to_slack, open_board
from padwork.fleet.conversations import Conversations
from padwork.fleet.github import address_of
from padwork.fleet.intake import file_ticket
from padwork.fleet.messages import worker_prompt
from padwork.fleet.outcome import TickOutcome
from padwork.fleet.service import Unavailable
from padwork.fleet.tick import tick
from padwork.fleet.ticket import Column
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.files import read_if_there, write_text
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply
from padwork.workspace.secrets import redact
from padwork.workspace.settings import SETTINGS_FILE, FleetSettings


def init(project: Project, repository: str, board_name: str) -> Reply:
    old = project.settings.fleet
    settings = old._replace(repository=repository or old.repository, project=board_name or old.project)
    address_of(settings)
    with open_board(project, settings) as github:
        board = github.board
        if not board.writable:
            cause = f"The token's account cannot write to {settings.repository}."
            raise PadError(cause, GITHUB.key_help, ErrorKind.BAD_KEY)
        if board.missing_columns:
            github.add_missing_columns()
    if settings != old:
        _save_settings(project, settings)
    added = f"; added {', '.join(board.missing_columns)}" if board.missing_columns else ""
    lines = [
        f"{board.url} has all four columns{added}.",
        f"Wherever ticks run, {GITHUB.key_help}",
        f"Also {CURSOR.key_help}",
        "Next: drag a ticket to Ready, then `pad fleet tick --dry-run`.",
    ]
    return Reply("\n".join(lines), {"url": board.url, "added": board.missing_columns})


def _save_settings(project: Project, settings: FleetSettings) -> None:
    path = project.root / SETTINGS_FILE
    document = tomlkit.parse(read_if_there(path).removeprefix("\ufeff"))
    table = document.setdefault("fleet", tomlkit.table())
    table["repository"] = settings.repository
    table["project"] = settings.project
    write_text(path, tomlkit.dumps(document))


def tick_once(project: Project, dry_run: bool) -> Reply:
    return _tick_reply(_tick(project, dry_run), dry_run)


def tick_every(project: Project, seconds: int, dry_run: bool, show: Callable[[Reply], None]) -> NoReturn:
    """Tick until interrupted. A failed tick is shown, and the next one waits out any rate limit but Slack's."""
    while True:
        outcome = _tick(project, dry_run)
        show(_tick_reply(outcome, dry_run))
        limits = [error for _, error in outcome.problems if isinstance(error, Unavailable)]
        sleep(max([seconds, *(limit.wait for limit in limits if limit.service != SLACK.name)]))


def _tick(project: Project, dry_run: bool) -> TickOutcome:
    settings = project.settings.fleet
    address_of(settings)
    slack = None
    setting_up = TickOutcome()
    if settings.slack_channel:
        with setting_up.as_a_whole():  # a fault in Slack's settings does not stop the board
            slack = connect_to_slack(project)
    with connect(project, GITHUB) as github, connect(project, CURSOR) as cursor:
        outcome = tick(github, cursor, settings, worker_prompt(project.root), slack=slack, dry_run=dry_run)
    outcome.problems += setting_up.problems
    return outcome


def _tick_reply(outcome: TickOutcome, dry_run: bool) -> Reply:
    lines = outcome.lines()
    if dry_run:
        lines.insert(0, "Dry run: nothing was changed.")
    actions = [
        {"ticket": number, "action": type(action).__name__.lower(), "text": redact(describe(action))}
        for number, action in outcome.actions
    ]
    problems = [
        {"ticket": number, "kind": error.kind, "error": redact(error.cause), "next": error.fix}
        for number, error in outcome.problems
    ]
    return Reply(redact("\n".join(lines)), {"dry_run": dry_run, "actions": actions, "problems": problems}, not problems)


def add(project: Project, title: str, body: str, ready: bool, force: bool) -> Reply:
    with open_board(project) as github:
        ticket, is_new = file_ticket(github, title, body, force=force)
        if is_new and ready:
            ticket = github.move(ticket, Column.READY)
    data = {"number": ticket.number, "url": ticket.url, "column": ticket.column, "duplicate": not is_new}
    if is_new:
        return Reply(f"#{ticket.number} is in {ticket.column}: {ticket.url}", data)
    said = f"#{ticket.number} already has that title, so nothing was filed: {ticket.url}"
    return Reply(f"{said}\nNext: if yours differs, add --force.", data)


def reset(project: Project, number: int) -> Reply:
    """Clear the ticket's counts. This also mends a damaged block: the next tick finds the worker again at Cursor."""
    with open_board(project) as github:
        ticket = github.ticket(number)
        if not has_block(ticket):
            fix = "`pad fleet status` lists its tickets."
            raise PadError(f"The fleet has not worked on #{number}.", fix, ErrorKind.NOT_FOUND)
        Conversations(github).require_approved(ticket)
        block = salvage_block(ticket).but(nudge_count=0, catch_up_count=0)
        if block.followup_state is Phase.HALTED:
            block = block.but(followup_state=Phase.IDLE)
        try:
            save(github, ticket, block)
        except Overtaken:
            raise PadError(f"A tick has just changed #{number}.", "run this again.", ErrorKind.BUSY) from None
    return Reply(f"#{number} is back at 0 nudges. The next tick carries on.", {"number": number, "nudge_count": 0})
