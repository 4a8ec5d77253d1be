"""`pad submit`: run the checks without the lock, examine the work, and record it in an edit that sees nothing moved."""

from collections.abc import Callable
from typing import Any

from padwork.checkout.batch import Outcome
from padwork.checkout.findings import FlagKind
from padwork.checkout.results import Result, latest_results
from padwork.checkout.snapshot import Snapshot
from padwork.checkout.working_files import Checked, WorkingFiles
from padwork.protocol import attempts, rules
from padwork.protocol.evidence import Evidence, changed_outside, describe_flags, describe_proof, evidence
from padwork.protocol.examining import examine_task
from padwork.protocol.guards import describe_failure, guards_for, show_failure, show_flaky
from padwork.protocol.settling import settle
from padwork.protocol.start import BRIEFED_AT, begin_work, edit_ending_work, in_progress_here, start
from padwork.protocol.submissions import Submission, note_test_counts, record_failure, record_output, record_submission
from padwork.protocol.turns import Role, hand_over, next_turn
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store, refuse_faults, refuse_unattended
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.journal import Fact
from padwork.workspace.reply import Reply
from padwork.workspace.text import clip, counted

TASKS_IN_ONE_CONTEXT = 5
_UNDER_WAY = Fact("submitting", "")
"""The task and tree of a submit that has not ended. If it was interrupted, the next one carries on from it."""
_IN_A_ROW: Fact[list[str]] = Fact("tasks_in_a_row", [])
"""The tasks that the present Executor has gone on to, by `--go-on`."""
_EXECUTOR_CAN_FIX = (
    FlagKind.NO_PROOF,
    FlagKind.NO_TEST_PASSED,
    FlagKind.NEEDS_IGNORED_FILE,
    FlagKind.NO_CHANGE,
    FlagKind.WRONG_VERSIONS,
)

Progress = Callable[[str], None]


def submit(
    store: Store, task_id: str = "", note: str = "", *, go_on: bool = False, progress: Progress = lambda line: None
) -> Reply:
    refuse_unattended()
    store.project.require_writable()
    plan = refuse_faults(store.read_to_edit(), store.project)
    if _is_second_submission(store, plan, task_id):
        plan = store.read_to_edit()
    task = _require_pin(in_progress_here(store, plan, task_id))
    _refuse_unseen_amendment(store, task)
    files = WorkingFiles(store.project)
    now = files.snapshot()
    guards = guards_for(store, plan, [task])
    put_off = _slow_guards(store, task, list(guards))
    checked = _check(files, now, task, [command for command in guards if command not in put_off], progress)
    if failure := checked.outcome.failure:
        return _refuse(store, task, checked.outcome, describe_failure(plan, failure, guards, task.own_checks), note)
    progress("Trying the checks without the change.")
    journal = store.project.journal
    attempts.carry_on(journal, task)
    settle(files, now)
    submission = examine_task(files, task, now, checked, attempts.attempts_of(journal, task.id))
    submission = submission._replace(put_off=put_off)
    attempts.keep_trees(journal, files.trees, [now.tree])
    _, outside_flags = changed_outside(store, plan, task, files.trees, now.tree)
    submission.flags.extend(outside_flags)

    def hand_in(plan: Plan) -> tuple[Plan, Evidence]:
        _require_unchanged(store, plan, task)
        attempts.end(journal, now.tree)
        record_submission(journal, task.id, submission, note)
        note_test_counts(journal, checked.outcome.passed, accepted=False)
        found = evidence(store, plan, rules.hand_in(plan, task.id, note))
        plan.mark(task.id, proof=found.proof.kind, flagged=bool(found.flags))
        return plan, found

    plan, found = store.edit(hand_in)
    return _report(store, plan, task, submission, found, go_on)


def _is_second_submission(store: Store, plan: Plan, task_id: str) -> bool:
    """If the task is in review, take it up again, so that what has changed since the last attempt counts as its own."""
    journal = store.project.journal
    latest = attempts.latest_in_chat(journal)
    if rules.current(plan) or not latest or not (task_id or latest.task in plan.tasks):
        return False
    task = plan.task(task_id or latest.task)
    if task.mark.state is not State.REVIEW or task.mark.branch or not attempts.attempts_of(journal, task.id):
        return False
    store.edit(lambda plan: begin_work(journal, plan, rules.in_state(plan, task.id, State.REVIEW), latest.after or ""))
    return True


def _require_pin(task: Task) -> Task:
    if not task.mark.pin:
        cause = f"{task.id} has no pin on the board, so it was not started."
        raise PadError(cause, "run `pad start`, then submit.", ErrorKind.WRONG_STATE)
    if task.mark.pin != task.pin:
        fix = "put them back as they were. If a check is wrong, `pad ask 'what is wrong with it'`."
        raise PadError(f"{task.id}'s checks have changed since it started.", fix, ErrorKind.CHECKS_CHANGED)
    return task


def _refuse_unseen_amendment(store: Store, task: Task) -> None:
    """Tell the Executor, once and at no cost, of an amendment that was made after it read its brief."""
    journal = store.project.journal
    briefed_at = journal.read(BRIEFED_AT.of(task.id))
    amendments = [event for event in journal.events(task=task.id, kind="amended") if event.at > briefed_at]
    if briefed_at and amendments:
        journal.write(BRIEFED_AT.of(task.id), amendments[-1].at)
        cause = f"{task.id} was amended while you worked: {clip(amendments[-1].text, 1000)}"
        fix = "`pad start` prints the task as it is now. Meet that, then submit again; this cost no attempt."
        raise PadError(cause, fix, ErrorKind.CHECKS_CHANGED)


def _require_unchanged(store: Store, plan: Plan, task: Task) -> None:
    present = _require_pin(in_progress_here(store, plan, task.id))
    if not present.asks_the_same_as(task):
        fix = "`pad start` shows the task; then submit again."
        raise PadError(f"{task.id} was changed while its checks ran.", fix, ErrorKind.CHECKS_CHANGED)


def _slow_guards(store: Store, task: Task, guards: list[str]) -> list[str]:
    """Return the guards that last passed, but slowly. One that hung until its time limit is broken, not slow."""
    results = (dated.result for dated in latest_results(store.project.journal).values())
    slow = {
        result.command for result in results if result.passed and result.seconds > store.project.settings.slow_after
    }
    return [command for command in guards if command in slow and command not in task.own_checks]


def _check(files: WorkingFiles, now: Snapshot, task: Task, guards: list[str], progress: Progress) -> Checked:
    """Run every check afresh, except those that an interrupted submit has just seen pass on this tree."""
    journal = files.project.journal
    this_submit = f"{task.id} {now.tree}"
    if journal.read(_UNDER_WAY) != this_submit:
        files.forget_passes()
    journal.write(_UNDER_WAY, this_submit)
    total = len({*task.own_checks, *guards})
    finished = []

    def count(result: Result) -> None:
        finished.append(result)
        verdict = "passed" if result.passed else "failed"
        progress(f"{len(finished)} of {total}: {clip(result.command, 60)} {verdict}")

    checked = files.check(now, task.own_checks, guards, known=files.reusable_passes(now), on_result=count)
    journal.write(_UNDER_WAY, None)
    return checked


def _refuse(store: Store, task: Task, outcome: Outcome, description: str, note: str) -> Reply:
    failure = outcome.failure
    assert failure
    journal = store.project.journal
    cause = code_span(failure.command)

    def count(plan: Plan) -> Task:
        _require_unchanged(store, plan, task)
        return record_failure(
            journal, plan, task.id, description, then=State.DOING, cause=cause, output=failure.output, handoff=note
        )

    if failure.could_not_run:
        record_output(journal, task.id, cause, failure.output, note)
        step = "this cost no attempt. Install or create what it needs and submit again, or `pad ask '...'`."
    else:
        task = edit_ending_work(store, count)
        step = f"fix the code, not the check, and `pad submit` again ({task.mark.failed} failed so far)."
    if task.state is State.BLOCKED:
        step = f"{task.id} is now blocked after too many failures; stop, and say that it is the Planner's turn."
    lines = [f"Refused: {show_failure(failure, description)}", *show_flaky(outcome.flaky), f"Next: {step}"]
    data = {
        "id": task.id,
        "state": task.state,
        "flaky": outcome.flaky,
        "failure": failure._asdict() | {"why": description},
    }
    return Reply("\n".join(lines), data, ok=False)


def _report(store: Store, plan: Plan, task: Task, submission: Submission, found: Evidence, go_on: bool) -> Reply:
    passed = f"{counted(len(submission.results), 'check')} and {counted(len(submission.guards), 'guard')} passed"
    lines = [f"{task.id} is in review: {passed}.", describe_proof(found.proof), *show_flaky(submission.flaky)]
    if submission.put_off:
        lines.append(f"Slow guards that wait for the review: {len(submission.put_off)}.")
    if found.flags:
        lines.append(f"Flagged for the Planner: {describe_flags(found.flags)}.")
    data: dict[str, Any] = {
        "id": task.id,
        "state": State.REVIEW,
        "proof": found.proof.kind,
        "proof_detail": found.proof.detail,
        "flags": [flag._asdict() for flag in found.flags],
        "flaky": submission.flaky,
        "deferred": submission.put_off,
        "failure": None,
    }
    if any(flag.kind in _EXECUTOR_CAN_FIX for flag in found.flags):
        lines.append(f"Next: if you can put that right, do, and `pad submit` again. If not, {hand_over(store, plan)}")
    elif go_on and not found.flags and (started := _start_next(store, plan, task)):
        lines += ["", started.text]
        data["started"] = started.data
    else:
        lines.append(f"Next: {hand_over(store, plan)}")
    return Reply("\n".join(lines), data)


def _start_next(store: Store, plan: Plan, finished: Task) -> Reply | None:
    """Start the next task in the same context, unless it is another role's turn or time for a fresh Executor."""
    journal = store.project.journal
    in_a_row = journal.read(_IN_A_ROW)
    if in_a_row[-1:] != [finished.id]:
        in_a_row = [finished.id]
    if len(in_a_row) >= TASKS_IN_ONE_CONTEXT or next_turn(store, plan).role is not Role.EXECUTOR:
        return None
    started = start(store, same_context=True)
    journal.write(_IN_A_ROW, [*in_a_row, started.data["id"]])
    return started
