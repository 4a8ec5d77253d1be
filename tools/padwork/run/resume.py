"""Carrying on after a stop: the branch says what has landed, the journal what was finished, the board the rest."""

from padwork.protocol import rules
from padwork.protocol.guards import TRAILER
from padwork.run.attempt import ATTEMPT_TRAILER
from padwork.run.branch import find
from padwork.run.ledger import Ledger, Stage, Work
from padwork.run.state import Run
from padwork.scratchpad.board import State
from padwork.workspace.journal import Journal


def held_work(journal: Journal) -> dict[str, Work]:
    return {task_id: Work.model_validate(work) for task_id, work in journal.under("run:work:").items()}


def reconcile(run: Run, since: str, ledger: Ledger, *, has_judge: bool) -> None:
    plan, root = ledger.plan, run.project.root
    attempts, tasks = run.branch.landed(ATTEMPT_TRAILER, since), run.branch.landed(TRAILER, since)
    for task_id, work in list(ledger.held.items()):
        task = plan.tasks.get(task_id)
        if work.job.id in attempts:
            ledger.accept(work.job, attempts[work.job.id], 0)
        elif not task or task.mark.state is not State.DOING or not find(root, work.commit):
            ledger.give_back(work.job)
        elif work.stage is Stage.JUDGE and not has_judge:
            ledger.judged(work.job, None)
        elif work.stage is Stage.PLAN:
            ledger.give_back(work.job)
    for task in list(plan.tasks.values()):
        if task.id in ledger.held:
            continue
        if task.mark.state is State.DOING and task.mark.branch:
            if task.id in tasks and task.mark.pin == task.pin:  # it landed, and then the journal was deleted
                rules.accept(plan, task.id, branch=run.branch.name)
            else:
                rules.release(plan, task.id)
        elif task.state is State.REVIEW and has_judge:
            aside = task.mark.branch.endswith(f"-{task.id}") and find(root, f"refs/heads/{task.mark.branch}")
            ledger.claim(task, Stage.JUDGE, base=find(root, f"{aside}^") if aside else "", commit=aside or "")
