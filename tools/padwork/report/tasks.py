"""Tasks on the page: a card for the board and the graph, and the details that it links to."""

from collections.abc import Iterator, Sequence

from padwork.protocol import rules
from padwork.report.history import History
from padwork.report.markup import Content, Html, clock, count, duration, folded, link, tag, words
from padwork.scratchpad.board import BY_URGENCY, State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Entry
from padwork.scratchpad.task import LABELS, Task
from padwork.scratchpad.text import code_span
from padwork.workspace.journal import Event
from padwork.workspace.text import join_some, non_empty

_CARDS = 6
_OUTPUTS = 3


def card(plan: Plan, task: Task) -> Html:
    state, standing = task.state, str(task.state)
    if state is State.TODO:
        waiting = rules.waiting_for(plan, task)
        standing = f"waits for {join_some(waiting, 3)}" if waiting else "ready"
    head = tag("span.head", tag("b", task.id), " ", tag("small", " · ".join([standing, *_remarks(task)])))
    return link(task.id, head, " ", tag("span.title", task.title), classes=f".card.{state}")


def _remarks(task: Task) -> list[str]:
    mark = task.mark
    is_unusual = task.state is State.DONE and mark.basis != "checked"
    return non_empty(mark.failed and f"{mark.failed} failed", is_unusual and mark.basis)


def board(plan: Plan) -> Content:
    columns: dict[State, list[Html]] = {state: [] for state in BY_URGENCY}
    for task in plan.tasks.values():
        columns[task.state].append(card(plan, task))
    if len(columns[State.DONE]) > _CARDS:
        columns[State.DONE].reverse()  # the latest stay in sight
    drawn = [
        tag(f"div.column.{state}", tag("h3.key", f"{state} · {len(cards):,}"), tag("div.cards", folded(cards, _CARDS)))
        for state, cards in columns.items()
        if cards
    ]
    return tag("div.board", drawn) if drawn else None


def details(task: Task, entries: Sequence[Entry], history: History) -> Html:
    """The id is on the folded part, because a browser unfolds whatever hides a link's target."""
    line = [tag("b", task.id), " ", tag("span.title", task.title), " ", tag("small", " · ".join(_remarks(task)))]
    rows = [*_fields(task), *_evidence(task, entries, history), ("Feedback", feedback(entries))]
    body = tag("dl", [[tag("dt", label), tag("dd", value)] for label, value in rows if value], id=task.id)
    return tag(f"details.task.{task.state}", tag("summary", line, " ", tag("span.pill", task.state)), body)


def feedback(entries: Sequence[Entry], *, named: bool = False) -> list[Html]:
    return [
        tag("p.said", tag("small", f"{entry.task * named} {entry.kind}".strip()), " ", words(entry.text))
        for entry in entries
    ]


def _fields(task: Task) -> Iterator[tuple[str, Content]]:
    for name, label in (LABELS | {"notes": "Notes"}).items():
        value = getattr(task, name)
        if name in ("needs", "replaces"):
            yield label, [[link(other), " "] for other in value]
        elif name in ("files", "retired"):
            yield label, [[tag("code", text), " "] for text in value]
        elif name not in ("checks", "once"):
            yield label, [tag("p.said", words(text)) for text in ([value] if isinstance(value, str) else value) if text]
    yield "Board", " · ".join(non_empty(task.mark.reopened and f"reopened {task.mark.reopened}", *task.mark.extra))


def _evidence(task: Task, entries: Sequence[Entry], history: History) -> Iterator[tuple[str, Content]]:
    submitted, failures = history.of(task.id, "submitted")[-1:], history.failures(task.id)
    failed = [event for event, _ in failures]
    if submission := history.submissions.get(task.id):
        data: dict[str, object] = {
            "checks": [result._asdict() for result in submission.results],
            "flaky": submission.flaky,
        }
        data["changes"] = [str(change) for change in submission.changes or []]
        submitted = [event._replace(data=data) for event in submitted]
    submitted = [event for event in submitted if "checks" in event.data]
    yield "Checks", [_check(command, command in task.once, submitted, failed) for command in task.own_checks]
    for event in submitted:
        yield "Flaky", [tag("p", tag("code", command)) for command in event.data["flaky"]]
        yield "Changes", [tag("p.change", change) for change in event.data["changes"]] or "None recorded."
    yield "Verdict", [_verdict(event, entries) for event in history.of(task.id, "verdict")]
    landed = [
        tag("p", tag("code", event.text[:7]), f" on {event.data['branch']}, {clock(event.at)}, ", _after(event))
        for event in history.of(task.id, "landed")
    ]
    yield ("Landed", landed) if landed else ("Branch", task.mark.branch)
    outputs = [
        [tag("p", tag("small", clock(event.at)), " ", words(event.text)), tag("pre", output)]
        for event, output in reversed(failures)
        if output
    ]
    yield "Failures", folded(outputs, _OUTPUTS, "earlier") if outputs else None


def _after(landed: Event) -> str:
    return f"with {count(landed.data['checks'], 'check')} passing"


def _check(command: str, once: bool, submitted: list[Event], failed: list[Event]) -> Content:
    """The latest that is known of a check: it passed at the last submission, or has failed since."""
    name = [tag("code", command), tag("small", " once") if once else None, " "]
    since, cause = max((event.at for event in submitted), default=0), code_span(command.split("\n")[0])
    if any(event.at > since and event.text.startswith(f"{cause} ") for event in failed):
        return tag("p", name, tag("span.pill.blocked", "failed"))
    for result in (result for event in submitted for result in event.data["checks"] if result["command"] == command):
        passed = tag("span.pill.done", f"passed in {duration(result['seconds'])}")
        return [tag("p", name, passed), tag("pre", result["output"]) if result["output"] else None]
    return tag("p", name)


def _verdict(event: Event, entries: Sequence[Entry]) -> Content:
    scores = " · ".join(f"{name} {score:g}" for name, score in event.data["scores"].items())
    pill = tag("span.pill.done", "passed") if event.data["passed"] else tag("span.pill.blocked", "failed")
    is_told = any(entry.text == event.text for entry in entries)
    return [tag("p", pill, " ", scores), None if is_told else tag("p.said", words(event.text))]
