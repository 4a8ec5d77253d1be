"""The live board: `pad status`, shown again whenever it changes."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

from padwork.protocol import queries
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store
from padwork.workspace.errors import PadError
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply
from padwork.workspace.secrets import redact

_PAUSE = 0.25
_STYLES = {"blocked": "red", "review": "yellow", "doing": "blue", "done": "green", "dropped": "dim"}


class _Onlooker(Store):
    """Notices no loss: it may see a half-saved file, and a loss is told only once, to whoever can act on it."""

    def read(self) -> Plan:
        return self.peek()


def watch(project: Project, everything: bool, as_json: bool) -> None:
    """Until Ctrl-C."""
    with suppress(KeyboardInterrupt):
        if sys.stdout.isatty() and not as_json:
            _redraw(project)
        shown = ""
        for reply in _boards(project, everything):
            text = json.dumps(reply.data, ensure_ascii=False) if as_json else "\n".join([*_lines(reply), ""])
            if text != shown:
                print(text, flush=True)
                shown = text


def _boards(project: Project, everything: bool) -> Iterator[Reply]:
    """The board, again and again. It waits ten times as long as it reads, so a large plan does not hog a core."""
    while True:
        began = time.process_time()
        try:
            reply = queries.status(_Onlooker(Project(project.root)), everything)  # settings and state may change too
        except (PadError, OSError) as error:
            fault = error if isinstance(error, PadError) else PadError(f"{error}.")
            reply = Reply(f"Problem: {fault}", {"error": fault.cause, "next": fault.fix})
        pause = max(_PAUSE, 10 * (time.process_time() - began))
        yield reply
        time.sleep(pause)


def _lines(reply: Reply) -> list[str]:
    """Without the control characters by which a title could take over a terminal."""
    return ["".join(filter(str.isprintable, line)) for line in redact(reply.text).split("\n")]


def _redraw(project: Project) -> None:
    from rich.live import Live
    from rich.text import Text

    with Live(screen=True, auto_refresh=False) as live:
        for reply in _boards(project, everything=True):
            text = Text("\n".join(_fit(_lines(reply), live.console.height)), no_wrap=True, overflow="ellipsis")
            for state, style in _STYLES.items():
                text.highlight_regex(rf"(?m)(?<=[·\d] ){state}(?= ·|[,;]|$)", style)
            text.highlight_regex(r"(?m)^Problem:", "bold red")
            text.highlight_regex(r"(?m)^Next:|(?<=^- )T\S+", "bold")
            live.update(text, refresh=True)


def _fit(lines: list[str], height: int) -> list[str]:
    """Leave out tasks from the end of the board, and only then problems, so that the next step stays in sight."""
    if len(lines) <= height:
        return lines
    head, *rest, step = lines
    room = max(height - 3, 0)
    problems = [line for line in rest if not line.startswith("- ")][: room // 2]
    kept = [line for line in rest if line.startswith("- ")][: room - len(problems)] + problems
    return [head, *kept, f"({len(rest) - len(kept):,} more do not fit. `pad status --all`)", step]
