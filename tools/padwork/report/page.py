"""The page: one HTML file that runs no script and asks for nothing."""

import base64
import hashlib
import re
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from padwork.llm import spend
from padwork.protocol.turns import next_turn
from padwork.report import tasks
from padwork.report.attention import KINDS, Item, needs_you
from padwork.report.graph import graph
from padwork.report.history import History
from padwork.report.markup import Content, Html, clock, count, folded, legend, link, percent, tag, words
from padwork.report.timeline import timeline
from padwork.scratchpad.board import BY_URGENCY, State, own_lines
from padwork.scratchpad.outline import MARKER, Part, prose
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Entry
from padwork.scratchpad.store import Store
from padwork.workspace.errors import PadError
from padwork.workspace.files import write_text
from padwork.workspace.reply import Reply
from padwork.workspace.secrets import redact

# Control characters, halves of a surrogate pair, and the marks that make text read in another order than it runs.
_UNSHOWABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_PROGRESS = (State.DONE, State.REVIEW, State.DOING, State.BLOCKED, State.TODO, State.DROPPED)
_DRAWN = (Part.GOAL, Part.FEEDBACK, Part.LESSONS)


def write_report(store: Store, output: Path | None, and_open: bool) -> Reply:
    if output and output.suffix.lower() not in (".html", ".htm"):
        raise PadError(f"{output} is not the name of an HTML file.", "give --output a name that ends in .html.")
    plan = store.read()
    history, said = History(store.project.journal, plan), _feedback(plan)
    items = needs_you(store, plan, history, said)
    path = (output or store.project.state / "report.html").resolve()
    title = f"{store.project.root.name} · {count(len(items), 'thing')} for you" if items else store.project.root.name
    write_text(path, _document(title, _body(store, plan, history, said, items)))
    opened = and_open and _open(path)
    step = "open it yourself; no browser was found." if and_open else "open it, or add --open."
    listed = [item._replace(text=redact(item.text))._asdict() for item in items]
    data = {"path": str(path), "opened": opened, "needs_you": listed}
    return Reply(str(path) if opened else f"{path}\nNext: {step}", data)


def _open(path: Path) -> bool:
    import webbrowser

    return webbrowser.open(path.as_uri())


def _feedback(plan: Plan) -> dict[str, list[Entry]]:
    """By task; under "" is what belongs to none."""
    said = defaultdict(list)
    archived = [entry for entry in plan.archived.entries.values() if entry.task not in plan.tasks]
    for entry in [*archived, *plan.entries.values()]:
        said[entry.task if entry.task and plan.find(entry.task) else ""].append(entry)
    return said


def _document(title: str, body: Html) -> str:
    css = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(css.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Html(css)),
    ]
    return _UNSHOWABLE.sub("\ufffd", redact(f"<!doctype html>\n{tag('html', tag('head', head), body, lang='en')}\n"))


def _body(store: Store, plan: Plan, history: History, said: Mapping[str, list[Entry]], items: list[Item]) -> Html:
    sections = {
        "Needs you": _attention(plan, items) or tag("p.calm", "Nothing. Next: ", words(str(next_turn(store, plan)))),
        "Board": tasks.board(plan),
        "Graph": graph(plan),
        "Timeline": timeline(history),
        "Tasks": _tasks(plan, history, said),
        "Lessons": plan.lessons and folded([tag("p.said.lesson", words(text)) for text in plan.lessons[::-1]], 12),
        "Spend": _spend(spend.calls(store.project.journal)),
        "Notes": _notes(plan, said),
    }
    shown = [(name, name.lower().replace(" ", "-"), content) for name, content in sections.items() if content]
    menu = tag("nav", [tag("a", name, href=f"#{anchor}") for name, anchor, _ in shown], aria_label="Sections")
    main = tag("main", [tag("section", tag("h2", name), content, id=anchor) for name, anchor, content in shown])
    return tag("body", tag("header", _heading(store, plan), menu), main)


def _heading(store: Store, plan: Plan) -> Content:
    states, bars, before = Counter(task.state for task in plan.tasks.values()), [], 0.0
    present = [state for state in _PROGRESS if states[state]]
    for state in present:
        share = states[state] / len(plan.tasks)
        bars.append(tag(f"rect.{state}", x=percent(before), width=percent(share), height="100%"))
        before += share
    counts = {str(state): f"{states[state]:,} {state}" for state in present}
    if archived := plan.archived.tasks.keys() - plan.tasks.keys():
        counts["archived"] = f"{len(archived):,} archived"
    goal = [tag("p.said.goal", words(text)) for text in plan.prose(Part.GOAL).split("\n\n") if text.strip()]
    return [
        tag("p.quiet", f"Padwork · {clock(time.time(), '%a %d %b %Y, %H:%M %Z')}"),
        tag("h1", store.project.root.name),
        folded(goal, 1, "more of the goal"),
        tag("svg.progress", bars, aria_hidden="true"),
        legend(counts or {"todo": "no tasks"}),
    ]


def _attention(plan: Plan, items: list[Item]) -> list[Content]:
    """Each kind folds alone, so that a hundred reviews cannot hide one problem."""
    kinds: dict[str, list[Html]] = defaultdict(list)
    for item in items:
        about = tag("h3", link(item.task, f"{item.task} {plan.tasks[item.task].title}")) if item.task else None
        commands = tag("p.commands", [tag("code", command) for command in item.commands]) if item.commands else None
        body = tag("div", about, tag("p.said", words(item.text)) if item.text else None, commands)
        kinds[item.kind].append(tag(f"article.{KINDS[item.kind]}", tag("span.pill", item.kind), body))
    return [folded(drawn, 3, "more like this") for drawn in kinds.values()]


def _tasks(plan: Plan, history: History, said: Mapping[str, list[Entry]]) -> Content:
    present = sorted(plan.tasks.values(), key=lambda task: BY_URGENCY.index(task.state))
    archived = [task for task in plan.archived.tasks.values() if task.id not in plan.tasks]
    return [
        folded([tasks.details(task, said.get(task.id, []), history) for task in group], shown, label)
        for group, shown, label in ((present, 20, "more"), (archived, 0, "archived in .padwork/archive.md"))
        if group
    ]


def _spend(made: list[spend.Call]) -> Content:
    if not made:
        return tag("p.quiet", "No model call is recorded. What an editor spends in chat is not seen here.")

    def row(role: str, total: spend.Total) -> Html:
        left_out = tag("small", f" + {total.unpriced:,} unpriced") if total.unpriced and total.usd is not None else None
        numbers = [tag("td", f"{number:,}") for number in (total.calls, total.input_tokens, total.output_tokens)]
        return tag(
            "tr", tag("th", role or "no role", scope="row"), numbers, tag("td", spend.money(total.usd), left_out)
        )

    heads = tag("tr", [tag("th", name, scope="col") for name in ("Role", "Calls", "Tokens in", "Tokens out", "Cost")])
    rows = [row(role, total) for role, total in spend.totals(made, "role").items()]
    return tag("table", tag("thead", heads), tag("tbody", rows), tag("tfoot", row("In all", spend.total(made))))


def _notes(plan: Plan, said: Mapping[str, list[Entry]]) -> Content:
    """Suggestions, feedback that is about no task, and whatever else the scratchpad says."""
    suggested = [entry for entry in plan.entries.values() if entry.kind == "suggestion"]
    loose = [entry for entry in said.get("", []) if entry.kind != "suggestion"]
    notes = [
        [tag("h3", name), folded(tasks.feedback(entries[::-1], named=True), 8)]
        for name, entries in (("Suggestions", suggested), ("Feedback", loose))
        if entries
    ]
    drawn = {place.block for place in plan.places.values()}
    drawn |= {block for block in plan.board.values() if not prose(block.lines[own_lines(block.lines) :])}
    for section in (section for section in plan.document.sections if section.part not in _DRAWN):
        lines = (line for block in section.blocks if block not in drawn for line in block.lines)
        if text := prose(lines).replace(MARKER, "").strip():
            title = "".join(section.head.lines[:1]).strip().strip("# ")
            notes.append(
                [tag("h3", title), folded([tag("p.said", words(line)) for line in text.split("\n") if line], 20)]
            )
    return notes
