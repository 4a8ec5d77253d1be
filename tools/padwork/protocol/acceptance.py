"""Accepting work: every check must pass on the present tree, and flagged work takes a note."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from padwork.checkout.findings import Flag, FlagKind
from padwork.checkout.results import Result
from padwork.checkout.snapshot import Snapshot
from padwork.checkout.working_files import Checked, WorkingFiles
from padwork.protocol import attempts, rules
from padwork.protocol.evidence import current_submission, describe_flags, evidence
from padwork.protocol.guards import describe_failure, guards_for, guards_of_replaced, show_failure, show_flaky, unmerged
from padwork.protocol.submissions import FIRST_CHECKS, SUBMISSION, note_test_counts, shrunk
from padwork.protocol.turns import planner_step
from padwork.scratchpad.board import FLEET, State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store, refuse_faults, refuse_unattended
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.reply import Reply
from padwork.workspace.text import join_some


class Clearance(NamedTuple):
    """What `clear_for_acceptance` saw pass."""

    notes: Mapping[str, str]
    tasks: Sequence[Task]
    absent: Mapping[str, str]
    results: list[Result]
    flaky: list[str]


def accept(store: Store, plan: Plan, task_id: str, note: str = "", branch: str = "") -> Task:
    """Within an edit: stamp a task whose checks and guards the caller has seen pass. Chat and a run both end here."""
    journal = store.project.journal
    submission = current_submission(store, plan.tasks[task_id])
    task = rules.accept(plan, task_id, note, branch, proof=submission.proof.kind if submission else "unknown")
    store.let_go(lambda guard: guard.task in task.replaces)
    journal.write(FIRST_CHECKS.of(task_id), None)
    return task


def accept_tasks(store: Store, task_ids: Sequence[str], note: str = "", *, commit: bool | None = None) -> Reply:
    """`pad accept`. Whether to commit defaults to the setting."""
    if store.project.settings.commit if commit is None else commit:
        from padwork.protocol.commits import accept_and_commit

        return accept_and_commit(store, task_ids, note)
    clearance = clear_for_acceptance(store, dict.fromkeys(task_ids, note))
    plan, ended = store.edit(lambda plan: (plan, record_acceptance(store, plan, clearance)))
    return acceptance_reply(store, plan, clearance, ended)


def acceptance_reply(store: Store, plan: Plan, clearance: Clearance, ended: list[str]) -> Reply:
    lines = []
    if clearance.tasks:
        lines.append(f"Done: {', '.join(clearance.notes)}. Checks passing on this tree: {len(clearance.results)}.")
    lines += [f"{code_span(command)} is no longer a guard." for command in ended]
    lines += show_flaky(clearance.flaky)
    lines.append(planner_step(store, plan, clearance.absent))
    return Reply("\n".join(lines), {"accepted": list(clearance.notes), "flaky": clearance.flaky, "ended": ended})


def clear_for_acceptance(store: Store, notes: Mapping[str, str]) -> Clearance:
    """Run, without the lock, what has not yet passed on the present tree. `notes` has one for each id, maybe empty."""
    refuse_unattended()
    store.project.require_writable()
    plan = refuse_faults(store.read_to_edit(), store.project)
    notes = {plan.task(task_id).id: note for task_id, note in notes.items()}
    absent = unmerged(store.project, plan)
    tasks = [_acceptable(plan, task_id, absent, along_with=notes) for task_id in notes]
    if not tasks:
        return Clearance(notes, tasks, absent, [], [])
    files = WorkingFiles(store.project)
    now = files.snapshot()
    attempts.prune(store.project.journal, files.trees, plan.tasks)
    for task in tasks:
        _require_pulled(store, files, task)
    unexamined = [task for task in tasks if not current_submission(store, task)]
    for task in tasks:
        if task not in unexamined:
            _require_note(task, notes[task.id], evidence(store, plan, task, files.trees, now.tree).flags)
    checked = _check(store, plan, tasks, absent, files, now)
    for task in unexamined:
        from padwork.protocol.examining import examine_task

        its_attempts = attempts.known_attempts(store.project, files.trees, plan, task)
        store.project.journal.write(SUBMISSION.of(task.id), examine_task(files, task, now, checked, its_attempts))
        _require_note(task, notes[task.id], evidence(store, plan, task, files.trees, now.tree).flags)
    for task in tasks:
        _require_note(task, notes[task.id], _late_flags(store, task, checked))
    return Clearance(notes, tasks, absent, checked.outcome.passed, checked.outcome.flaky)


def _acceptable(plan: Plan, task_id: str, absent: Mapping[str, str], along_with: Mapping[str, str]) -> Task:
    task = rules.in_state(plan, task_id, State.REVIEW, fix="only submitted work can be accepted.")
    if task.id in absent:
        fix = f"merge it first, or `pad reject {task.id} --reason '...'`."
        raise PadError(f"{task.id}'s work is on the branch {absent[task.id]}.", fix, ErrorKind.NOT_READY)
    if task.mark.pin and task.mark.pin != task.pin:
        fix = f"put them back, or confirm them with `pad amend {task.id} --reason '...'`."
        raise PadError(f"{task.id}'s checks have changed since it started.", fix, ErrorKind.CHECKS_CHANGED)
    if waiting := [need for need in rules.needs_not_done(plan, task) if need not in along_with]:
        cause = f"{task.id} needs {join_some(waiting)}, which must be accepted first."
        raise PadError(cause, "accept them together, or amend its needs.", ErrorKind.NOT_READY)
    return task


def _require_pulled(store: Store, files: WorkingFiles, task: Task) -> None:
    for attempt in attempts.attempts_of(store.project.journal, task.id):
        if attempt.owner == FLEET and attempt.after:
            missing = files.trees.git("rev-list", "-1", "--ignore-missing", attempt.after, "^HEAD")
            is_fetched = files.trees.git("rev-parse", "--quiet", "--verify", f"{attempt.after}^{{commit}}", ok=(0, 1))
            if missing or not is_fetched:
                cause = f"{task.id}'s pull request is merged, but is not in this checkout."
                raise PadError(cause, "`git pull`, then accept again.", ErrorKind.NOT_READY)


def _check(
    store: Store, plan: Plan, tasks: list[Task], absent: Mapping[str, str], files: WorkingFiles, now: Snapshot
) -> Checked:
    guards = guards_for(store, plan, tasks, absent)
    replaced = {old for task in tasks for old in task.replaced}
    own = list(dict.fromkeys(check for task in tasks if task.id not in replaced for check in task.own_checks))
    checked = files.check(now, own, guards, known=files.reusable_passes(now))
    if failure := checked.outcome.failure:
        cause = f"Not accepted: {show_failure(failure, describe_failure(plan, failure, guards, own))}"
        fix = f"`pad reject {tasks[0].id} --reason '...'` sends the work back; `pad retire` ends a guard that is wrong."
        raise PadError(cause, fix, ErrorKind.CHECK_FAILED)
    return checked


def _late_flags(store: Store, task: Task, checked: Checked) -> list[Flag]:
    """Return what showed only now: in the checks that ran again, and in the slow guards that `submit` put off."""
    flags = []
    if checked.rewritten:
        text = f"files changed while the checks ran: {join_some(checked.rewritten)}"
        flags.append(Flag(FlagKind.CHECK_REWRITES_FILES, text))
    submission = current_submission(store, task)
    put_off = [result for result in checked.outcome.passed if submission and result.command in submission.put_off]
    for result, most in shrunk(store.project.journal, put_off):
        flags.append(Flag(FlagKind.FEWER_TESTS, f"{code_span(result.command)} passes fewer than its {most} tests"))
    return flags


def _require_note(task: Task, note: str, flags: list[Flag]) -> None:
    if flags and not note.strip():
        look = f"look with `pad show {task.id} --diff`, then `pad accept {task.id} --note 'what you verified'`"
        cause = f"{task.id} needs a note: {describe_flags(flags)}."
        raise PadError(cause, f"{look}, or `pad reject` it.", ErrorKind.NEEDS_NOTE)


def record_acceptance(store: Store, plan: Plan, clearance: Clearance) -> list[str]:
    """Within an edit: accept the tasks, unless the plan has moved from under the checks. Return the guards it ended."""
    if not clearance.tasks:
        return []
    tasks = [rules.in_state(plan, task.id, State.REVIEW) for task in clearance.tasks]
    _require_unmoved(store, plan, tasks, clearance)
    guards_before = guards_of_replaced(store, plan, tasks)
    for task in tasks:
        accept(store, plan, task.id, clearance.notes[task.id])
    note_test_counts(store.project.journal, clearance.results, accepted=True)
    remaining = {guard.command for guard in plan.guards()}
    return [command for command in dict.fromkeys(guard.command for guard in guards_before) if command not in remaining]


def _require_unmoved(store: Store, plan: Plan, tasks: list[Task], clearance: Clearance) -> None:
    is_amended = any(not task.asks_the_same_as(then) for task, then in zip(tasks, clearance.tasks, strict=True))
    passed = {result.command for result in clearance.results}
    if is_amended or guards_for(store, plan, tasks, clearance.absent).keys() - passed:
        raise PadError("The checks changed while they ran.", "accept again.", ErrorKind.CHECKS_CHANGED)
