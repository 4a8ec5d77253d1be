"""Carrying on after a stop. The branch says what has landed, the journal what was finished, and the board the rest."""

from typing import NamedTuple

from padwork.checkout.branches import find_commit, tree_of
from padwork.checkout.merged import TASK_TRAILER
from padwork.checkout.trees import Work
from padwork.protocol import attempts, rules
from padwork.protocol.attempts import Attempt
from padwork.protocol.evidence import current_submission
from padwork.run.events import Landed
from padwork.run.holdings import Holdings
from padwork.run.pool import Pool
from padwork.run.records import ATTEMPT_TRAILER, LANDED_PIN, ActiveWork, Stage, active_work, kept_report
from padwork.run.state import Run
from padwork.run.transitions import RunTransitions
from padwork.scratchpad.board import State


class Found(NamedTuple):
    """What git says of an earlier coordinator's work."""

    landed_pins: set[str]
    landed: list[Landed]
    """The held work that reached the branch just before the stop."""
    unrecorded: list[Attempt]
    """The work that release 0.1 landed, since it recorded no attempts."""
    survivors: set[str]
    """The held tasks whose work can be carried on."""


def look_back(run: Run, pool: Pool, since: str) -> Found:
    """Gather what `reconcile` needs. It runs git, so call it outside an edit."""
    commits = run.branch.landed(ATTEMPT_TRAILER, since)
    found = Found({attempt.partition("-")[0] for attempt in commits}, [], [], set())
    for task_id, work in active_work(run.journal).items():
        if commit := commits.get(work.job.id):
            found.landed.append(Landed(work.job, commit, _work_in(run, commit), 0))
        elif _has_survived(run, pool, work):
            found.survivors.add(task_id)
    by_task = run.branch.landed(TASK_TRAILER, since)
    for task_id, pin in run.journal.read_all(LANDED_PIN).items():
        if task_id in by_task and not attempts.was_recorded(run.journal, task_id):
            found.unrecorded.append(Attempt(task_id, run.branch.name, *_work_in(run, by_task[task_id]), pin))
    return found


def _work_in(run: Run, commit: str) -> Work:
    return Work(tree_of(run.project.root, f"{commit}^"), tree_of(run.project.root, commit))


def _has_survived(run: Run, pool: Pool, work: ActiveWork) -> bool:
    """A call that died with its coordinator is claimed anew, so that the caps count it."""
    if work.stage is Stage.PLAN or work.in_place:
        return False
    commit = work.commit
    if work.stage is Stage.ATTEMPT:
        report = kept_report(run.journal, work.job)
        if not report and not pool.is_under_way(work.job):
            return False
        commit = report.commit if report and report.commit else commit
    return bool(find_commit(run.project.root, commit))


def reconcile(holdings: Holdings, found: Found) -> None:
    """Within an edit: bring the board and the journal into line with the branch."""
    journal = holdings.run.journal
    transitions = RunTransitions(holdings)
    for task_id, pin in journal.read_all(LANDED_PIN).items():
        if pin not in found.landed_pins:  # the branch was deleted or rewound
            journal.write(LANDED_PIN.of(task_id), None)
    for attempt in found.unrecorded:
        attempts.record(journal, attempt)
    for landed in found.landed:
        transitions.apply(landed)
    for task_id, work in list(holdings.active.items()):
        task = holdings.plan.tasks.get(task_id)
        if task and task.mark.state is State.DOING and task_id in found.survivors:
            _carry_on(holdings, work)
        else:
            holdings.give_back(work.job)
    for task in list(holdings.plan.tasks.values()):
        if task.id in holdings.active or not task.mark.is_with_a_run:
            continue
        if task.pin in found.landed_pins:  # it landed, and then the journal was deleted
            transitions.mark_landed(task.id)
        else:
            holdings.withdraw_unlanded(task.id)
            rules.release(holdings.plan, task.id)


def _carry_on(holdings: Holdings, work: ActiveWork) -> None:
    """Release 0.1 held work that it had not examined, and its jobs named no scope or guards."""
    task = holdings.plan.tasks[work.job.task]
    run = holdings.run
    if not current_submission(run.store(), task):
        guards = tuple(guard.command for guard in run.guards(holdings.plan))
        work = work.but(job=work.job.but(checks=task.own_checks, scope=task.files, guards=guards))
        if work.commit != work.job.base and not work.note:
            work = work.but(stage=Stage.INSPECT)
    if work.stage is Stage.JUDGE:
        work = work.but(stage=holdings.review_stage)
    holdings.hold(work)
