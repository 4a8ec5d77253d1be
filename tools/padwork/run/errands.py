"""The slow things of a run. Each takes a thread of its own, and ends with an event for the ledger."""

from collections.abc import Callable
from functools import partial

from padwork.agents.ask_for_json import Invalid
from padwork.agents.decision import Applied
from padwork.protocol import rules
from padwork.run.attempt import Pool, keep_report, kept_report
from padwork.run.landing import Candidate, Lander
from padwork.run.ledger import Ledger, Work
from padwork.run.state import Run
from padwork.run.thinkers import Thinkers
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan

Event = Callable[[Ledger], None]
Errand = Callable[[], Event]


def attempt(run: Run, pool: Pool, work: Work) -> Event:
    """Work that was kept from before a stop is not done again; landing runs its checks."""
    job, journal = work.job, run.project.journal
    report = kept_report(journal, job) or pool.run(job, run.group, partial(keep_report, journal, job))
    run.meter.pace(report.answer.ending)
    return lambda ledger: ledger.attempted(job, report)


def judge(run: Run, thinkers: Thinkers, work: Work) -> Event:
    try:
        verdict = thinkers.review(work.job.task, work.commit, work.flags)
    except Invalid as error:
        run.say(f"{work.job.task} has no verdict. {error.cause}")
        verdict = None
    return lambda ledger: ledger.judged(work.job, verdict)


def set_aside(run: Run, work: Work) -> Event:
    side = run.branch.side(work.job.task)
    side.move(work.commit)
    return lambda ledger: ledger.set_aside(work.job, side.name)


def split(thinkers: Thinkers, work: Work) -> Event:
    task_id = work.job.task

    def hand_back(plan: Plan, applied: Applied) -> None:
        task = rules.in_state(plan, task_id, State.DOING)
        if not rules.waiting_for(plan, task):
            raise Invalid(f"{task_id} has no open task under it.", "add the tasks that it takes.")
        plan.note(task_id, "handoff", f"Split into {', '.join(child.id for child in rules.children(plan, task))}.")
        rules.release(plan, task_id)

    try:
        thinkers.plan(task_id, f"Split {task_id} into tasks now.", hand_back)
    except Invalid as error:
        return partial(Ledger.planned, job=work.job, error=f"gave no plan: {error.cause}")
    return partial(Ledger.give_back, job=work.job)


def unblock(run: Run, thinkers: Thinkers, owner: str) -> Event:
    try:
        thinkers.plan(owner, "Other tasks are under way. Deal with the blocked tasks now, and only with them.")
    except Invalid as error:
        run.say(error.cause)
    return lambda ledger: None


def landing(run: Run, lander: Lander, plan: Plan, waiting: list[Work]) -> Errand:
    """What it needs of the plan is read here, on the thread that owns the plan."""
    jobs = {work.job.task: work.job for work in waiting}
    batch = [Candidate(plan.tasks[work.job.task], work.commit, work.job.message) for work in waiting]
    guards = run.guards(plan)
    return lambda: partial(Ledger.landed, jobs=jobs, landing=lander.land(batch, guards))
