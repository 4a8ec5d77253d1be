"""All about one task: its fields, its evidence and what was said."""

from collections.abc import Iterator, Sequence

from padwork.checkout.results import DatedResult
from padwork.report.attachments import Attachments
from padwork.report.cards import remarks, task_link
from padwork.report.history import Failure
from padwork.report.markup import Content, Html, clock, count, duration, fold, folded, output, said, tag, words
from padwork.report.sources import Sources
from padwork.scratchpad.board import State
from padwork.scratchpad.fields import FieldType
from padwork.scratchpad.reading import Entry
from padwork.scratchpad.task import CHECKS, FIELDS, Task
from padwork.workspace.journal import Event
from padwork.workspace.text import clip, non_empty

_FAILURES_SHOWN = 3
_NAMES_SHOWN = 12
_MOST_NAMES = 200
_FINISHED_NAMES = 20
_FINISHED_OUTPUT_BYTES = 600
_PROOF_COLOURS = {"proved": "done", "weak": "doing", "none": "blocked", "unknown": "todo"}

Row = tuple[str, Content]


def details(sources: Sources, attachments: Attachments, task: Task) -> Html:
    """The id is on the folded part, because a browser unfolds whatever hides a link's target."""
    line = [tag("b", task.id), " ", tag("span.title", task.title), " ", tag("small", " · ".join(remarks(task)))]
    rows = [
        *_proof_and_flags(sources, task),
        *_fields(sources, task),
        ("Checks", [_check(sources, attachments, task, command) for command in task.own_checks]),
        *_guards_and_changes(sources, task),
        ("Diff", attachments.diff(task)),
        *_in_a_run(sources, task),
        ("Failures", _failures(sources.history.failures(task.id))),
        ("Feedback", feedback(sources.said(task.id))),
    ]
    body = tag("dl", [[tag("dt", label), tag("dd", value)] for label, value in rows if value], id=task.id)
    return tag(f"details.task.{task.state}", tag("summary", line, " ", tag("span.pill", task.state)), body)


def feedback(entries: Sequence[Entry], *, named: bool = False) -> list[Html]:
    return [said(entry.text, f"{entry.task} {entry.kind}".strip() if named else entry.kind) for entry in entries]


def _fields(sources: Sources, task: Task) -> Iterator[Row]:
    for name, field in FIELDS.items():
        value = getattr(task, name)
        if name in CHECKS or not value:
            continue
        if field.type is FieldType.IDS:
            yield field.label, [task_link(sources.plan, other) for other in value]
        elif field.type in (FieldType.PATHS, FieldType.COMMANDS):
            yield field.label, [[tag("code", text), " "] for text in value]
        else:
            yield field.label or "Notes", [said(text) for text in (value if field.is_list else [value])]
    if waiting := sources.waiting_for.get(task.id):
        yield "Needed by", folded([task_link(sources.plan, other) for other in waiting], _NAMES_SHOWN)
    yield "Board", " · ".join(non_empty(task.mark.reopened and f"reopened {task.mark.reopened}", *task.mark.extra))


def _proof_and_flags(sources: Sources, task: Task) -> Iterator[Row]:
    if task.state is not State.REVIEW and task.id not in sources.history.submissions:
        yield "Proof", task.mark.proof
        return
    found = sources.evidence(task)
    yield (
        "Flags",
        [tag("p.flag", words(flag.text)) for flag in found.flags if found.submission or task.state is State.REVIEW],
    )
    pill = tag(f"span.pill.{_PROOF_COLOURS[found.proof.kind]}", found.proof.kind)
    yield "Proof", tag("p", pill, " ", words(found.proof.detail))


def _check(sources: Sources, attachments: Attachments, task: Task, command: str) -> Content:
    name = [tag("code", command), tag("small", " once") if command in task.once else None, " "]
    latest = sources.history.latest_result(task, command)
    if not latest:
        return tag("p", name, tag("small", "has not run here"))
    result = latest.result
    printed = result.output
    if task.state is State.DONE and result.passed:
        printed = clip(printed, _FINISHED_OUTPUT_BYTES, keep_end=True)
    return [tag("p", name, _verdict_of(latest)), output(printed), attachments.pictures(result.pictures)]


def _verdict_of(latest: DatedResult) -> Content:
    result = latest.result
    when = tag("small", f" {clock(latest.at)}") if latest.at else None
    if result.passed:
        return [tag("span.pill.done", f"passed in {duration(result.seconds)}"), when]
    return [tag("span.pill.blocked", "could not run" if result.could_not_run else "failed"), when]


def _guards_and_changes(sources: Sources, task: Task) -> Iterator[Row]:
    most = _FINISHED_NAMES if task.state is State.DONE else _MOST_NAMES
    changes = sources.history.changes_in_format_1(task.id)
    if submission := sources.history.submissions.get(task.id):
        if submission.guards:
            passed = f"{count(len(submission.guards), 'guard')} passed at its submission"
            yield "Guards", passed if task.state is State.DONE else fold(passed, _names(submission.guards, most))
        yield "Put off", submission.put_off and ["These slow guards wait for accept.", _names(submission.put_off, most)]
        yield "Flaky", _names(submission.flaky, most)
        changes = [str(change) for change in submission.changes or []]
    elif task.state is State.REVIEW:
        changes = [str(change) for change in sources.evidence(task).changes] or changes
    yield "Changes", _names(changes, most)


def _names(names: Sequence[str], most: int) -> Content:
    if not names:
        return None
    cut = tag("p.quiet", f"Cut: {len(names) - most:,} more are not listed.") if len(names) > most else None
    return [folded([tag("p.change", name) for name in names[:most]], _NAMES_SHOWN), cut]


def _in_a_run(sources: Sources, task: Task) -> Iterator[Row]:
    yield "Verdict", [_verdict(event, sources.said(task.id)) for event in sources.history.of(task.id, "verdict")]
    landings = [
        tag("p", tag("code", event.text[:7]), f" on {event.data['branch']}, {clock(event.at)}")
        for event in sources.history.of(task.id, "landed")
    ]
    yield ("Landed", landings) if landings else ("Branch", task.mark.branch)


def _verdict(event: Event, entries: Sequence[Entry]) -> Content:
    scores = " · ".join(f"{name} {score:g}" for name, score in event.data["scores"].items())
    pill = tag("span.pill.done", "passed") if event.data["passed"] else tag("span.pill.blocked", "failed")
    is_in_the_feedback = any(entry.text == event.text for entry in entries)
    return [tag("p", pill, " ", scores), None if is_in_the_feedback else said(event.text)]


def _failures(failures: list[Failure]) -> Content:
    """List them latest first, each with what the Executor said. Output that is already shown is not repeated."""
    drawn: list[Content] = []
    shown = set()
    for failure in reversed(failures):
        is_repeat = failure.gist in shown
        shown.add(failure.gist)
        drawn.append(
            [
                said(failure.text, clock(failure.at)),
                said(failure.handoff, "The Executor said") if failure.handoff else None,
                tag("p.quiet", "It printed the same.") if is_repeat and failure.output else output(failure.output),
            ]
        )
    return folded(drawn, _FAILURES_SHOWN, "earlier") if drawn else None
