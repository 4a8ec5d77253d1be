"""Which guards are in force, and how to speak of one that fails."""

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING

from padwork.scratchpad.board import FLEET, State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Guard
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span
from padwork.workspace.project import Project
from padwork.workspace.text import clip

if TYPE_CHECKING:
    from padwork.checkout.results import Result

Guards = Mapping[str, str]
"""Each distinct command, with the first task that it protects. A plain Standing Check has "" for its task."""


def unmerged(project: Project, plan: Plan) -> dict[str, str]:
    """Return the tasks whose work is on a run's branch and not in this checkout, each with that branch."""
    branches = {task.mark.branch for task in plan.tasks.values()} - {"", FLEET}
    if not branches:
        return {}
    from padwork.checkout.merged import unmerged_tasks

    waiting = {(task_id, branch) for branch in branches for task_id in unmerged_tasks(project.root, branch)}
    return {task.id: task.mark.branch for task in plan.tasks.values() if (task.id, task.mark.branch) in waiting}


def standing_guards(store: Store, plan: Plan, absent: Collection[str]) -> list[Guard]:
    """Return the guards of the work that is in the code, including those that were removed by hand.

    `absent` names the tasks whose work is elsewhere. Work in review has already suspended the guards that it replaces.
    """
    submitted = (task for task in plan.tasks.values() if task.mark.state is State.REVIEW and task.id not in absent)
    replaced = {old for task in submitted if task.mark.pin == task.pin for old in task.replaced}
    left_out = replaced.union(absent)
    return [guard for guard in plan.guards() + store.held() if guard.task not in left_out]


def in_force(guards: Iterable[Guard], tasks: Iterable[Task] = ()) -> dict[str, str]:
    """Return the guards that bind work on these tasks: all but those that the tasks replace.

    Those that protect a task come first, so that a failure names one where it can.
    """
    suspended = {old for task in tasks for old in task.replaced}
    found: dict[str, str] = {}
    for command, owner in guards:
        if owner not in suspended and not found.get(command):
            found[command] = owner
    return dict(sorted(found.items(), key=lambda item: not item[1]))


def guards_for(store: Store, plan: Plan, tasks: Iterable[Task] = (), absent: Collection[str] | None = None) -> Guards:
    """Return the guards that work on these tasks must pass.

    `absent` defaults to the tasks that this checkout has not merged. Finding those runs git, so pass it within an edit.
    """
    if absent is None:
        absent = unmerged(store.project, plan)
    return in_force(standing_guards(store, plan, absent), tasks)


def guards_of_replaced(store: Store, plan: Plan, tasks: Iterable[Task]) -> list[Guard]:
    """Return the guards of the tasks that these tasks replace."""
    replaced = {old for task in tasks for old in task.replaced}
    return [guard for guard in plan.guards() + store.held() if guard.task in replaced] if replaced else []


def describe_failure(plan: Plan, result: "Result", guards: Guards, own: Collection[str] = ()) -> str:
    """Return what follows the command in a line about its failure."""
    verb = "could not run" if result.could_not_run else "failed"
    what = f"{verb} (exit {result.code})"
    owner = guards.get(result.command)
    if owner is None or (result.command in own and not owner):
        return what
    if not owner:
        return f"{what}; it is a Standing Check"
    if task := plan.find(owner):
        return f'{what}; it protects {owner} "{clip(task.title, 100)}"'
    return f"{what}; it protects {owner}"


def show_failure(result: "Result", description: str) -> str:
    return f"{code_span(result.command)} {description}\n{result.output}".rstrip()


def show_flaky(flaky: Iterable[str]) -> list[str]:
    return [f"Flaky: {code_span(command)} failed once, then passed." for command in flaky]


def guard_lines(guards: Guards) -> list[str]:
    return [f"- {code_span(command)}" + (f" ({owner})" if owner else "") for command, owner in guards.items()]
