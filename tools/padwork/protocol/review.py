"""The evidence for a submitted task, and accepting it."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from padwork.protocol import rules
from padwork.protocol.guards import (
    chat_guards,
    describe_failure,
    fastest_first,
    run_checks,
    runner,
    show_failure,
    unmerged,
)
from padwork.scratchpad.board import State
from padwork.scratchpad.losses import listed
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store, refuse_faults, refuse_unattended
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span
from padwork.workspace.checks import passed_on
from padwork.workspace.errors import PadError
from padwork.workspace.git import git_paths
from padwork.workspace.protected import is_protected, named_in
from padwork.workspace.reply import present
from padwork.workspace.settings import Settings
from padwork.workspace.tree import Change, Trees

_NO_CHECK, _NO_CHANGE = "it has no check", "no file changed"


class Evidence(NamedTuple):
    changes: list[Change]
    flags: list[str]
    """What the checks cannot vouch for, and so someone must."""
    later: tuple[str, ...] = ()
    """Files that have changed since it was submitted."""


class Checked(NamedTuple):
    """What `check_for_acceptance` saw pass."""

    notes: Mapping[str, str]
    pins: Mapping[str, str]
    commands: set[str]
    flaky: list[str]


def flags_for(task: Task, changes: list[Change], guards: Iterable[str], settings: Settings) -> list[str]:
    named = named_in([*task.own_checks, *guards]) if any(change.status != "A" for change in changes) else set()
    touched = [
        str(change)
        for change in changes
        if is_protected(change.path, existed=change.status != "A", named=named, patterns=settings.protected)
    ]
    return present(
        not task.own_checks and _NO_CHECK,
        not changes and _NO_CHANGE,
        touched and f"protected files changed: {listed(touched)}",
    )


def evidence(store: Store, task: Task, trees: Trees, tree: str, guards: Iterable[str]) -> Evidence:
    noted = store.project.journal.get(f"start:{task.id}", {})
    since_start = trees.changes(noted.get("tree", ""), tree)
    own = trees.changes(noted.get("tree", ""), noted.get("submitted", tree))
    flags = present(task.mark.state is not State.REVIEW and "it was marked done by hand")
    if since_start is None or own is None:
        unseen = "the tree from its start is unknown, so no one has seen what it changed"
        return Evidence([], present(*flags, not task.own_checks and _NO_CHECK, unseen))
    submitted = set(own)
    flags += flags_for(task, since_start, guards, store.project.settings)
    if since_start and not own:
        flags.append(_NO_CHANGE)
    if gone := [code_span(check) for check in noted["checks"] if check not in task.own_checks + task.retired]:
        flags.append(f"checks were removed by hand: {listed(gone)}")
    if added := [old for old in task.replaces if old not in noted["replaces"]]:
        flags.append(f"`Replaces: {listed(added)}` was added by hand")
    return Evidence(own, flags, tuple(change.path for change in since_start if change not in submitted))


def diff(store: Store, task: Task, trees: Trees, new: str) -> str:
    """All that has changed between the task's start and the tree `new`."""
    old = store.project.journal.get(f"start:{task.id}", {}).get("tree", "")
    if trees.changes(old, new) is None:
        raise PadError(f"The tree from {task.id}'s start is unknown.", "`git diff` shows the uncommitted work.")
    return trees.patch(old, new)


def check_for_acceptance(store: Store, notes: Mapping[str, str]) -> Checked:
    """Run, without the lock, what has not yet passed on the present tree. `notes` has one, maybe empty, per id."""
    refuse_unattended()
    project, plan = store.project, refuse_faults(store.read_to_edit(), store.project)
    notes = {plan.task(task_id).id: note for task_id, note in notes.items()}
    away = unmerged(project, plan)
    tasks = [_reviewable(plan, task_id, away) for task_id in notes]
    trees, guards = Trees.of(project), chat_guards(store, plan, tasks)
    tree = trees.snapshot()
    for task in tasks:
        _need_note(task, notes[task.id], evidence(store, task, trees, tree, guards).flags)
    own, known = {check for task in tasks for check in task.own_checks}, passed_on(project.journal, tree)
    outcome = run_checks(sorted(own - known), fastest_first(project, guards.keys() - known), runner(store, tree))
    if failure := outcome.failure:
        fix = f"`pad reject {tasks[0].id} --reason '...'` sends the work back; `pad retire` ends a guard that is wrong."
        raise PadError(f"Not accepted: {show_failure(failure, describe_failure(plan, failure, guards, own))}", fix)
    if outcome.passed and (moved := trees.changes(tree, trees.snapshot())):
        tracked = set(git_paths(project.root, "ls-files"))
        if paths := [change.path for change in moved if change.path in tracked]:
            for task in tasks:
                _need_note(task, notes[task.id], [f"files changed while the checks ran: {listed(paths)}"])
    return Checked(notes, {task.id: task.pin for task in tasks}, own | guards.keys(), outcome.flaky)


def _reviewable(plan: Plan, task_id: str, away: Mapping[str, str]) -> Task:
    task = rules.in_state(plan, task_id, State.REVIEW, fix="only submitted work can be accepted.")
    if task.id in away:
        fix = f"merge it first, or `pad reject {task.id} --reason '...'`."
        raise PadError(f"{task.id}'s work is on the branch {away[task.id]}.", fix)
    if task.mark.pin and task.mark.pin != task.pin:
        fix = f"put them back, or confirm them with `pad amend {task.id} --reason '...'`."
        raise PadError(f"{task.id}'s checks have changed since it started.", fix)
    return task


def _need_note(task: Task, note: str, flags: list[str]) -> None:
    if flags and not note.strip():
        look = f"look with `pad show {task.id} --diff`, then `pad accept {task.id} --note 'what you verified'`"
        raise PadError(f"{task.id} needs a note: {'; '.join(flags)}.", f"{look}, or `pad reject` it.")


def record_acceptance(store: Store, plan: Plan, checked: Checked) -> None:
    """Within an edit: stamp the tasks, unless the plan has moved from under the checks."""
    tasks = [rules.in_state(plan, task_id, State.REVIEW) for task_id in checked.notes]
    moved = any(task.pin != checked.pins[task.id] for task in tasks)
    if moved or chat_guards(store, plan, tasks).keys() - checked.commands:
        raise PadError("The checks changed while they ran.", "accept again.")
    for task in tasks:
        rules.accept(plan, task.id, checked.notes[task.id])
        store.project.journal.put(f"start:{task.id}", None)
    store.let_go(lambda guard: any(guard.task in task.replaces for task in tasks))
