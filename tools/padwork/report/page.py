"""The page: one HTML file that runs no script and asks for nothing."""

import base64
import hashlib
import re
import time
from collections import Counter, defaultdict
from pathlib import Path

from padwork.llm import spend
from padwork.protocol import request_stages
from padwork.protocol.requests import audit_summary, words_of
from padwork.protocol.standing import Outcome
from padwork.protocol.turns import describe_audit
from padwork.report import cards
from padwork.report.attachments import Attachments
from padwork.report.attention import KINDS, Call, needs_you
from padwork.report.details import details, feedback
from padwork.report.graph import graph
from padwork.report.markup import Content, Html, clock, count, folded, legend, link, output, percent, said, tag, words
from padwork.report.sources import Sources
from padwork.report.timeline import timeline
from padwork.scratchpad.board import BY_URGENCY, State, own_lines
from padwork.scratchpad.outline import MARKER, Part, prose
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.files import write_text
from padwork.workspace.reply import Reply
from padwork.workspace.secrets import redact
from padwork.workspace.text import clip

# Control characters, halves of a surrogate pair, and the marks that make text read in another order than it runs.
_UNSHOWABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_PROGRESS = (State.DONE, State.REVIEW, State.DOING, State.BLOCKED, State.TODO, State.DROPPED)
_DRAWN_ELSEWHERE = (Part.REQUESTS, Part.GOAL, Part.ASSUMPTIONS, Part.FEEDBACK, Part.LESSONS)
_OUTCOME_COLOURS = {Outcome.COMPLETE: "done", Outcome.NOT_COMPLETE: "blocked", Outcome.WORKING: "doing"}
_TASKS_SHOWN = 20
_REQUEST_BYTES = 100_000


def write_report(store: Store, path: Path | None, and_open: bool) -> Reply:
    if path and path.suffix.lower() not in (".html", ".htm"):
        fix = "give --output a name that ends in .html."
        raise PadError(f"{path} is not the name of an HTML file.", fix, ErrorKind.BAD_INPUT)
    sources = Sources(store)
    calls = needs_you(sources)
    path = (path or store.project.state / "report.html").absolute()
    name = store.project.root.name
    title = f"{name} · {count(len(calls), 'thing')} for you" if calls else name
    write_text(path, _document(title, _body(sources, calls)), limit=None)
    opened = and_open and _open(path)
    step = "open it yourself; no browser was found." if and_open else "open it, or add --open."
    data = {
        "path": str(path),
        "opened": opened,
        "outcome": sources.standing.outcome,
        "needs_you": [call._asdict() for call in calls],
    }
    return Reply(str(path) if opened else f"{path}\nNext: {step}", data)


def _open(path: Path) -> bool:
    import webbrowser

    return webbrowser.open(path.as_uri())


def _document(title: str, body: Html) -> str:
    css = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(css.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; base-uri 'none'; form-action 'none'"
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Html(css)),
    ]
    return _UNSHOWABLE.sub("\ufffd", redact(f"<!doctype html>\n{tag('html', tag('head', head), body, lang='en')}\n"))


def _body(sources: Sources, calls: list[Call]) -> Html:
    plan = sources.plan
    sections = {
        "Needs you": _needs_you(plan, calls),
        "Request": _request(sources),
        "Board": cards.board(plan),
        "Graph": graph(plan),
        "Timeline": timeline(sources.history),
        "Tasks": _tasks(sources),
        "Lessons": plan.lessons and folded([tag("div.lesson", said(text)) for text in reversed(plan.lessons)], 12),
        "Spend": _spend(spend.calls(sources.store.project.journal)),
        "Notes": _notes(sources),
    }
    anchors = {name: name.lower().replace(" ", "-") for name, content in sections.items() if content}
    menu = [tag("a", name, href=f"#{anchor}") for name, anchor in anchors.items()]
    if len(plan.tasks) + len(plan.archived.tasks) > _TASKS_SHOWN:
        menu.append(tag("a", "Find a task", href="#find-a-task"))
    main = [tag("section", tag("h2", name), sections[name], id=anchor) for name, anchor in anchors.items()]
    return tag("body", tag("header", _heading(sources), tag("nav", menu, aria_label="Sections")), tag("main", main))


def _heading(sources: Sources) -> Content:
    standing = sources.standing
    goal = sources.plan.prose(Part.GOAL)
    return [
        tag("p.quiet", f"Padwork · {clock(time.time(), '%a %d %b %Y, %H:%M %Z')}"),
        tag("h1", sources.store.project.root.name),
        tag(
            f"div.outcome.{_OUTCOME_COLOURS[standing.outcome]}",
            tag("p", tag("b", f"{standing.outcome.capitalize()}:"), " ", words(clip(standing.why, 240))),
            tag("p.quiet", "Next: ", words(str(standing.turn))),
        ),
        tag("div.goal", said(goal)) if goal else None,
        _progress(sources.plan),
    ]


def _progress(plan: Plan) -> Content:
    states = Counter(task.state for task in plan.tasks.values())
    bars = []
    labels = {}
    before = 0.0
    for state in _PROGRESS:
        if states[state]:
            share = states[state] / len(plan.tasks)
            bars.append(tag(f"rect.{state}", x=percent(before), width=percent(share), height="100%"))
            labels[str(state)] = f"{states[state]:,} {state}"
            before += share
    if archived := plan.archived.tasks.keys() - plan.tasks.keys():
        labels["archived"] = f"{len(archived):,} archived"
    return [tag("svg.progress", bars, aria_hidden="true"), legend(labels or {"todo": "no tasks"})]


def _needs_you(plan: Plan, calls: list[Call]) -> list[Content]:
    """Each kind folds alone, so that a hundred reviews cannot hide one problem."""
    by_kind: dict[str, list[Html]] = defaultdict(list)
    for call in calls:
        body = [
            tag("h3", link(call.task, f"{call.task} {plan.tasks[call.task].title}")) if call.task else None,
            said(call.text) if call.text else None,
            _commands("", call.commands),
            _commands("Or, once you have seen the diff: ", call.instead),
            output(call.output),
        ]
        by_kind[call.kind].append(tag(f"article.{KINDS[call.kind]}", tag("span.pill", call.kind), tag("div", body)))
    return [folded(drawn, 3, "more like this") for drawn in by_kind.values()]


def _commands(label: str, commands: tuple[str, ...]) -> Content:
    if not commands:
        return None
    return tag("p.commands", tag("small", label) if label else None, [tag("code", command) for command in commands])


def _request(sources: Sources) -> Content:
    plan = sources.plan
    drawn: list[Content] = []
    for request in request_stages.open_requests(plan):
        if request.path:
            text = clip(words_of(sources.store.project, request), _REQUEST_BYTES)
            drawn.append(tag("blockquote", said(text.strip()), tag("p.quiet", request.path)))
    if plan.assumptions:
        drawn += [tag("h3", "Assumptions"), tag("ol", [tag("li", said(text)) for text in plan.assumptions.values()])]
    if audit := describe_audit(sources.store, plan):
        drawn += [tag("h3", "Audit"), tag("p", audit), [said(text) for text in audit_summary(plan)]]
    return drawn


def _tasks(sources: Sources) -> Content:
    plan = sources.plan
    on_the_board = sorted(plan.tasks.values(), key=lambda task: BY_URGENCY.index(task.state))
    archived = [task for task in plan.archived.tasks.values() if task.id not in plan.tasks]
    if not on_the_board and not archived:
        return None
    attachments = Attachments(sources)
    every_task = on_the_board + archived
    return [
        cards.index(every_task) if len(every_task) > _TASKS_SHOWN else None,
        folded([details(sources, attachments, task) for task in on_the_board], _TASKS_SHOWN),
        folded([details(sources, attachments, task) for task in archived], 0, "archived in .padwork/archive.md"),
    ]


def _spend(made: list[spend.Call]) -> Content:
    if not made:
        return tag("p.quiet", "No model call is recorded. What an editor spends in chat is not seen here.")
    heads = tag("tr", [tag("th", name, scope="col") for name in ("Role", "Calls", "Tokens in", "Tokens out", "Cost")])
    rows = [_spend_row(role or "no role", total) for role, total in spend.totals(made, "role").items()]
    return tag("table", tag("thead", heads), tag("tbody", rows), tag("tfoot", _spend_row("In all", spend.total(made))))


def _spend_row(name: str, total: spend.Total) -> Html:
    is_partly_priced = total.unpriced and total.usd is not None
    left_out = tag("small", f" + {total.unpriced:,} unpriced") if is_partly_priced else None
    numbers = [tag("td", f"{number:,}") for number in (total.calls, total.input_tokens, total.output_tokens)]
    return tag("tr", tag("th", name, scope="row"), numbers, tag("td", spend.money(total.usd), left_out))


def _notes(sources: Sources) -> Content:
    """Give the suggestions, the feedback that is about no task, and whatever else the scratchpad says."""
    plan = sources.plan
    groups = {
        "Suggestions": [entry for entry in plan.entries.values() if entry.kind == "suggestion"],
        "Feedback": [entry for entry in sources.said("") if entry.kind != "suggestion"],
    }
    notes = [[tag("h3", name), folded(feedback(group[::-1], named=True), 8)] for name, group in groups.items() if group]
    drawn = {place.block for place in plan.places.values()}
    drawn |= {block for block in plan.board.values() if not prose(block.lines[own_lines(block.lines) :])}
    for section in plan.document.sections:
        lines = (line for block in section.blocks if block not in drawn for line in block.lines)
        text = "" if section.part in _DRAWN_ELSEWHERE else prose(lines).replace(MARKER, "").strip()
        if text:
            title = "".join(section.head.lines[:1]).strip().strip("# ")
            notes.append([tag("h3", title), folded([said(line) for line in text.split("\n") if line], 20)])
    return notes
