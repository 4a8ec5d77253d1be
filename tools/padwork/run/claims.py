"""Claiming tasks for a run, within an edit."""

import uuid
from collections.abc import Mapping

from padwork.checkout.findings import Flag, FlagKind
from padwork.protocol import request_stages, rules
from padwork.protocol.submissions import SUBMISSION
from padwork.run import order
from padwork.run.holdings import Holdings
from padwork.run.prompts import executor_prompt
from padwork.run.records import CONFLICTED_PATHS, EARLIER_COMMIT, LANDED_PIN, TRIES, ActiveWork, Job, Stage
from padwork.run.reviews import WaitingReview
from padwork.scratchpad.board import State
from padwork.scratchpad.other_worktrees import held_elsewhere
from padwork.scratchpad.requests import RequestStage
from padwork.scratchpad.task import Task
from padwork.workspace.text import clip


class Claims:
    def __init__(self, holdings: Holdings, instructions: str) -> None:
        self._holdings = holdings
        self._plan = holdings.plan
        self._run = holdings.run
        self._instructions = instructions
        self._absent = self._run.absent(self._plan)
        self._guards: tuple[str, ...] | None = None

    def claim_ready(self, free: int, *, is_paused: bool) -> bool:
        """Claim the ready tasks, with at most `free` new attempts. Return whether any was ready."""
        holdings = self._holdings
        ready = [task for task in order.ready(self._plan, self._absent) if task.id not in holdings.active]
        if ready:
            taken = held_elsewhere(self._run.project, self._plan)
            ready = [task for task in ready if task.id not in taken]
        for task in ready:
            if task.role != "planner":
                continue
            if not self._needs_planning(task):
                self._close_split(task)
            elif self._run.has_judge and not holdings.halt and not is_paused:
                self._claim(task, Stage.PLAN, self._job(task))
        if not is_paused:
            self._claim_attempts([task for task in ready if task.role != "planner"], free)
        return bool(ready)

    def _claim_attempts(self, ready: list[Task], free: int) -> None:
        holdings = self._holdings
        conflicted = self._run.journal.read_all(CONFLICTED_PATHS)

        def files_of(task: Task) -> list[str]:
            return [*task.files, *conflicted.get(task.id, [])]

        held = [self._plan.tasks[task_id] for task_id in holdings.active if task_id in self._plan.tasks]
        busy = [path for task in held if task.role != "planner" for path in files_of(task)]
        for task in ready:
            if free <= 0:
                return
            if order.overlaps(files_of(task), busy):
                continue
            holdings.halt = holdings.halt or self._run.meter.reached()
            if holdings.halt:
                return
            if self._claim_attempt(task):
                free -= 1
                busy += files_of(task)

    def _claim_attempt(self, task: Task) -> bool:
        journal = self._run.journal
        if not self._has_its_pin(task):
            return False
        tries = journal.read(TRIES.of(task.id))
        if tries >= self._run.project.settings.run.max_attempts:
            self._plan.note(task.id, "blocked", f"{tries} attempts is this run's cap (`max_attempts`)")
            self._plan.mark(task.id, state=State.BLOCKED, reopened=max(task.mark.reopened, rules.REOPENINGS))
            return False
        self._run.meter.take_call()
        journal.write(TRIES.of(task.id), tries + 1)
        journal.write(SUBMISSION.of(task.id), None)
        self._holdings.withdraw_unlanded(task.id)
        earlier = journal.read(EARLIER_COMMIT.of(task.id))
        prompt = executor_prompt(self._run.store(), self._plan, task, self._instructions, earlier)
        role = "executor" if task.role in ("", "judge") else task.role  # the Judge's agent may not change code
        journal.record("prompt", task.id, prompt, role=role)
        self._holdings.news.append(f"{task.id} started: {clip(task.title, 100)}")
        self._claim(task, Stage.ATTEMPT, self._job(task).but(role=role, prompt=prompt, earlier=earlier))
        return True

    def _needs_planning(self, task: Task) -> bool:
        """A sub-planner is called first, and again after anything goes wrong with its task."""
        said = self._plan.feedback(task.id, "handoff", "failed", "rejected", "answer")
        return not rules.children(self._plan, task) or (bool(said) and said[-1].kind != "handoff")

    def _close_split(self, task: Task) -> None:
        """A split task has no work of its own to land. If none of its parts was done either, that takes a verdict."""
        if any(child.state is State.DONE for child in rules.children(self._plan, task)):
            self._claim(task, Stage.LAND, self._job(task))
        else:
            flag = Flag(FlagKind.PARTS_DROPPED, "all its parts were dropped")
            self._claim(task, self._holdings.review_stage, self._job(task), flags=[flag])

    def claim_reviews(self, waiting: Mapping[str, WaitingReview]) -> None:
        """Take up the work that was in review when the run started, once what it needs is accepted."""
        for task_id, review in waiting.items():
            task = self._plan.tasks.get(task_id)
            is_unchanged = task and task.state is State.REVIEW and task.pin == review.pin
            if task and is_unchanged and order.has_its_needs(self._plan, task, self._absent):
                self._claim_review(task, review)

    def _claim_review(self, task: Task, review: WaitingReview) -> None:
        job = self._job(task)
        if review.side:
            self._claim(task, Stage.INSPECT, job.but(base=review.side.before), commit=review.side.after)
        elif self._has_its_pin(task):
            stage = Stage.JUDGE if review.flags else Stage.LAND
            self._holdings.hold(_active(task, stage, job).but(flags=review.flags, in_place=True))

    def _job(self, task: Task) -> Job:
        if self._guards is None:
            self._guards = tuple(dict.fromkeys(guard.command for guard in self._run.guards(self._plan)))
        return Job(
            id=f"{task.pin}-{uuid.uuid4().hex[:12]}",
            task=task.id,
            title=task.title,
            base=self._run.branch.tip,
            checks=task.own_checks,
            guards=self._guards,
            scope=task.files,
        )

    def _has_its_pin(self, task: Task) -> bool:
        """Tell whether the checks are as they were when the task started. If they are not, block it."""
        if task.mark.pin in ("", task.pin):
            return True
        rules.ask(self._plan, task.id, "Its checks were edited by hand after it started. Amend it to confirm them.")
        return False

    def _claim(self, task: Task, stage: Stage, job: Job, **details: object) -> None:
        if not self._has_its_pin(task):
            return
        rules.claim(self._plan, task.id, self._run.branch.name)
        request_stages.advance_requests(self._plan, RequestStage.STARTED)
        self._run.journal.write(LANDED_PIN.of(task.id), None)
        self._holdings.hold(_active(task, stage, job).but(**details))


def _active(task: Task, stage: Stage, job: Job) -> ActiveWork:
    return ActiveWork(job=job, pin=task.pin, done_when=task.done_when, stage=stage, commit=job.base)
