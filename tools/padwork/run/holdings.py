"""The tasks that a run holds, during one edit of the plan."""

from collections.abc import Mapping

from padwork.agents.answer import Answer
from padwork.protocol import attempts, rules
from padwork.run.records import ACTIVE_WORK, ActiveWork, Job, Stage, kept_report
from padwork.run.state import Run
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.workspace.errors import PadError


def is_claimed(plan: Plan, task_id: str, branch: str) -> bool:
    task = plan.tasks.get(task_id)
    return task is not None and task.mark.state is State.DOING and task.mark.branch == branch


def is_current(plan: Plan, work: ActiveWork, branch: str) -> bool:
    """Tell whether nobody has dropped, released or amended the task since the run took it."""
    task = plan.tasks.get(work.job.task)
    if not task or task.pin != work.pin or task.done_when != work.done_when:
        return False
    return task.state is State.REVIEW if work.in_place else is_claimed(plan, task.id, branch)


class Holdings:
    """The scheduler takes `active`, `halt` and `news` from it only once the edit is saved, since one may be retried."""

    def __init__(self, run: Run, plan: Plan, active: Mapping[str, ActiveWork], halt: PadError | None = None) -> None:
        self.run = run
        self.plan = plan
        self.active = dict(active)
        self.halt = halt
        """Why no more calls are made. What is under way still finishes and lands."""
        self.news: list[str] = []

    @property
    def review_stage(self) -> Stage:
        return Stage.JUDGE if self.run.has_judge else Stage.SET_ASIDE

    def hold(self, work: ActiveWork) -> None:
        self.run.journal.write(ACTIVE_WORK.of(work.job.task), work.model_dump(mode="json"))
        self.active[work.job.task] = work

    def take(self, job: Job) -> ActiveWork | None:
        """Stop holding the job's work, and return it. If its task has been changed meanwhile, return None."""
        work = self.active.get(job.task)
        if not work or work.job.id != job.id:
            return None
        self.run.journal.write(ACTIVE_WORK.of(job.task), None)
        del self.active[job.task]
        if is_current(self.plan, work, self.run.branch.name):
            return work
        if not work.in_place:
            self.release(job.task)
        return None

    def give_back(self, job: Job) -> None:
        """Let go of work that a stop has cut short. An Executor's call is counted, as unpriced if it never ended."""
        held = self.active.get(job.task)
        if held and held.stage is Stage.ATTEMPT:
            report = kept_report(self.run.journal, job)
            self.run.meter.record_and_charge(job.role, job.task, report.answer if report else Answer())
        work = self.take(job)
        if work and not work.in_place:
            self.release(job.task)

    def release(self, task_id: str) -> None:
        self.withdraw_unlanded(task_id)
        if is_claimed(self.plan, task_id, self.run.branch.name):
            rules.release(self.plan, task_id)

    def withdraw_unlanded(self, task_id: str) -> None:
        """Withdraw the task's attempts that have not landed. Until it lands, an attempt belongs to a side branch."""
        journal = self.run.journal
        for attempt in attempts.attempts_of(journal, task_id):
            if attempt.owner.endswith(f"-{task_id}"):
                attempts.withdraw(journal, task_id, attempt.owner)

    def forget_stale(self) -> None:
        """Let go of waiting work whose task someone has changed, so that it is neither judged nor landed."""
        for work in list(self.active.values()):
            is_waiting = work.stage not in (Stage.ATTEMPT, Stage.PLAN)
            if is_waiting and not is_current(self.plan, work, self.run.branch.name):
                self.take(work.job)
