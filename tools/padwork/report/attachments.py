"""Diffs and pictures on the page. They share a budget, so that the page stays small however long the plan is."""

import base64
from html import escape
from itertools import groupby

from padwork.checkout.diff import diff_text, diff_texts
from padwork.checkout.trees import Work
from padwork.protocol import attempts
from padwork.report.markup import Content, Html, fold, tag
from padwork.report.sources import Sources
from padwork.scratchpad.task import Task
from padwork.workspace.errors import PadError
from padwork.workspace.text import size

_FOR_REVIEWS = 1_500_000
_FOR_OTHER_DIFFS = 3_500_000
_FOR_ONE_DIFF = 150_000
_FOR_PICTURES = 1_500_000
_SPAN_BYTES = 25
_LINE_CLASSES = {"+": "added", "-": "removed", "@": "hunk", "d": "file"}


class Attachments:
    """Ask for the most pressing tasks first, since pictures are given out until their budget is spent."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._room_for_pictures = _FOR_PICTURES
        self._works: dict[str, list[Work]] = {}
        for attempt in attempts.finished_attempts(sources.store.project.journal):
            if attempt.task not in sources.reviews:
                self._works.setdefault(attempt.task, []).append(Work(attempt.before, attempt.after or ""))
        finished = [work for works in self._works.values() for work in works]
        seen = sources.now if sources.reviews else sources.files.as_last_checked()
        try:
            self._diffs = diff_texts(sources.files.trees, finished, seen.ignores)
        except PadError:
            self._diffs = {}

    def diff(self, task: Task) -> Content:
        sources = self._sources
        if task.id in sources.reviews:
            work = attempts.work_of(sources.store.project, sources.files.trees, sources.plan, task, sources.now.tree)
            text = diff_text(sources.files.trees, work, sources.now.ignores) if work else ""
            return _drawn(task, text, _FOR_REVIEWS // len(sources.reviews))
        text = "\n".join(filter(None, (self._diffs.get(work) for work in self._works.get(task.id, []))))
        return text and fold("Show the diff", _drawn(task, text, _FOR_OTHER_DIFFS // len(self._works)))

    def pictures(self, names: tuple[str, ...]) -> list[Html]:
        drawn = []
        for name in names:
            path = self._sources.store.project.state / "pictures" / name
            if not (name.endswith(".png") and path.is_file()):
                drawn.append(tag("p.quiet", "A picture that it took is no longer kept."))
            elif path.stat().st_size > self._room_for_pictures:
                drawn.append(tag("p.quiet", f"A picture is left out, for its size: .padwork/state/pictures/{name}"))
            else:
                self._room_for_pictures -= path.stat().st_size
                source = f"data:image/png;base64,{base64.b64encode(path.read_bytes()).decode()}"
                drawn.append(tag("img", src=source, alt="The page, as the check saw it"))
        return drawn


def _drawn(task: Task, text: str, room: int) -> Content:
    if not text:
        return None
    room = min(room, _FOR_ONE_DIFF)
    lines = text.split("\n")
    kept: list[str] = []
    for line in lines:
        room -= size(escape(line, quote=False)) + 1
        if not kept or kept[-1][:1] != line[:1]:
            room -= _SPAN_BYTES
        if room < 0:
            break
        kept.append(line)
    runs = groupby(kept, key=lambda line: _LINE_CLASSES.get(line[:1], "same"))
    drawn = [tag("pre.diff", [tag(f"span.{kind}", "\n".join(run) + "\n") for kind, run in runs])]
    if len(kept) < len(lines):
        command = tag("code", f"pad show {task.id} --diff")
        drawn.append(tag("p.quiet", f"Cut: {len(lines) - len(kept):,} more lines. ", command, " has them all."))
    return drawn
