"""One Executor's attempt at one task. The same code runs in every pool."""

import time
from collections.abc import Callable
from typing import Protocol

from pydantic import BaseModel, ConfigDict

from padwork import agents
from padwork.agents.answer import Answer, Ending
from padwork.agents.ask_for_json import Invalid, parse
from padwork.checkout.batch import Outcome, run_checks
from padwork.checkout.diff import Change, changed_files
from padwork.checkout.examine import Subject, examine
from padwork.checkout.findings import Findings
from padwork.checkout.merged import TASK_TRAILER
from padwork.checkout.results import Result
from padwork.checkout.trees import Trees, Work
from padwork.checkout.worktrees import SetupFailed, Worktree, Worktrees
from padwork.run.branch import commit
from padwork.workspace.git import GitError
from padwork.workspace.journal import Journal
from padwork.workspace.process import Group
from padwork.workspace.text import clip

ATTEMPT_TRAILER = "Padwork-Attempt"


class Record(BaseModel):
    """Kept in the journal, or sent to another machine, as JSON."""

    model_config = ConfigDict(frozen=True)


class Job(Record):
    id: str
    """It begins with the task's pin, so that a landed commit says which checks it passed."""
    task: str
    title: str
    role: str = "executor"
    base: str
    earlier: str = ""
    """The commit of the attempt before, which the prompt mentions."""
    prompt: str = ""
    checks: tuple[str, ...] = ()
    guards: tuple[str, ...] = ()
    """They run at landing. The files that they name are protected."""
    scope: tuple[str, ...] = ()

    @property
    def message(self) -> str:
        subject = f"{self.task} {' '.join(self.title.split())[:200]}"
        return f"{subject}\n\n{TASK_TRAILER}: {self.task}\n{ATTEMPT_TRAILER}: {self.id}\n"


class Report(Record):
    job: str
    answer: Answer
    worker: str = ""
    began: float
    ended: float
    commit: str = ""
    changes: list[Change] = []
    passed: list[Result] = []
    failure: Result | None = None
    findings: Findings | None = None
    """None until the work has been examined."""


def keep_report(journal: Journal, job: Job, report: Report | None) -> None:
    journal.put(f"run:report:{job.task}", report and report.model_dump(mode="json"))


def kept_report(journal: Journal, job: Job) -> Report | None:
    kept = journal.get(f"run:report:{job.task}")
    return Report.model_validate(kept) if kept and kept["job"] == job.id else None


class Handoff(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    result: str = ""
    doubts: str | list[str] | None = None
    suggestions: list[str] | None = None
    lessons: list[str] | None = None
    question: str | None = None

    def summary(self) -> str:
        doubts = "; ".join(self.doubts) if isinstance(self.doubts, list) else self.doubts
        return f"{clip(self.result, 1200)}{f' Doubts: {clip(doubts, 600)}' if doubts else ''}".strip()


def read_handoff(reply: str) -> Handoff:
    """A reply in any other form is taken as the result: the checks, not the reply, say whether the work is good."""
    try:
        return parse(reply, Handoff)
    except Invalid:
        return Handoff(result=reply[-1000:])


class Pool(Protocol):
    def run(self, job: Job, group: Group, keep: Callable[[Report], None]) -> Report:
        """Block until the attempt is over. `keep` may be given the work early, so that a crash does not lose it."""
        ...

    def is_under_way(self, job: Job) -> bool:
        """Whether the attempt outlived the coordinator that started it, so that `run` would only join it."""
        ...

    def close(self) -> None: ...


class LocalPool:
    def __init__(self, worktrees: Worktrees) -> None:
        self._worktrees, self._project = worktrees, worktrees.project
        self._trees = Trees.of(worktrees.project)

    def run(self, job: Job, group: Group, keep: Callable[[Report], None]) -> Report:
        with self._worktrees.lease() as worktree:
            report = self._work(job, worktree, group)
            if not report.commit:
                return report
            keep(report)
            if read_handoff(report.answer.text).question:
                return report
            outcome = self._check(job, report, worktree, group)
            findings = None if outcome.failure else self._examine(job, report, outcome, worktree, group)
        checked = {"passed": outcome.passed, "failure": outcome.failure, "findings": findings, "ended": time.time()}
        return report.model_copy(update=checked)

    def _examine(self, job: Job, report: Report, outcome: Outcome, worktree: Worktree, group: Group) -> Findings:
        subject = Subject(Work(job.base, report.commit), tuple(outcome.passed), job.guards, job.scope)
        return examine(self._project, self._trees, subject)

    def _work(self, job: Job, worktree: Worktree, group: Group) -> Report:
        settings, root, began = self._project.settings, self._project.root, time.time()
        worktree.reset(job.base, group)
        agent, env = agents.choose(settings, job.role), worktree.agent_env(job.role, job.task)
        answer = agents.call(agent, job.prompt, worktree.root, env, settings.run.attempt_timeout, group, writes=True)
        made, changed = "", []
        if answer.ending is Ending.REPLIED:
            try:
                made = commit(root, worktree.capture(job.base), job.message, job.base)
                changed = changed_files(self._trees, Work(job.base, made))
            except GitError as error:
                answer = answer._replace(ending=Ending.FAILED, error=f"left its worktree unreadable: {error.cause}")
        worker = str(worktree.number)
        return Report(
            job=job.id, answer=answer, worker=worker, began=began, ended=time.time(), commit=made, changes=changed
        )

    def _check(self, job: Job, report: Report, worktree: Worktree, group: Group) -> Outcome:
        try:
            if self._project.settings.run.setup:  # the work may have changed a lock file
                worktree.reset(report.commit, group)
        except SetupFailed as error:
            return Outcome([], [], error.result)
        return run_checks(job.checks, [], worktree.runner(group))

    def is_under_way(self, job: Job) -> bool:
        return False

    def close(self) -> None:
        """Its processes end with the run's group, and its worktrees with the coordinator's."""
