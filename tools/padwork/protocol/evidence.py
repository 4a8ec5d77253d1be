"""The evidence for a task: what it changed, how far that is proved, and what a reviewer must look at."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from padwork.checkout.diff import Change, changed_files
from padwork.checkout.findings import Flag, FlagKind, Proof, ProofKind
from padwork.checkout.protected import is_protected, named_in
from padwork.checkout.trees import Trees
from padwork.protocol import attempts
from padwork.protocol.guards import guards_of_replaced
from padwork.protocol.submissions import FIRST_CHECKS, SUBMISSION, Submission
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span
from padwork.workspace.git import GitError
from padwork.workspace.text import join_some

_NOT_EXAMINED = "its present checks were not tried here without the change"


class Evidence(NamedTuple):
    changes: list[Change]
    proof: Proof
    flags: list[Flag]
    """While there is one, accepting the work takes a note, or a run's Judge."""
    outside: list[Change]
    """What has changed in the checkout since the task started, outside every task."""
    submission: Submission | None


def evidence(store: Store, plan: Plan, task: Task, trees: Trees | None = None, now: str = "") -> Evidence:
    """Gather the evidence from the plan and the journal. It runs no check.

    With `trees`, it also asks git about work that was never examined here, and about what has changed outside every
    task up to the tree `now`. Leave that out within an edit.
    """
    submission = current_submission(store, task)
    found = evidence_from(store, plan, task, submission or _unexamined(store, plan, task, trees, now))
    found = found._replace(submission=submission)
    if not (trees and now):
        return found
    outside, outside_flags = changed_outside(store, plan, task, trees, now)
    flags = [flag for flag in found.flags if flag.kind is not FlagKind.CHANGED_OUTSIDE_TASK]
    return found._replace(flags=flags + outside_flags, outside=outside)


def evidence_from(store: Store, plan: Plan, task: Task, submission: Submission) -> Evidence:
    """Add to what was seen at a submission the flags that follow from it and from the plan."""
    flags = [*submission.flags, *_about_the_work(task, submission), *_about_the_plan(store, plan, task)]
    return Evidence(submission.changes or [], submission.proof, flags, [], submission)


def current_submission(store: Store, task: Task) -> Submission | None:
    """Return the task's last submission, unless the task has been started again or given other checks since."""
    submission = store.project.journal.read(SUBMISSION.of(task.id))
    if submission and (submission.pin == task.pin or task.state is State.DONE):
        return submission
    return None


def _unexamined(store: Store, plan: Plan, task: Task, trees: Trees | None, now: str) -> Submission:
    """Stand in for a submission, with what can be told without running a check."""
    work = attempts.work_of(store.project, trees, plan, task, now) if trees else None
    changes = changed_files(trees, work) if trees and work else None
    flags = [Flag(FlagKind.NOT_EXAMINED, _NOT_EXAMINED)]
    if touched := _protected(store, plan, task, changes or []):
        flags.append(Flag(FlagKind.PROTECTED_CHANGED, f"protected files changed: {join_some(touched)}"))
    return Submission(task.pin, Proof(ProofKind.UNKNOWN, _NOT_EXAMINED), flags, changes, [])


def _about_the_work(task: Task, submission: Submission) -> Iterator[Flag]:
    changes = submission.changes
    if not task.own_checks:
        yield Flag(FlagKind.NO_CHECK, "it has no check")
    if changes is None:
        yield Flag(FlagKind.WORK_UNKNOWN, "the tree from its start is unknown, so no one has seen what it changed")
    elif not changes:
        yield Flag(FlagKind.NO_CHANGE, "no file changed")
    elif submission.proof.kind is ProofKind.NONE and task.own_checks:
        yield Flag(FlagKind.NO_PROOF, "its checks also pass without the change")


def _about_the_plan(store: Store, plan: Plan, task: Task) -> Iterator[Flag]:
    if task.state is State.REVIEW and task.mark.state is not State.REVIEW:
        yield Flag(FlagKind.TICKED_BY_HAND, "it was ticked without being submitted")
    for guard in guards_of_replaced(store, plan, [task]):
        if guard.command not in task.checks:
            yield Flag(FlagKind.ENDS_GUARD, f"it ends the guard {code_span(guard.command)} of {guard.task}")
    first = store.project.journal.read(FIRST_CHECKS.of(task.id))
    if not first:
        return
    if gone := [code_span(check) for check in first.checks if check not in task.own_checks + task.retired]:
        yield Flag(FlagKind.CHECKS_REMOVED_BY_HAND, f"checks were removed by hand: {join_some(gone)}")
    if added := [old for old in task.replaces if old not in first.replaces]:
        yield Flag(FlagKind.REPLACES_ADDED_BY_HAND, f"`Replaces: {join_some(added)}` was added by hand")


def changed_outside(store: Store, plan: Plan, task: Task, trees: Trees, now: str) -> tuple[list[Change], list[Flag]]:
    """Return what has changed outside every task since this one started, and a flag if protected files are among it."""
    try:
        gaps = attempts.gaps_since(store.project.journal, task.id, now)
        changes = [change for gap in gaps for change in changed_files(trees, gap)]
    except GitError:
        return [], []
    touched = _protected(store, plan, task, changes)
    text = f"protected files changed outside any task while this one was open: {join_some(touched)}"
    return changes, [Flag(FlagKind.CHANGED_OUTSIDE_TASK, text)] if touched else []


def _protected(store: Store, plan: Plan, task: Task, changes: list[Change]) -> list[str]:
    if not changes:
        return []
    named = named_in([*task.own_checks, *(guard.command for guard in plan.guards() + store.held())])
    patterns = store.project.settings.protected
    return [
        str(change)
        for change in changes
        if is_protected(change.old_path or change.path, existed=change.status != "A", named=named, patterns=patterns)
    ]


def describe_flags(flags: Iterable[Flag]) -> str:
    return "; ".join(flag.text for flag in flags)


def describe_proof(proof: Proof) -> str:
    return f"Proof: {proof.kind} ({proof.detail})."
