"""What needs a person now, most pressing first, each with commands that work as printed."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from padwork.protocol import rules
from padwork.protocol.guards import describe_failure, guards_for
from padwork.protocol.problems import problems
from padwork.protocol.requests import questions_for_the_user
from padwork.protocol.standing import Outcome, latest_run
from padwork.report.sources import Sources
from padwork.scratchpad.board import State
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span
from padwork.scratchpad.versions import LOST
from padwork.workspace.text import join_some, non_empty

# Each kind of call on a person, in order -> its colour.
KINDS = {
    "question": "review",
    "blocked": "blocked",
    "failure": "blocked",
    "review": "review",
    "problem": "blocked",
    "stopped": "blocked",
    "message": "todo",
    "merge": "done",
}


class Call(NamedTuple):
    """One thing that needs a person."""

    kind: str
    text: str
    commands: tuple[str, ...] = ()
    """To be run in this order."""
    task: str = ""
    instead: tuple[str, ...] = ()
    """What to run after the first command, if the work is not good."""
    output: str = ""


def needs_you(sources: Sources) -> list[Call]:
    plan = sources.plan
    calls = [_blocked(sources, task) for task in plan.tasks.values() if task.state is State.BLOCKED]
    calls += [_review(sources, task) for task in plan.tasks.values() if task.state is State.REVIEW]
    calls += [Call("question", text, ("pad request 'your answer'",)) for text in questions_for_the_user(plan)]
    calls += [Call("problem", text) for text in problems(sources.store, plan)]
    calls += _losses(sources)
    calls += [*_failures(sources), *_about_the_run(sources), *_merges(sources)]
    order = list(KINDS)
    return sorted(calls, key=lambda call: order.index(call.kind))


def _blocked(sources: Sources, task: Task) -> Call:
    causes = [entry for entry in sources.said(task.id) if entry.kind in ("question", "failed", "rejected", "blocked")]
    answer = (f"pad answer {task.id} 'your answer'",)
    from_the_planner = [f"The Planner: {message}" for message in _messages(sources)[-1:]]
    if causes and causes[-1].kind == "question":
        return Call("question", "\n".join([causes[-1].text, *from_the_planner]), answer, task.id)
    lines = [entry.text for entry in reversed(causes[-2:])] + from_the_planner
    output = next((failure.output for failure in reversed(sources.history.failures(task.id))), "")
    return Call("question" if from_the_planner else "blocked", "\n".join(lines), answer, task.id, output=output)


def _review(sources: Sources, task: Task) -> Call:
    """The diff comes before the merge, and the merge before accepting. What the task needs is accepted with it."""
    together = _with_its_needs(sources, task)
    flags = [flag for member in together for flag in sources.evidence(member).flags]
    branches = dict.fromkeys(sources.absent[member.id] for member in together if member.id in sources.absent)
    accept = f"pad accept {' '.join(member.id for member in together)}"
    commands = (
        *(f"pad show {member.id} --diff" for member in together),
        *(f"git merge {shlex.quote(branch)}" for branch in branches),
        f"{accept} --note 'what you verified'" if flags else accept,
    )
    own_flags = [f"Flag: {flag.text}." for flag in sources.evidence(task).flags]
    text = "\n".join([*own_flags, *non_empty(sources.handoff(task))])
    return Call("review", text, commands, task.id, instead=(f"pad reject {task.id} --reason 'what to change'",))


def _with_its_needs(sources: Sources, task: Task) -> list[Task]:
    found = {task.id: task}
    pending = [task]
    while pending:
        for need in rules.needs_not_done(sources.plan, pending.pop()):
            if need not in found and sources.plan.tasks[need].state is State.REVIEW:
                found[need] = sources.plan.tasks[need]
                pending.append(found[need])
    return list(reversed(found.values()))


def _losses(sources: Sources) -> list[Call]:
    """Return the notices of what edits outside pad lost, until it is restored or the goal is complete."""
    journal = sources.store.project.journal
    if sources.standing.outcome is Outcome.COMPLETE:
        return []
    notices = journal.events(kind="lost", limit=len(journal.read(LOST)))
    return [Call("problem", notice.text, ("pad restore",)) for notice in notices]


def _failures(sources: Sources) -> Iterator[Call]:
    """Yield the guards and success criteria that failed when they last ran."""
    failed = [dated.result for dated in sources.history.results.values() if not dated.result.passed]
    if not failed:
        return
    plan = sources.plan
    guards = guards_for(sources.store, plan, absent=sources.absent)
    for result in failed:
        if result.command in guards:
            how = describe_failure(plan, result, guards)
        elif result.command in plan.criteria()[1]:
            how = f"failed (exit {result.code}); it is a success criterion"
        else:
            continue
        text = f"When it last ran, {code_span(result.command)} {how}."
        yield Call("failure", text, ("pad verify",), output=result.output)


def _messages(sources: Sources) -> list[str]:
    """Return what the latest run's Planner had to say."""
    run = latest_run(sources.store)
    return [event.text for event in sources.history.messages if run and event.at >= run.began]


def _about_the_run(sources: Sources) -> Iterator[Call]:
    run = latest_run(sources.store)
    if not run or sources.standing.outcome is not Outcome.NOT_COMPLETE or run.done:
        return
    if not any(task.state is State.BLOCKED for task in sources.plan.tasks.values()):
        for message in _messages(sources)[-2:]:
            yield Call("message", f"The Planner: {message}", ("pad run 'your reply'",))
    if run.ended:
        yield Call("stopped", f"The run ended before all was done. {run.why}", ("pad run",))
    else:
        yield Call("stopped", "The run died. What it had landed is safe, and it can be resumed.", ("pad run",))


def _merges(sources: Sources) -> Iterator[Call]:
    landed = defaultdict(list)
    for task_id, branch in sources.absent.items():
        if sources.plan.tasks[task_id].state is State.DONE:
            landed[branch].append(task_id)
    for branch, ids in landed.items():
        text = f"Landed on {code_span(branch)}, and not yet in your checkout: {join_some(ids)}."
        yield Call("merge", text, (f"git merge {shlex.quote(branch)}",))
