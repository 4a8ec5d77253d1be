"""What the Executor and the Planner are told. A brief is rebuilt from disk, and bounded however long the plan is."""

from padwork.checkout.results import durations
from padwork.protocol import request_stages, rules
from padwork.protocol.board_lines import board_lines, tally
from padwork.protocol.budget import Topic, fit
from padwork.protocol.guards import guard_lines, guards_for, unmerged
from padwork.protocol.lessons import bearing_on
from padwork.protocol.problems import problems
from padwork.protocol.requests import audit_summary, questions_for_the_user, requests_text
from padwork.protocol.topics import FROM_THE_PLANNER, assumptions_topic, entry_lines, paragraphs, prose_topic
from padwork.protocol.turns import describe_audit, planner_step
from padwork.scratchpad.board import State
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Entry
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span
from padwork.workspace.text import clip, join_some, non_empty, size

EXECUTOR_BYTES = 6000
PLANNER_BYTES = 12_000
DECISIONS_BYTES = 24_000
"""For the tasks that wait for the Planner, in review or blocked. They come whole, so they have room of their own."""
_TASKS_SHOWN_WHOLE = 10
_BOARD_LINES = PLANNER_BYTES // 14  # more than can fit


def executor_brief(store: Store, plan: Plan, task: Task, ending: str = "", *, same_context: bool = False) -> str:
    """`ending` takes the place of chat's next step. With `same_context`, leave out what the last brief held."""
    show = f"pad show {task.id}"
    topics = [
        Topic("The Planner said", entry_lines(plan.feedback(task.id, *FROM_THE_PLANNER)), 2000, show, latest=True),
        Topic("You asked", entry_lines(plan.feedback(task.id, "question")), 400, show, latest=True, grows=False),
        Topic("Last failure", _last_failure(store, plan, task), 1200, f"pad log {task.id}", grows=False),
        Topic("Your speciality", _speciality(store, task), 700, show),
    ]
    if not same_context:
        topics += [
            prose_topic(plan, Part.GOAL, "Goal", 600),
            assumptions_topic(plan),
            Topic("Handed over", _handoffs(plan, task), 700, "pad show ID"),
            prose_topic(plan, Part.TOOLS, "This project's tools", 500),
            Topic("Lessons", bearing_on(plan.source(task.id), plan.lessons), 1600, "pad show lessons", grows=False),
        ]
    requests = "" if same_context else requests_text(store.project, plan)
    ending = ending or _executor_step(store, plan, task)
    return paragraphs([plan.source(task.id), requests, *fit(topics, EXECUTOR_BYTES - size(ending) - 10), ending])


def _executor_step(store: Store, plan: Plan, task: Task) -> str:
    if task not in rules.current(plan):
        return f"Next: `pad start {task.id}`." if rules.is_ready(plan, task) else f"{task.id} is {task.state}."
    guards = [command for command in guards_for(store, plan, [task]) if command not in task.own_checks]
    seconds = durations(store.project.journal)
    took = sum(seconds.get(check, 0) for check in (*task.own_checks, *guards))
    lines = ["Next: do the task, then `pad submit --note 'what you did, and any doubt'`. It runs the task's checks"]
    if guards:
        lines.append(f", and these guards: {clip(join_some(map(code_span, guards), 3), 300)}")
    lines.append(f". Give it a timeout of {120 + 3 * took:.0f} s.")
    if later := [other for other in plan.open_tasks() if other.state is State.TODO]:
        lines.append(f"\nLeave to later tasks: {join_some((f'{t.id} {clip(t.title, 80)}' for t in later), 5)}.")
    return "".join(lines)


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


def _handoffs(plan: Plan, task: Task) -> list[str]:
    """Return the last handoff of each task that this one needs."""
    lines = []
    for need in task.needs[:40]:
        source = plan if need in plan.tasks else plan.archived
        lines += [f"- {need}: {clip(entry.text, 900)}" for entry in source.feedback(need, "handoff")[-1:]]
    return lines


def planner_brief(store: Store, plan: Plan, ending: str = "", *, under: str | None = None) -> str:
    """`under` is for a run, whose Judge does the reviews: "" for its first Planner, or a sub-planner's task."""
    in_run = under is not None
    absent = {} if in_run else unmerged(store.project, plan)
    tasks = [task for task in plan.tasks.values() if not under or task.id.startswith(f"{under}.")]
    suggestions, handoffs = _feedback_for_the_planner(plan, tasks, is_sub_planner=bool(under))
    board = board_lines(plan, tasks, _BOARD_LINES) or ["Empty."]
    decisions = [
        Topic("To review", [] if in_run else _reviews(store, plan, tasks), 14_000, "pad show ID"),
        Topic("Blocked", _blocked(plan, tasks), 10_000, "pad show ID"),
    ]
    topics = [
        Topic("Problems", [f"- {text}" for text in problems(store, plan)], 900, "pad status --all"),
        prose_topic(plan, Part.GOAL, "Goal", 1200),
        Topic("Success criteria", _criteria(plan), 700, "pad show criteria"),
        assumptions_topic(plan),
        Topic("The audit", _audit(store, plan), 900, "pad show feedback"),
        prose_topic(plan, Part.CHALLENGES, "Key challenges", 900),
        Topic(f"Board ({tally(tasks)})", board, 1700, "pad status --all"),
        Topic("Guards", _guards(store, plan, absent, in_run=in_run), 700, "pad show guards", grows=False),
        Topic("Suggestions", entry_lines(suggestions, 500), 700, "pad show feedback", latest=True),
        Topic("Latest handoffs", entry_lines(handoffs[-5:], 400), 900, "pad show feedback", latest=True, grows=False),
        prose_topic(plan, Part.TOOLS, "This project's tools", 400),
        Topic("Lessons", [f"- {text}" for text in plan.lessons], 900, "pad show lessons", latest=True, grows=False),
    ]
    ending = ending or planner_step(store, plan, absent)
    rest = fit(topics, PLANNER_BYTES - size(ending) - 10)
    return paragraphs([requests_text(store.project, plan), *fit(decisions, DECISIONS_BYTES), *rest, ending])


def _feedback_for_the_planner(
    plan: Plan, tasks: list[Task], *, is_sub_planner: bool
) -> tuple[list[Entry], list[Entry]]:
    """Return the suggestions about these tasks, and the handoffs of those that are done."""
    states = {task.id: task.state for task in tasks}
    suggestions = []
    handoffs = []
    for entry in plan.entries.values():
        if not entry.task:
            if entry.kind in ("suggestion", "note") and not is_sub_planner:
                suggestions.append(entry)
        elif entry.kind == "suggestion" and entry.task in states:
            suggestions.append(entry)
        elif entry.kind == "handoff" and states.get(entry.task) is State.DONE:
            handoffs.append(entry)
    return suggestions, handoffs


def _criteria(plan: Plan) -> list[str]:
    prose, checks = plan.criteria()
    return non_empty(prose, *(f"- Check: {code_span(check)}" for check in checks))


def _reviews(store: Store, plan: Plan, tasks: list[Task]) -> list[str]:
    waiting = [task for task in tasks if task.state is State.REVIEW]
    if not waiting:
        return []
    from padwork.checkout.working_files import WorkingFiles
    from padwork.protocol.evidence import evidence
    from padwork.protocol.judge_briefs import changes_to_earlier_tests, review_text

    waiting.sort(key=rules.is_cleanly_submitted)
    files = WorkingFiles(store.project)
    now = files.snapshot()
    items = []
    for task in waiting[:_TASKS_SHOWN_WHOLE]:
        found = evidence(store, plan, task, files.trees, now.tree)
        items.append(
            review_text(store, plan, task, found) + changes_to_earlier_tests(store, plan, task, found, files, now)
        )
    return items + [f"- {task.id}" for task in waiting[_TASKS_SHOWN_WHOLE:]]


def _blocked(plan: Plan, tasks: list[Task]) -> list[str]:
    blocked = [task for task in tasks if task.state is State.BLOCKED]
    items = [
        "\n".join([plan.source(task.id), *entry_lines(plan.feedback(task.id)[-12:]), ""])
        for task in blocked[:_TASKS_SHOWN_WHOLE]
    ]
    return items + [f"- {task.id}" for task in blocked[_TASKS_SHOWN_WHOLE:]]


def _audit(store: Store, plan: Plan) -> list[str]:
    if not request_stages.was_audited(plan):
        return []
    questions = [f"For the user: {question}" for question in questions_for_the_user(plan)]
    return [describe_audit(store, plan), *questions, *audit_summary(plan)]


def _guards(store: Store, plan: Plan, absent: dict[str, str], *, in_run: bool) -> list[str]:
    """List the guards, after any advice about them. A run's Planner cannot retire one."""
    guards = guards_for(store, plan, absent=absent)
    advice = []
    if all(guards.values()):
        from padwork.checkout.manifests import suggest_checks

        advice.append("There is no Standing Check. Make the whole test suite one, so that each test runs only once.")
        if suggested := suggest_checks(store.project.root):
            advice.append(f"The project's files suggest {join_some(map(code_span, suggested))}.")
    seconds = durations(store.project.journal)
    took = sum(seconds.get(command, 0) for command in guards)
    if took > store.project.settings.slow_after and not in_run:
        advice.append(f"They have grown slow ({took:.0f} s). `pad retire OLD... --for NEW` folds many into one.")
    if store.held() and not in_run:
        advice.append("To end one that was edited by hand: `pad retire CHECK --reason` or `pad amend ID --reason`.")
    return advice + guard_lines(guards)
