"""What each role is told: rebuilt from disk, and bounded whatever the size of the plan."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from padwork.protocol import rules
from padwork.protocol.budget import Topic, fit
from padwork.protocol.guards import chat_guards, in_force
from padwork.protocol.lessons import bearing_on
from padwork.protocol.planner import next_step
from padwork.protocol.problems import problems
from padwork.scratchpad.board import BY_URGENCY, CLOSED, State
from padwork.scratchpad.losses import listed
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Entry
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import clip, code_span, size
from padwork.workspace.checks import durations
from padwork.workspace.reply import present

if TYPE_CHECKING:
    from padwork.protocol.review import Evidence

EXECUTOR_BYTES = 6000
PLANNER_BYTES = 12000
_REVIEWS_SHOWN = 10
_BOARD_LINES = PLANNER_BYTES // 14  # more than can fit


def executor_brief(store: Store, plan: Plan, task: Task, ending: str = "") -> str:
    """`ending` takes the place of chat's next step."""
    show = f"pad show {task.id}"
    from_planner = plan.feedback(task.id, "answer", "rejected", "amended", "note")
    topics = [
        Topic("The Planner said", _entries(from_planner), 2000, show, latest=True),
        Topic("You asked", _entries(plan.feedback(task.id, "question")), 400, show, latest=True, grows=False),
        Topic("Last failure", _last_failure(store, plan, task), 1200, f"pad log {task.id}", grows=False),
        Topic("Your speciality", _speciality(store, task), 700, show),
        Topic("Handed over", _handovers(plan, task), 700, "pad show ID"),
        _prose(plan, Part.TOOLS, "This project's tools", 500),
        _prose(plan, Part.GOAL, "Goal", 600)._replace(grows=False),
        Topic("Lessons", bearing_on(plan.source(task.id), plan.lessons), 1600, "pad show lessons", grows=False),
    ]
    ending = ending or _executor_step(store, plan, task)
    return _join([plan.source(task.id), *fit(topics, EXECUTOR_BYTES - size(ending) - 10), ending])


def _executor_step(store: Store, plan: Plan, task: Task) -> str:
    if task not in rules.current(plan):
        return f"Next: `pad start {task.id}`." if rules.is_ready(plan, task) else f"{task.id} is {task.state}."
    guards = [command for command in chat_guards(store, plan, [task]) if command not in task.own_checks]
    seconds = durations(store.project.journal)
    took = sum(seconds.get(check, 0) for check in (*task.own_checks, *guards))
    shown = clip(listed([code_span(command) for command in guards[:3]] + guards[3:], 3), 300)
    return (
        "Next: do the task, then `pad submit --note 'what you did, and any doubt'`. It runs the task's checks"
        + (f", then the guards that keep earlier work passing: {shown}. " if guards else ". ")
        + (f"They last took {took:.1f} s" if took else "None has run yet")
        + f"; set your terminal's timeout to {60 + 2 * took:.0f} s."
    )


def _last_failure(store: Store, plan: Plan, task: Task) -> list[str]:
    failures = plan.feedback(task.id, "failed")
    if not failures:
        return []
    outputs = store.project.journal.events(task=task.id, kind="output", limit=1)
    said = clip(failures[-1].text, 400)
    return [said, *(clip(event.text, 1100 - size(said), keep_end=True) for event in outputs if event.text)]


def _speciality(store: Store, task: Task) -> list[str]:
    if task.role in ("", "executor", "planner", "judge"):
        return []
    from padwork.roles import find_role

    role = find_role(store.project.root, task.role)
    return [role.prompt] if role else []


def _handovers(plan: Plan, task: Task) -> list[str]:
    sources = ((plan if need in plan.tasks else plan.archived).feedback(need, "handoff") for need in task.needs[:40])
    return [f"- {entries[-1].task}: {clip(entries[-1].text, 900)}" for entries in sources if entries]


def planner_brief(store: Store, plan: Plan, ending: str = "", under: str | None = None) -> str:
    """With `under`, only that sub-planner's tasks, and no reviews: a run's Judge has those."""
    tasks = [task for task in plan.tasks.values() if not under or task.id.startswith(f"{under}.")]
    ids, done = {task.id for task in tasks}, {task.id for task in tasks if task.state is State.DONE}
    entries = [entry for entry in plan.entries.values() if entry.task in ids or not (under or entry.task)]
    handoffs = [entry for entry in entries if entry.kind == "handoff" and entry.task in done]
    suggestions = [
        entry for entry in entries if entry.kind == "suggestion" or (entry.kind == "note" and not entry.task)
    ]
    criteria, checks = plan.criteria()
    topics = [
        Topic("Problems", [f"- {text}" for text in problems(store, plan)], 900, "pad status --all"),
        Topic("To review", _reviews(store, plan, tasks) if under is None else [], 2400, "pad show ID"),
        Topic("Blocked", _blocked(plan, tasks), 1600, "pad show ID"),
        _prose(plan, Part.GOAL, "Goal", 1200),
        Topic("Success criteria", present(criteria, *_checks(checks)), 700, "pad show criteria"),
        _prose(plan, Part.CHALLENGES, "Key challenges", 900),
        Topic(
            f"Board ({tally(tasks)})", board_lines(plan, tasks, _BOARD_LINES) or ["Empty."], 1700, "pad status --all"
        ),
        Topic("Guards", _guards(store, plan, in_run=under is not None), 500, "pad show guards", grows=False),
        Topic("Suggestions", _entries(suggestions, 500), 700, "pad show feedback", latest=True),
        Topic("Latest handoffs", _entries(handoffs[-5:], 400), 900, "pad show feedback", latest=True, grows=False),
        _prose(plan, Part.TOOLS, "This project's tools", 400),
        Topic("Lessons", [f"- {text}" for text in plan.lessons], 900, "pad show lessons", latest=True, grows=False),
    ]
    ending = ending or next_step(plan)
    return _join([*fit(topics, PLANNER_BYTES - size(ending) - 10), ending])


def _reviews(store: Store, plan: Plan, tasks: list[Task]) -> list[str]:
    waiting = [task for task in tasks if task.state is State.REVIEW]
    if not waiting:
        return []
    from padwork.protocol.review import evidence
    from padwork.workspace.tree import Trees

    trees, guards = Trees.of(store.project), chat_guards(store, plan)
    tree = trees.snapshot()
    items = [
        _review(store, plan, task, evidence(store, task, trees, tree, guards)) for task in waiting[:_REVIEWS_SHOWN]
    ]
    return items + [f"- {task.id}" for task in waiting[_REVIEWS_SHOWN:]]


def _review(store: Store, plan: Plan, task: Task, seen: "Evidence") -> str:
    edited = [event.text for event in store.project.journal.events(task=task.id, kind="edited", limit=5)]
    gone = [code_span(check) for check in edited if check not in task.own_checks]
    said = plan.feedback(task.id, "amended", "retired") + plan.feedback(task.id, "handoff")[-1:]
    lines = present(
        f"- {task.id} {clip(task.title, 200)}",
        seen.flags and f"Accepting needs --note: {'; '.join(seen.flags)}.",
        task.done_when and f"Done when: {clip('; '.join(task.done_when), 400)}",
        task.own_checks and f"Checks: {clip(', '.join(map(code_span, task.own_checks)), 300)}",
        gone and f"Taken out by hand before it started: {clip(', '.join(gone), 300)}",
        seen.changes and f"Changed: {listed(list(map(str, seen.changes)))}. `pad show {task.id} --diff`",
        seen.later and f"Changed after it was submitted, so also in that diff: {listed(list(seen.later))}",
        *(f"{entry.kind.title()}: {clip(entry.text, 700)}" for entry in said),
    )
    return "\n  ".join(lines)


def _blocked(plan: Plan, tasks: list[Task]) -> list[str]:
    blocked, items = [task for task in tasks if task.state is State.BLOCKED], []
    for task in blocked[:40]:
        said = plan.feedback(task.id, "question", "failed", "rejected", "blocked", "answer")[-3:]
        lines = [f"{entry.kind.title()}: {clip(entry.text, 900)}" for entry in said]
        items.append("\n  ".join([f"- {task.id} {clip(task.title, 200)}", *lines]))
    return items + [f"- {task.id}" for task in blocked[40:]]


def _guards(store: Store, plan: Plan, *, in_run: bool) -> list[str]:
    """A run counts the guards of what it has landed, and its Planner cannot retire any."""
    if in_run:
        return guard_lines(in_force(plan.guards() + store.held(), []))
    guards, seconds = chat_guards(store, plan), durations(store.project.journal)
    took = sum(seconds.get(command, 0) for command in guards)
    advice = f"They have grown slow ({took:.0f} s). Fold them into one with `pad guard`, then `pad retire` the rest."
    held = "To end one that was edited by hand: `pad retire CHECK --reason` or `pad amend ID --reason`."
    notes = present(took > store.project.settings.slow_after and advice, store.held() and held)
    return notes + guard_lines(guards)


def guard_lines(guards: dict[str, str]) -> list[str]:
    return [f"- {code_span(command)}{owner and f' ({owner})'}" for command, owner in guards.items()]


def judge_brief(store: Store, plan: Plan, task: Task, flags: Sequence[str], patch: str, ending: str) -> str:
    said = plan.feedback(task.id, "answer", "rejected", "amended", "note", "handoff")
    submissions = store.project.journal.events(task=task.id, kind="submitted", limit=1)
    printed = [
        f"{clip(code_span(check['command']), 200)} passed:\n{clip(check['output'], 500, keep_end=True)}".strip()
        for event in submissions
        for check in event.data["checks"]
    ]
    topics = [
        Topic("Why it needs a verdict", [f"- {flag}" for flag in flags], 900, "pad brief planner"),
        Topic("What was said (a handoff is a claim)", _entries(said), 1800, f"pad show {task.id}", latest=True),
        Topic("What its checks printed", printed, 1200, f"pad log {task.id} submitted --json", grows=False),
        _prose(plan, Part.GOAL, "Goal", 600)._replace(grows=False),
        _prose(plan, Part.TOOLS, "This project's tools", 400),
        Topic("The diff", present(patch), 7000, f"pad show {task.id} --diff"),
    ]
    return _join([plan.source(task.id), *fit(topics, PLANNER_BYTES - size(ending) - 10), ending])


def tally(tasks: Iterable[Task]) -> str:
    counts = Counter(task.state for task in tasks)
    return ", ".join(f"{counts[state]} {state}" for state in State if counts[state]) or "no tasks"


def board_lines(plan: Plan, tasks: Iterable[Task], in_full: int) -> list[str]:
    """Those that want attention, then those to do, then the done, latest first. Past `in_full`, only their ids."""
    groups: dict[State, list[Task]] = {state: [] for state in BY_URGENCY}
    for task in tasks:
        groups[task.state].append(task)
    groups[State.DONE].reverse()
    ordered = [task for group in groups.values() for task in group]
    return [_board_line(plan, task) for task in ordered[:in_full]] + [f"- {task.id}" for task in ordered[in_full:]]


def _board_line(plan: Plan, task: Task) -> str:
    state, mark = task.state, task.mark
    waiting = rules.waiting_for(plan, task) if state is State.TODO else []
    details = present(
        f"- {task.id} {clip(' '.join(task.title.split()), 120)}",
        state,
        waiting and f"waits for {listed(waiting)}",
        mark.branch and f"on {mark.branch}",
        mark.failed and state not in CLOSED and f"{mark.failed} failed",
        mark.basis != "checked" and state is State.DONE and mark.basis,
    )
    return " · ".join(details)


def _prose(plan: Plan, part: Part, title: str, share: int) -> Topic:
    return Topic(title, present(plan.prose(part)), share, f"pad show {part.name.lower()}")


def _entries(entries: Iterable[Entry], limit: int = EXECUTOR_BYTES) -> list[str]:
    return [f"- {f'{entry.task} {entry.kind}'.strip()}: {clip(entry.text, limit)}" for entry in entries]


def _checks(checks: Iterable[str]) -> list[str]:
    return [f"- Check: {code_span(check)}" for check in checks]


def _join(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, texts))
