"""What each event of a run does to the plan. Every method runs within one edit, and starts nothing."""

import uuid
from collections.abc import Mapping
from enum import StrEnum

from padwork import agents
from padwork.agents.answer import Ending
from padwork.checkout.results import Result
from padwork.protocol import acceptance, attempts, rules
from padwork.protocol.briefs import executor_brief
from padwork.protocol.evidence import evidence
from padwork.protocol.guards import describe_failure, show_flaky
from padwork.protocol.submissions import SUBMISSION, Submission, record_failure, record_submission
from padwork.run.attempt import Handoff, Job, Record, Report, keep_report, read_handoff
from padwork.run.landing import Landing
from padwork.run.state import Run
from padwork.run.verdict import Verdict
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import FeedbackKind
from padwork.scratchpad.requests import RequestStage
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span
from padwork.workspace.errors import PadError
from padwork.workspace.text import clip, join_some


class Stage(StrEnum):
    PLAN = "planning"
    ATTEMPT = "working"
    JUDGE = "with the Judge"
    SET_ASIDE = "set aside"
    LAND = "landing"


class Work(Record):
    """A task that the run holds. It is kept in the journal, so that a restarted coordinator carries on from it."""

    job: Job
    pin: str
    done_when: tuple[str, ...] = ()
    stage: Stage
    commit: str = ""
    flags: list[str] = []
    note: str = ""


class Ledger:
    def __init__(
        self, run: Run, plan: Plan, held: Mapping[str, Work], *, has_judge: bool = False, halt: PadError | None = None
    ) -> None:
        self.plan, self.held, self.has_judge, self.halt = plan, dict(held), has_judge, halt
        self.news: list[str] = []
        self._run, self._journal = run, run.project.journal

    def stop_calling(self, why: PadError) -> None:
        self.halt = self.halt or why

    def hold(self, task_id: str, work: Work | None) -> None:
        self._journal.put(f"run:work:{task_id}", work and work.model_dump(mode="json"))
        if work:
            self.held[task_id] = work
        else:
            self.held.pop(task_id, None)

    def _advance(self, work: Work, **changes: object) -> None:
        self.hold(work.job.task, work.model_copy(update=changes))

    def _is_ours(self, task_id: str) -> bool:
        task = self.plan.tasks.get(task_id)
        return bool(task and task.mark.state is State.DOING and task.mark.branch == self._run.branch.name)

    def _is_current(self, work: Work) -> bool:
        if not self._is_ours(work.job.task):
            return False
        task = self.plan.tasks[work.job.task]
        return (task.pin, task.done_when) == (work.pin, work.done_when)

    def _take(self, job: Job) -> Work | None:
        """The work that an event is about, unless someone has dropped, released or amended its task since."""
        work = self.held.get(job.task)
        if not work or work.job.id != job.id:
            return None
        self.hold(job.task, None)
        if self._is_current(work):
            return work
        if self._is_ours(job.task):
            rules.release(self.plan, job.task)
        return None

    def give_back(self, job: Job) -> None:
        if self._take(job):
            rules.release(self.plan, job.task)

    def forget_stale(self) -> None:
        """Let go of waiting work whose task someone has changed, so that it is neither judged nor landed."""
        for work in list(self.held.values()):
            if work.stage not in (Stage.ATTEMPT, Stage.PLAN) and not self._is_current(work):
                self._take(work.job)

    def mend(self) -> None:
        """An editor that saves an old copy of the file takes the board back to before work was claimed or landed."""
        tasks, branch = self.plan.tasks, self._run.branch.name
        for task_id, work in self.held.items():
            if (task := tasks.get(task_id)) and task.state is State.TODO and not task.mark.pin and task.pin == work.pin:
                self.plan.mark(task_id, state=State.DOING, pin=work.pin, branch=branch)
        landed = self._journal.under("run:landed:")
        for task in list(tasks.values()):
            if task.mark.state in (State.TODO, State.DOING) and task.pin == landed.get(task.id):
                self.finish(task.id)
                self.news.append(f"{task.id} has landed, so it is marked done again. To have it redone, untick it.")
            elif self._is_ours(task.id) and task.id not in self.held:
                rules.release(self.plan, task.id)

    def close(self, task: Task) -> None:
        """A split task has no work of its own to land. If none of its parts was done either, that takes a verdict."""
        if any(child.state is State.DONE for child in rules.children(self.plan, task)):
            self.claim(task, Stage.LAND)
        else:
            self.claim(task, self._review_stage, flag="all its parts were dropped")

    @property
    def _review_stage(self) -> Stage:
        return Stage.JUDGE if self.has_judge else Stage.SET_ASIDE

    def claim(
        self, task: Task, stage: Stage, instructions: str = "", *, base: str = "", commit: str = "", flag: str = ""
    ) -> None:
        if task.mark.pin not in ("", task.pin):
            rules.ask(self.plan, task.id, "Its checks were edited by hand after it started. Amend it to confirm them.")
            return
        job = Job(
            id=f"{task.pin}-{uuid.uuid4().hex[:12]}", task=task.id, title=task.title, base=base or self._run.branch.tip
        )
        if stage is Stage.ATTEMPT:
            tries = self._journal.get(f"run:tries:{task.id}", 0)
            if tries >= self._run.project.settings.run.max_attempts:
                self.plan.note(task.id, "blocked", f"{tries} attempts is this run's cap (`max_attempts`)")
                self.plan.mark(task.id, state=State.BLOCKED, reopened=max(task.mark.reopened, rules.REOPENINGS))
                return
            self._run.meter.take_call()
            self._journal.put(f"run:tries:{task.id}", tries + 1)
            job = self._briefed(job, task, instructions)
            self._journal.write(SUBMISSION.of(task.id), None)
        rules.claim(self.plan, task.id, self._run.branch.name)
        rules.advance_requests(self.plan, RequestStage.STARTED)
        self._journal.put(f"run:landed:{task.id}", None)
        flags = [flag] if flag else []
        work = Work(
            job=job, pin=task.pin, done_when=task.done_when, stage=stage, commit=commit or job.base, flags=flags
        )
        self.hold(task.id, work)

    def _briefed(self, job: Job, task: Task, instructions: str) -> Job:
        earlier = self._journal.get(f"run:earlier:{task.id}", "")
        ending = f"Do {task.id} now."
        if earlier:
            ending += f" The last attempt did not land. `git show {earlier[:12]}` prints it; reuse what was right."
        prompt = f"{instructions}\n\n# Your brief\n\n{executor_brief(self._run.store(), self.plan, task, ending)}"
        role = "executor" if task.role in ("", "judge") else task.role  # the Judge's agent may not change code
        self._journal.record("prompt", task.id, prompt, role=role)
        self.news.append(f"{task.id} started: {clip(task.title, 100)}")
        return job.model_copy(
            update={
                "role": role,
                "prompt": prompt,
                "earlier": earlier,
                "checks": task.own_checks,
                "scope": task.files,
                "guards": tuple(guard.command for guard in self._run.guards(self.plan)),
            }
        )

    def attempted(self, job: Job, report: Report) -> None:
        answer, handoff = report.answer, read_handoff(report.answer.text)
        self._run.meter.charge(job.role, job.task, answer)
        outcome = "question" if handoff.question else "failed" if report.failure else answer.ending
        times = {"worker": report.worker, "began": report.began, "ended": report.ended}
        self._journal.record(
            "attempt", job.task, f"{answer.text}\n{answer.error}".strip(), role=job.role, outcome=outcome, **times
        )
        keep_report(self._journal, job, None)
        if answer.ending is Ending.REPLIED:
            self._journal.put(f"run:earlier:{job.task}", report.commit if report.changes else None)
        elif answer.ending is Ending.UNUSABLE:
            self.stop_calling(agents.unusable(answer))
        if not (work := self._take(job)):
            return
        if answer.ending in (Ending.LIMITED, Ending.UNUSABLE):
            self._journal.put(f"run:tries:{job.task}", self._journal.get(f"run:tries:{job.task}", 1) - 1)
            rules.release(self.plan, job.task)
            self.news.append(f"{job.task} goes back at no cost: the agent {answer.error}")
        elif answer.ending is Ending.FAILED:
            self._fail(job.task, answer.error, cause="the agent")
        else:
            self._handed_off(work, report, handoff)

    def _handed_off(self, work: Work, report: Report, handoff: Handoff) -> None:
        task = self.plan.tasks[work.job.task]
        for lesson in filter(str.strip, (handoff.lessons or [])[:5]):
            self.plan.learn(clip(lesson, 600))
        for suggestion in filter(str.strip, (handoff.suggestions or [])[:5]):
            self.plan.note(task.id, "suggestion", clip(suggestion, 600))
        if handoff.question:
            rules.ask(self.plan, task.id, clip(handoff.question, 1500))
            self.news.append(f"{task.id} asks: {clip(handoff.question, 200)}")
        elif report.failure:
            self._fail_check(task.id, report.failure, {})
        else:
            if summary := handoff.summary():
                self.plan.note(task.id, "handoff", summary)
            branch = self._run.branch.name
            attempts.withdraw(self._journal, task.id, branch)
            attempt = attempts.Attempt(
                task.id, branch, work.job.base, report.commit, task.pin, report.began, report.ended
            )
            attempts.record(self._journal, attempt)
            if report.findings:
                proof, found = report.findings
                submission = Submission(task.pin, proof, found, report.changes, report.passed)
                record_submission(self._journal, task.id, submission, summary)
            flags = [flag.text for flag in evidence(self._run.store(), self.plan, task).flags]
            if self.has_judge and self._run.project.settings.run.judge_every_task:
                flags = flags or ["every task gets a verdict"]
            stage = self._review_stage if flags else Stage.LAND
            self._advance(work, stage=stage, commit=report.commit, flags=flags)

    def judged(self, job: Job, verdict: Verdict | None) -> None:
        """With no verdict to be had, the work is set aside for a person."""
        if not (work := self._take(job)):
            return
        if not verdict:
            self._advance(work, stage=Stage.SET_ASIDE)
            return
        self._journal.record("verdict", job.task, str(verdict), scores=verdict.scores, passed=verdict.passed)
        if verdict.passed:
            self.news.append(f"{job.task} passed the Judge.")
            self._advance(work, stage=Stage.LAND, note=clip(str(verdict), 600))
        else:
            self._fail(job.task, clip(str(verdict), 2000), kind="rejected")

    def set_aside(self, job: Job, branch: str) -> None:
        if work := self._take(job):
            self.plan.note(job.task, "note", f"Not landed, since {'; '.join(work.flags)}. The work is on {branch}.")
            self.plan.mark(job.task, state=State.REVIEW, branch=branch)
            self.news.append(f"{job.task} waits for review: {'; '.join(work.flags)}")

    def planned(self, job: Job, error: str) -> None:
        if self._take(job):
            self._fail(job.task, error, cause="the sub-planner")

    def landed(self, jobs: Mapping[str, Job], landing: Landing) -> None:
        for item in landing.landed:
            self.accept(jobs[item.task.id], item.commit, len(landing.outcome.passed))
        for task_id, paths in landing.conflicts.items():
            if self._take(jobs[task_id]):
                self._journal.put(f"run:contested:{task_id}", paths[:50])
                self._fail(task_id, f"it conflicts with work that landed meanwhile, in {join_some(paths)}")
        for task_id, (failure, guards) in landing.culprits.items():
            if self._take(jobs[task_id]):
                self._fail_check(task_id, failure, {c: owner for c, owner in guards.items() if owner != task_id})
        self.news += show_flaky(landing.outcome.flaky)

    def accept(self, job: Job, commit: str, checks: int) -> None:
        """The work is on the branch. If its task was changed meanwhile, the task goes round again."""
        self._journal.record("landed", job.task, commit, branch=self._run.branch.name, checks=checks)
        if work := self._take(job):
            self.finish(job.task, work.note)
            self.news.append(f"{job.task} landed as {commit[:7]}.")

    def finish(self, task_id: str, note: str = "") -> None:
        task = acceptance.accept(self._run.store(), self.plan, task_id, note, self._run.branch.name)
        self._journal.put(f"run:landed:{task_id}", task.pin)

    def _fail_check(self, task_id: str, failure: Result, guards: dict[str, str]) -> None:
        own = self.plan.tasks[task_id].own_checks
        self._fail(
            task_id,
            describe_failure(self.plan, failure, guards, own),
            cause=code_span(failure.command.split("\n")[0]),
            output=failure.output,
        )

    def _fail(
        self, task_id: str, text: str, *, kind: FeedbackKind = "failed", cause: str = "", output: str = ""
    ) -> None:
        task = record_failure(
            self._journal, self.plan, task_id, text, then=State.TODO, kind=kind, cause=cause, output=output
        )
        fate = "is blocked" if task.state is State.BLOCKED else "goes back"
        self.news.append(f"{task_id} {fate}: {clip(f'{cause} {text}', 200)}")
