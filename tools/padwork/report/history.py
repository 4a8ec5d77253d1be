"""What the journal adds to the markdown: evidence, and who worked when. Prompts and replies are never loaded."""

import json
import re
from collections import defaultdict
from itertools import zip_longest
from typing import NamedTuple

from padwork.checkout.results import DatedResult, Result, latest_results
from padwork.protocol.submissions import SUBMISSION
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.task import Task
from padwork.workspace.journal import Event, Journal

_QUERY = """SELECT at, kind, task, CASE kind WHEN 'attempt' THEN '' ELSE text END, data FROM events WHERE kind IN
    ('started', 'released', 'attempt', 'submitted', 'output', 'failed', 'rejected', 'question', 'blocked', 'verdict',
    'landed', 'cycle', 'message') ORDER BY id"""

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


class Failure(NamedTuple):
    at: float
    text: str
    output: str
    handoff: str
    """What the Executor said with the work that failed."""

    @property
    def gist(self) -> str:
        """The output less its times and addresses, which differ from one run to the next."""
        return re.sub(r"\d+\.\d+ ?m?s\b|0x[0-9a-f]+", "", self.output)


class History:
    def __init__(self, journal: Journal, plan: Plan) -> None:
        self.events = [Event._make((*row[:4], json.loads(row[4]))) for row in journal.sql(_QUERY)]
        self.spans = _spans(self.events, plan)
        self.submissions = journal.read_all(SUBMISSION)
        self.results = latest_results(journal)
        self.messages = [event for event in self.events if event.kind == "message"]
        self._by_task: dict[str, list[Event]] = defaultdict(list)
        for event in self.events:
            self._by_task[event.task].append(event)

    def of(self, task_id: str, kind: str) -> list[Event]:
        return [event for event in self._by_task.get(task_id, ()) if event.kind == kind]

    def failures(self, task_id: str) -> list[Failure]:
        """Return each refusal. Its output is recorded just before it, or alone for a check that could not run."""
        found = []
        events = self._by_task.get(task_id, [])
        for event, following in zip_longest(events, events[1:]):
            if event.kind == "output":
                was_counted = following and following.kind == "failed"
                text = following.text if was_counted else f"{event.data.get('cause', 'A check')} could not run."
                found.append(Failure(event.at, text, event.text, event.data.get("handoff", "")))
        return found

    def latest_result(self, task: Task, command: str) -> DatedResult | None:
        """Return how the check last went: in this checkout, or with the task's submission, whichever is later."""
        known = [self.results[command]] if command in self.results else []
        submission = self.submissions.get(task.id)
        for event in self.of(task.id, "submitted")[-1:]:
            in_format_1 = [Result(**fields) for fields in event.data.get("checks", [])]
            results = submission.results if submission else in_format_1
            known += [DatedResult(event.at, "", result) for result in results if result.command == command]
        return max(known, key=lambda dated: dated.at, default=None)

    def changes_in_format_1(self, task_id: str) -> list[str]:
        """Return the changed files as release 0.1 recorded them, with the event."""
        return [change for event in self.of(task_id, "submitted")[-1:] for change in event.data.get("changes", [])]


def _spans(events: list[Event], plan: Plan) -> list[Span]:
    """A run records each attempt whole. In chat, one lasts from the start, or the last refusal, to the submission."""
    spans: list[Span] = []
    since: dict[str, float] = {}
    handed_in: dict[str, int] = {}

    def add(span: Span) -> None:
        if span.outcome == "submitted":
            handed_in[span.task] = len(spans)
        spans.append(span)

    for event in events:
        if event.kind in ("output", "message"):
            continue
        began = since.pop(event.task, None)
        if event.kind == "started":
            since[event.task] = event.at
            handed_in.pop(event.task, None)
        elif event.kind == "attempt":
            add(_attempt(event))
        elif began and event.kind in OUTCOMES:
            add(Span("chat", event.task, began, event.at, event.kind))
            if event.kind == "failed":
                since[event.task] = event.at
        elif event.kind in ("failed", "rejected") and event.task in handed_in:
            index = handed_in.pop(event.task)
            spans[index] = spans[index]._replace(outcome="failed")
    for task in plan.tasks.values():
        if task.state is State.DOING and task.id in since:
            add(Span("a worker" if task.mark.branch else "chat", task.id, since[task.id], events[-1].at, "open"))
    return spans


def _attempt(event: Event) -> Span:
    worker = str(event.data["worker"])
    outcome = event.data["outcome"]
    if outcome == "replied":
        outcome = "thought" if worker == event.data["role"] else "submitted"
    lane = f"worker {worker}" if worker.isdigit() else worker
    began = event.data["began"] or event.at  # a worker that died reported no times
    ended = max(began, event.data["ended"])
    return Span(lane or "a worker", event.task, began, ended, outcome if outcome in OUTCOMES else "limited")
