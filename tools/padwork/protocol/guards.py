"""Which checks are in force, and running them."""

import os
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Guard
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import clip, code_span
from padwork.workspace.checks import Result, durations, project_env, remember, run_check
from padwork.workspace.errors import PadError
from padwork.workspace.project import Project

TRAILER = "Padwork-Task"


class Outcome(NamedTuple):
    passed: list[Result]
    flaky: list[str]
    failure: Result | None


def landed_on(project: Project, branch: str) -> list[str]:
    """The tasks whose work is on a run's branch, and not yet in this checkout."""
    from padwork.workspace.git import git

    try:
        trailers = f"--format=%(trailers:key={TRAILER},valueonly)"
        return git(project.root, "log", trailers, f"HEAD..refs/heads/{branch}", "--").split()
    except PadError:
        return []  # the branch was deleted, so nothing excuses its guards


def unmerged(project: Project, plan: Plan) -> dict[str, str]:
    """Task id -> the branch that has to be merged before chat can count on the task."""
    branches = {task.mark.branch for task in plan.tasks.values()} - {""}
    landed = {(task_id, branch) for branch in branches for task_id in landed_on(project, branch)}
    return {task.id: task.mark.branch for task in plan.tasks.values() if (task.id, task.mark.branch) in landed}


def in_force(guards: Iterable[Guard], tasks: Iterable[Task], left_out: Collection[str] = ()) -> dict[str, str]:
    """Each distinct command, with the first task that it protects. Those that `tasks` replace are suspended."""
    suspended = {old for task in tasks for old in task.replaced}.union(left_out)
    found: dict[str, str] = {}
    for command, owner in guards:
        if owner not in suspended and not found.get(command):
            found[command] = owner
    return found


def chat_guards(store: Store, plan: Plan, tasks: Iterable[Task] = ()) -> dict[str, str]:
    """The guards for work on `tasks` in this checkout, where the work under review is present too."""
    away = unmerged(store.project, plan)
    submitted = (task for task in plan.tasks.values() if task.mark.state is State.REVIEW and task.id not in away)
    confirmed = [task for task in submitted if task.mark.pin == task.pin]
    return in_force(plan.guards() + store.held(), [*tasks, *confirmed], away)


def fastest_first(project: Project, commands: Iterable[str]) -> list[str]:
    seconds = durations(project.journal)
    return sorted(commands, key=lambda command: seconds.get(command, 0))


def run_checks(own: Iterable[str], guards: Iterable[str], run: Callable[[str], Result]) -> Outcome:
    """Stop at the first failure. A guard that fails gets one more run, and is flaky if it passes that."""
    passed: list[Result] = []
    flaky: list[str] = []
    own = dict.fromkeys(own)
    for command in own | dict.fromkeys(guards):
        result = run(command)
        if not result.passed and command not in own and not result.could_not_run:
            result = run(command)
            if result.passed:
                flaky.append(command)
        if not result.passed:
            return Outcome(passed, flaky, result)
        passed.append(result)
    return Outcome(passed, flaky, None)


def runner(store: Store, tree: str) -> Callable[[str], Result]:
    """Runs a check in the user's checkout, and remembers the result for `tree`."""
    project = store.project
    env = project_env(project.root, os.environ)

    def run(command: str) -> Result:
        result = run_check(command, project.root, project.settings, env)
        remember(project.journal, tree, result)
        return result

    return run


def describe_failure(plan: Plan, result: Result, guards: dict[str, str], own: Collection[str] = ()) -> str:
    """What follows the command in a line about its failure."""
    what = f"{'could not run' if result.could_not_run else 'failed'} (exit {result.code})"
    if result.command not in guards or (result.command in own and not guards[result.command]):
        return what
    if not (owner := guards[result.command]):
        return f"{what}; it is a Standing Check"
    task = plan.find(owner)
    return f"{what}; it protects {owner}" + (f' "{clip(task.title, 100)}"' if task else "")


def show_failure(result: Result, description: str) -> str:
    return f"{code_span(result.command)} {description}\n{result.output}".rstrip()


def show_flaky(flaky: Iterable[str]) -> list[str]:
    return [f"Flaky: {code_span(command)} failed once, then passed." for command in flaky]
