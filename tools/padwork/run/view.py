"""What a run shows while it goes: a live panel on a terminal, plain lines otherwise. Both go to stderr."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from padwork.llm.spend import money
from padwork.run.records import Stage
from padwork.scratchpad.board import State
from padwork.workspace.secrets import redact
from padwork.workspace.text import one_line

_ROWS = 12


class Row(NamedTuple):
    """A task that the run holds."""

    task: str
    title: str
    stage: Stage


class Progress(NamedTuple):
    states: Counter[State]
    rows: list[Row]
    workers: int
    usd: float


class View(NamedTuple):
    say: Callable[[str], None]
    show: Callable[[Progress], None] = lambda progress: None


@contextmanager
def open_view() -> Iterator[View]:
    if not sys.stderr.isatty():
        yield View(_print)
        return
    from rich.console import Console
    from rich.live import Live
    from rich.panel import Panel
    from rich.text import Text

    with Live(console=Console(stderr=True), transient=True) as live:

        def say(text: str) -> None:
            live.console.print(Text(_timed(text)))

        def show(progress: Progress) -> None:
            body = Text(_body(progress.rows), no_wrap=True, overflow="ellipsis")
            width = live.console.width - 3  # an echoed ^C must not wrap, or a line of the panel stays behind
            live.update(
                Panel(body, title=_title(progress), subtitle=f"priced spend {money(progress.usd)}", width=width)
            )

        yield View(say, show)


def _title(progress: Progress) -> str:
    stages = Counter(row.stage for row in progress.rows)
    counts = (
        f"workers {stages[Stage.ATTEMPT]}/{progress.workers}",
        f"queue {progress.states[State.TODO]}",
        f"landing {stages[Stage.LAND]}",
        f"done {progress.states[State.DONE]}",
        f"blocked {progress.states[State.BLOCKED]}",
    )
    return " · ".join(counts)


def _body(rows: list[Row]) -> str:
    lines = [f"{row.task:<8} {row.stage:<15} {_printable(row.title)}" for row in rows[:_ROWS]]
    if len(rows) > _ROWS:
        lines.append(f"and {len(rows) - _ROWS} more")
    return "\n".join(lines) or "Planning or judging."


def _print(text: str) -> None:
    with suppress(OSError):  # a closed pipe or a full disk must not end the run in the middle of a step
        sys.stderr.write(_timed(text) + "\n")
        sys.stderr.flush()


def _timed(text: str) -> str:
    return f"{time.strftime('%H:%M:%S')} {_printable(text)}"


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, one_line(redact(text))))
