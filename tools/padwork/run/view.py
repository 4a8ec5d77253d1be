"""What a run shows while it goes: a live panel on a terminal, plain lines otherwise. Both go to stderr."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from padwork.llm.spend import money
from padwork.scratchpad.board import State
from padwork.workspace.secrets import redact

_ROWS = 12


class Progress(NamedTuple):
    states: Counter[State]
    held: list[tuple[str, str, str]]
    """Each task that the run holds: its id, title and stage."""
    workers: int
    usd: float


class View(NamedTuple):
    say: Callable[[str], None]
    show: Callable[[Progress], None] = lambda progress: None


def _line(text: str) -> str:
    return f"{time.strftime('%H:%M:%S')} {_plain(text)}"


def _plain(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(redact(text).split())))


def _print(text: str) -> None:
    with suppress(OSError):  # a closed pipe or a full disk must not end the run in the middle of a step
        sys.stderr.write(_line(text) + "\n")
        sys.stderr.flush()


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

        def show(progress: Progress) -> None:
            stages = Counter(stage for *_, stage in progress.held)
            title = (
                f"workers {stages['working']}/{progress.workers} · queue {progress.states[State.TODO]}"
                f" · landing {stages['landing']} · done {progress.states[State.DONE]}"
                f" · blocked {progress.states[State.BLOCKED]}"
            )
            rows = [f"{task:<8} {stage:<15} {_plain(name)}" for task, name, stage in progress.held[:_ROWS]]
            if len(progress.held) > _ROWS:
                rows.append(f"and {len(progress.held) - _ROWS} more")
            body = Text("\n".join(rows) or "Planning or judging.", no_wrap=True, overflow="ellipsis")
            width = live.console.width - 3  # an echoed ^C must not wrap, or a line of the panel stays behind
            live.update(Panel(body, title=title, subtitle=f"priced spend {money(progress.usd)}", width=width))

        yield View(lambda text: live.console.print(Text(_line(text))), show)
