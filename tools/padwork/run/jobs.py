"""The slow jobs of a run. Each takes a thread of its own, and returns events for `RunTransitions`."""

from collections.abc import Callable

from padwork.agents.ask_for_json import Invalid
from padwork.checkout.branches import tree_of
from padwork.checkout.committer import HookRefused
from padwork.checkout.trees import Work
from padwork.checkout.worktrees import SetupFailed
from padwork.protocol import rules
from padwork.run import events
from padwork.run.events import Event
from padwork.run.planner_and_judge import PlannerAndJudge
from padwork.run.pool import LocalPool, Pool
from padwork.run.records import ActiveWork, Job, Report, Stage, keep_report, kept_report
from padwork.run.state import Run
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan


class Jobs:
    def __init__(self, run: Run, pool: Pool, on_reply: Callable[[Job], None]) -> None:
        """`on_reply` hears that an Executor has left work, while that work's checks are still to run."""
        self._on_reply = on_reply
        self._run = run
        self._pool = pool
        self._here = LocalPool(run.worktrees)
        self._planner_and_judge = PlannerAndJudge(run)

    def advance(self, work: ActiveWork) -> list[Event]:
        """Do what the work's stage calls for. Landing is not done here, since it takes all waiting work at once."""
        steps = {
            Stage.PLAN: self._split,
            Stage.ATTEMPT: self._attempt,
            Stage.INSPECT: self._inspect,
            Stage.JUDGE: self._judge,
            Stage.SET_ASIDE: self._set_aside,
        }
        return [steps[work.stage](work)]

    def _attempt(self, work: ActiveWork) -> Event:
        """Work that was kept from before a stop is not done again."""
        run = self._run

        def keep(early: Report) -> None:
            keep_report(run.journal, work.job, early)
            if early.commit:
                self._on_reply(work.job)

        report = kept_report(run.journal, work.job)
        if not report:
            report = self._pool.run(work.job, run.group, keep)
            run.meter.pace(report.answer.ending)
        return events.Attempted(work.job, report)

    def _inspect(self, work: ActiveWork) -> Event:
        return events.Inspected(work.job, self._here.inspect(work.job, work.commit, self._run.group))

    def _judge(self, work: ActiveWork) -> Event:
        try:
            return events.Judged(work.job, self._planner_and_judge.judge_task(work))
        except Invalid as error:
            self._run.say(f"{work.job.task} has no verdict. {error.cause}")
            return events.Judged(work.job, None)

    def _set_aside(self, work: ActiveWork) -> Event:
        """Put the work on a branch of its own, as a commit that the user may merge as it is."""
        run = self._run
        job = work.job
        side = run.branch.side(job.task)
        tree = tree_of(run.project.root, work.commit)
        if side.tip != work.commit:  # if it is, the work came from there, and a person may have added commits
            try:
                with run.worktrees.lease(run.group) as worktree:
                    tree = run.committer.pass_hook(worktree, job.base, tree)
            except (HookRefused, SetupFailed) as refusal:
                return events.Refused(job, refusal.result)
            side.move(run.committer.commit(tree, job.message, job.base))
        return events.SetAside(job, Work(tree_of(run.project.root, job.base), tree))

    def _split(self, work: ActiveWork) -> Event:
        task_id = work.job.task

        def hand_back(plan: Plan) -> None:
            task = rules.in_state(plan, task_id, State.DOING)
            if not rules.waiting_for(plan, task):
                raise Invalid(f"{task_id} has no open task under it.", "add the tasks that it takes.")
            parts = ", ".join(child.id for child in rules.children(plan, task))
            plan.note(task_id, "handoff", f"Split into {parts}.")
            rules.release(plan, task_id)

        try:
            self._planner_and_judge.plan(task_id, f"Split {task_id} into tasks now.", hand_back)
        except Invalid as error:
            return events.SplitEnded(work.job, f"gave no plan: {error.cause}")
        return events.SplitEnded(work.job)

    def unblock(self, owner: str) -> list[Event]:
        """Show the blocked tasks to the sub-planner of `owner`, or to the first Planner. It edits the plan itself."""
        occasion = "Other tasks are under way. Deal with the blocked tasks now, and only with them."
        try:
            self._planner_and_judge.plan(owner, occasion)
        except Invalid as error:
            self._run.say(error.cause)
        return []
