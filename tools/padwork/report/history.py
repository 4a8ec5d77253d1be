"""What the journal adds to the markdown: evidence, and who worked when. Prompts and replies are never loaded."""

import json
from collections import defaultdict
from typing import NamedTuple

from padwork.checkout.results import latest_results
from padwork.protocol.submissions import SUBMISSION
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.workspace.journal import Event, Journal

_QUERY = """SELECT at, kind, task, CASE kind WHEN 'attempt' THEN '' ELSE text END, data FROM events WHERE kind IN
    ('started', 'released', 'attempt', 'submitted', 'output', 'failed', 'rejected', 'question', 'blocked', 'verdict',
    'landed', 'cycle', 'run') ORDER BY id"""

# How a piece of work ended, in the journal's word -> its colour, and the page's word.
OUTCOMES = {
    "submitted": ("done", "handed in"),
    "failed": ("blocked", "sent back"),
    "question": ("review", "asked"),
    "open": ("doing", "under way"),
    "thought": ("thought", "planned or judged"),
    "limited": ("todo", "agent unavailable"),
}


class Span(NamedTuple):
    lane: str
    task: str
    began: float
    ended: float
    outcome: str
    """A key of `OUTCOMES`."""


class History:
    def __init__(self, journal: Journal, plan: Plan) -> None:
        self.events = [Event._make((*row[:4], json.loads(row[4]))) for row in journal.sql(_QUERY)]
        self.spans = _spans(self.events, plan)
        self.submissions = journal.read_all(SUBMISSION)
        self.failing = [dated.result for dated in latest_results(journal).values() if not dated.result.passed]
        """The checks that failed when they last ran in this checkout."""
        self._by_task: dict[str, list[Event]] = defaultdict(list)
        for event in self.events:
            self._by_task[event.task].append(event)

    def of(self, task_id: str, kind: str) -> list[Event]:
        return [event for event in self._by_task.get(task_id, ()) if event.kind == kind]

    def failures(self, task_id: str) -> list[tuple[Event, str]]:
        """Each failure with its output, which is recorded just before it."""
        found, output = [], ""
        for event in self._by_task.get(task_id, ()):
            if event.kind == "failed":
                found.append((event, output))
            output = event.text if event.kind == "output" else ""
        return found

    def last_run(self) -> Event | None:
        """How the latest run ended, unless work has started since."""
        last = next((event for event in reversed(self.events) if event.kind in ("run", "started")), None)
        return last if last and last.kind == "run" else None


def _spans(events: list[Event], plan: Plan) -> list[Span]:
    """A run records each attempt whole. In chat, one lasts from the start, or the last refusal, to the submission."""
    spans: list[Span] = []
    since: dict[str, float] = {}
    handed_in: dict[str, int] = {}
    for event in events:
        kind, task, span = event.kind, event.task, None
        if kind == "started":
            since[task] = event.at
            handed_in.pop(task, None)
        elif kind == "attempt":
            since.pop(task, None)
            span = _attempt(event)
        elif kind != "output" and (began := since.pop(task, None)) and kind in OUTCOMES:
            span = Span("chat", task, began, event.at, kind)
            since |= {task: event.at} if kind == "failed" else {}
        elif kind in ("failed", "rejected") and task in handed_in:
            index = handed_in.pop(task)
            spans[index] = spans[index]._replace(outcome="failed")
        if span:
            handed_in |= {task: len(spans)} if span.outcome == "submitted" else {}
            spans.append(span)
    doing = [task for task in plan.tasks.values() if task.state is State.DOING and task.id in since]
    lanes = {task.id: "a worker" if task.mark.branch else "chat" for task in doing}
    return spans + [Span(lane, task, since[task], events[-1].at, "open") for task, lane in lanes.items()]


def _attempt(event: Event) -> Span:
    worker, outcome = str(event.data["worker"]), event.data["outcome"]
    if outcome == "replied":
        outcome = "thought" if worker == event.data["role"] else "submitted"
    lane = f"worker {worker}" if worker.isdigit() else worker
    began = event.data["began"] or event.at  # a worker that died reported no times
    ended = max(began, event.data["ended"])
    return Span(lane or "a worker", event.task, began, ended, outcome if outcome in OUTCOMES else "limited")
