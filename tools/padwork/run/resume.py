"""Carrying on after a stop: the branch says what has landed, the journal what was finished, the board the rest."""

from padwork.protocol import rules
from padwork.run.attempt import ATTEMPT_TRAILER, Pool, kept_report
from padwork.run.branch import find
from padwork.run.ledger import Ledger, Stage, Work
from padwork.run.state import Run
from padwork.scratchpad.board import State
from padwork.scratchpad.task import Task
from padwork.workspace.git import git
from padwork.workspace.journal import Journal


def held_work(journal: Journal) -> dict[str, Work]:
    return {task_id: Work.model_validate(work) for task_id, work in journal.under("run:work:").items()}


def reconcile(run: Run, pool: Pool, since: str, ledger: Ledger) -> None:
    plan, landed = ledger.plan, run.branch.landed(ATTEMPT_TRAILER, since)
    pins = {attempt.partition("-")[0] for attempt in landed}
    for task_id, pin in run.project.journal.under("run:landed:").items():
        if pin not in pins:  # the branch was deleted or rewound
            run.project.journal.put(f"run:landed:{task_id}", None)
    for task_id, work in list(ledger.held.items()):
        task = plan.tasks.get(task_id)
        if work.job.id in landed:
            ledger.accept(work.job, landed[work.job.id], 0)
        elif not (task and task.mark.state is State.DOING and _survived(run, pool, work)):
            ledger.give_back(work.job)
        elif work.stage is Stage.JUDGE and not ledger.has_judge:
            ledger.judged(work.job, None)
    for task in list(plan.tasks.values()):
        if task.id in ledger.held:
            continue
        if task.mark.is_with_a_run:
            if task.pin in pins:  # it landed, and then the journal was deleted
                ledger.finish(task.id)
            else:
                rules.release(plan, task.id)
        elif task.state is State.REVIEW and ledger.has_judge:
            base, commit = _set_aside(run, task)
            ledger.claim(task, Stage.JUDGE, base=base, commit=commit, flag="it was left in review")


def _survived(run: Run, pool: Pool, work: Work) -> bool:
    """A call that died with its coordinator is claimed anew, so that the caps count it."""
    if work.stage is Stage.ATTEMPT and not (kept_report(run.project.journal, work.job) or pool.is_under_way(work.job)):
        return False
    return work.stage is not Stage.PLAN and bool(find(run.project.root, work.commit))


def _set_aside(run: Run, task: Task) -> tuple[str, str]:
    """Where the work that waits on a branch of its own begins and ends. A person may have added to it, or merged it."""
    root = run.project.root
    if not (task.mark.branch.endswith(f"-{task.id}") and (commit := find(root, f"refs/heads/{task.mark.branch}"))):
        return "", ""
    base = git(root, "merge-base", run.branch.tip, commit, ok=(0, 1))
    return find(root, f"{commit}^") if base == commit else base, commit
