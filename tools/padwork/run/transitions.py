"""What each event of a run does to the plan. It all happens within one edit, so nothing here starts a program."""

import time
from typing import assert_never

from padwork import agents
from padwork.agents.answer import Ending
from padwork.checkout.findings import Flag, FlagKind
from padwork.checkout.results import Result, remember
from padwork.checkout.trees import Work
from padwork.protocol import acceptance, attempts, rules
from padwork.protocol.evidence import describe_flags, evidence
from padwork.protocol.guards import Guards, describe_failure
from padwork.protocol.submissions import SUBMISSION, Submission, note_test_counts, record_failure, record_submission
from padwork.run import events
from padwork.run.handoff import read_handoff
from padwork.run.holdings import Holdings, is_claimed
from padwork.run.records import (
    CONFLICTED_PATHS,
    EARLIER_COMMIT,
    KEPT_REPORT,
    LANDED_PIN,
    TRIES,
    ActiveWork,
    Inspection,
    Job,
    Report,
    Stage,
)
from padwork.run.reviews import with_verdict_wanted
from padwork.run.verdict import TaskVerdict
from padwork.scratchpad.board import State
from padwork.scratchpad.text import code_span
from padwork.workspace.journal import FeedbackKind
from padwork.workspace.text import clip, join_some

_BEYOND_A_JUDGE = (FlagKind.CANNOT_LAND, FlagKind.WRONG_VERSIONS)


class RunTransitions:
    def __init__(self, holdings: Holdings) -> None:
        self._holdings = holdings
        self._plan = holdings.plan
        self._run = holdings.run
        self._journal = holdings.run.journal
        self._tell = holdings.news.append

    def apply(self, event: events.Event) -> None:
        match event:
            case events.Attempted(job, report):
                self._attempted(job, report)
            case events.Landed():
                self._landed(event)
            case events.BranchChecked(commit, passed):
                remember(self._journal, commit, passed)
                note_test_counts(self._journal, passed, accepted=True)
            case events.Halted(why):
                self._holdings.halt = self._holdings.halt or why
            case _:
                if work := self._holdings.take(event.job):
                    self._apply_to(work, event)

    def _apply_to(self, work: ActiveWork, event: events.AboutHeldWork) -> None:
        match event:
            case events.Inspected():
                self._inspected(work, event.inspection)
            case events.Judged():
                self._judged(work, event.verdict)
            case events.SetAside():
                self._set_aside(work, event.work)
            case events.SplitEnded(error=""):
                self._holdings.release(work.job.task)
            case events.SplitEnded():
                self._fail(work, event.error, cause="the sub-planner")
            case events.Conflicted():
                self._journal.write(CONFLICTED_PATHS.of(work.job.task), event.paths[:50])
                self._fail(work, f"it conflicts with work that landed meanwhile, in {join_some(event.paths)}")
            case events.Refused():
                self._fail_check(work, event.failure, event.guards)
            case events.FlaggedLate():
                self._flagged_late(work, event.flag)
            case _:
                assert_never(event)

    def _attempted(self, job: Job, report: Report) -> None:
        answer = report.answer
        self._record_attempt(job, report)
        if answer.ending is Ending.UNUSABLE:
            self._holdings.halt = self._holdings.halt or agents.unusable(answer)
        work = self._holdings.take(job)
        if not work:
            return
        if answer.ending is Ending.REPLIED:
            self._handed_off(work, report)
        elif answer.ending is Ending.FAILED:
            self._fail(work, answer.error, cause="the agent")
        else:
            self._journal.write(TRIES.of(job.task), max(self._journal.read(TRIES.of(job.task)) - 1, 0))
            self._holdings.release(job.task)
            self._tell(f"{job.task} goes back at no cost: the agent {answer.error}")

    def _record_attempt(self, job: Job, report: Report) -> None:
        answer = report.answer
        handoff = read_handoff(answer.text)
        outcome = str(answer.ending)
        if handoff.question:
            outcome = "question"
        elif report.leaks or (report.inspection and report.inspection.failure):
            outcome = "failed"
        for call in (answer, *report.other_calls):
            self._run.meter.record_and_charge(job.role, job.task, call)
        details = {"worker": report.worker, "began": report.began, "ended": report.ended, "doubts": handoff.doubts}
        said = f"{answer.text}\n{answer.error}".strip()
        self._journal.record("attempt", job.task, said, role=job.role, outcome=outcome, **details)
        self._journal.write(KEPT_REPORT.of(job.task), None)
        if report.commit:
            is_empty = report.inspection is not None and not report.inspection.changes
            self._journal.write(EARLIER_COMMIT.of(job.task), None if is_empty else report.commit)

    def _handed_off(self, work: ActiveWork, report: Report) -> None:
        task_id = work.job.task
        handoff = read_handoff(report.answer.text)
        handoff.add_remarks_to(self._plan, task_id)
        work = work.but(commit=report.commit, handoff=handoff.summary())
        if handoff.question:
            rules.ask(self._plan, task_id, handoff.question)
            self._tell(f"{task_id} asks: {clip(handoff.question, 200)}")
            return
        if report.leaks:
            text = f"would commit a secret, or a copy of a .env file, in {join_some(report.leaks)}"
            self._fail(work, f"{text}. Read secrets from the environment, and use made-up values.", cause="the work")
            return
        if not (report.inspection and report.inspection.failure):
            handoff.add_assumptions_to(self._plan)
        if report.inspection:
            self._inspected(work, report.inspection)
        else:
            self._holdings.hold(work.but(stage=Stage.INSPECT))

    def _inspected(self, work: ActiveWork, inspection: Inspection) -> None:
        task = self._plan.tasks[work.job.task]
        remember(self._journal, work.commit, inspection.passed)
        if inspection.failure:
            remember(self._journal, work.commit, [inspection.failure])
            self._fail_check(work, inspection.failure, {})
            return
        assert inspection.findings
        proof, found = inspection.findings
        if work.handoff:
            self._plan.note(task.id, "handoff", work.handoff)
        self._record_work(work.job, self._run.branch.side_name(task.id), Work(work.job.base, work.commit))
        submission = Submission(task.pin, proof, found, inspection.changes, inspection.passed)
        record_submission(self._journal, task.id, submission, work.handoff)
        flags = with_verdict_wanted(self._run, evidence(self._run.store(), self._plan, task).flags)
        stage = self._holdings.review_stage if flags else Stage.LAND
        if any(flag.kind in _BEYOND_A_JUDGE for flag in flags):
            stage = Stage.SET_ASIDE
        self._holdings.hold(work.but(stage=stage, flags=flags))

    def _record_work(self, job: Job, owner: str, trees: Work) -> None:
        """Make this the task's attempt, in the place of any that has not landed."""
        self._holdings.withdraw_unlanded(job.task)
        now = time.time()
        attempts.record(self._journal, attempts.Attempt(job.task, owner, *trees, job.pin, began=now, ended=now))

    def _flagged_late(self, work: ActiveWork, flag: Flag) -> None:
        if submission := self._journal.read(SUBMISSION.of(work.job.task)):
            self._journal.write(SUBMISSION.of(work.job.task), submission._replace(flags=[*submission.flags, flag]))
        if self._run.has_judge or not work.in_place:
            self._holdings.hold(work.but(stage=self._holdings.review_stage, flags=[*work.flags, flag]))

    def _judged(self, work: ActiveWork, verdict: TaskVerdict | None) -> None:
        task_id = work.job.task
        if not verdict:
            if not work.in_place:
                self._holdings.hold(work.but(stage=Stage.SET_ASIDE))
            return
        self._journal.record("verdict", task_id, str(verdict), scores=verdict.scores, passed=verdict.passed)
        if verdict.passed:
            self._tell(f"{task_id} passed the Judge.")
            self._holdings.hold(work.but(stage=Stage.LAND, note=clip(str(verdict), 600)))
        else:
            self._fail(work, str(verdict), kind="rejected")

    def _set_aside(self, work: ActiveWork, trees: Work) -> None:
        task_id = work.job.task
        branch = self._run.branch.side_name(task_id)
        reasons = describe_flags(work.flags)
        submission = self._journal.read(SUBMISSION.of(task_id))
        proof = submission.proof.kind if submission else ""
        self._record_work(work.job, branch, trees)
        self._plan.note(task_id, "note", f"Not landed, since {reasons}. The work is on {branch}.")
        self._plan.mark(task_id, state=State.REVIEW, branch=branch, proof=proof, flagged=True)
        self._tell(f"{task_id} waits for review: {reasons}")

    def _landed(self, landed: events.Landed) -> None:
        """The work is on the branch. If its task was changed in the last moment, the task goes round again."""
        job = landed.job
        branch = self._run.branch.name
        work = self._holdings.take(job)
        if work and work.in_place:
            stays_on = branch if self._plan.tasks[job.task].mark.branch == branch else ""
            acceptance.accept(self._run.store(), self._plan, job.task, work.note, stays_on)
            self._tell(f"{job.task} is accepted. Its work was in the code already.")
            return
        self._journal.record("landed", job.task, landed.commit, branch=branch, checks=landed.checks)
        self._record_work(job, branch, landed.work)
        if work:
            self.mark_landed(job.task, work.note)
            self._tell(f"{job.task} landed as {landed.commit[:7]}.")

    def mark_landed(self, task_id: str, note: str = "") -> None:
        task = acceptance.accept(self._run.store(), self._plan, task_id, note, self._run.branch.name)
        self._journal.write(LANDED_PIN.of(task_id), task.pin)

    def repair_board(self) -> None:
        """Mark claimed and landed tasks again after an outside edit has put the board back.

        Release the tasks that the board gives to this run and that it no longer holds.
        """
        branch = self._run.branch.name
        for task_id, work in self._holdings.active.items():
            task = self._plan.tasks.get(task_id)
            if task and task.state is State.TODO and not task.mark.pin and task.pin == work.pin and not work.in_place:
                self._plan.mark(task_id, state=State.DOING, pin=work.pin, branch=branch)
        landed = self._journal.read_all(LANDED_PIN)
        for task in list(self._plan.tasks.values()):
            is_open_again = task.mark.state in (State.TODO, State.DOING) and task.pin == landed.get(task.id)
            if is_open_again and not self._was_reopened(task.id):
                self.mark_landed(task.id)
                self._tell(f"{task.id} has landed, so it is marked done again. To have it redone, untick it.")
            elif is_claimed(self._plan, task.id, branch) and task.id not in self._holdings.active:
                self._holdings.release(task.id)

    def _was_reopened(self, task_id: str) -> bool:
        """Tell whether a command, and not an old copy of the file, has opened the task since it was accepted."""
        kinds = ("accepted", "amended", "rejected", "undone")
        said = [event.kind for event in self._journal.events(task=task_id) if event.kind in kinds]
        return said[-1:] != ["accepted"]

    def _fail_check(self, work: ActiveWork, failure: Result, guards: Guards) -> None:
        description = describe_failure(self._plan, failure, guards, self._plan.tasks[work.job.task].own_checks)
        self._fail(work, description, cause=code_span(failure.command.split("\n")[0]), output=failure.output)

    def _fail(
        self, work: ActiveWork, text: str, *, kind: FeedbackKind = "failed", cause: str = "", output: str = ""
    ) -> None:
        task_id = work.job.task
        self._holdings.withdraw_unlanded(task_id)
        details = {"cause": cause, "output": output, "handoff": work.handoff}
        task = record_failure(self._journal, self._plan, task_id, text, then=State.TODO, kind=kind, **details)
        fate = "is blocked" if task.state is State.BLOCKED else "goes back"
        self._tell(f"{task_id} {fate}: {clip(f'{cause} {text}', 200)}")
