"""What a run keeps in the journal, or sends to another machine, as JSON."""

from enum import StrEnum
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, field_validator

from padwork.agents.answer import Answer
from padwork.checkout.diff import Change
from padwork.checkout.findings import Findings, Flag, FlagKind
from padwork.checkout.merged import TASK_TRAILER
from padwork.checkout.results import Result
from padwork.workspace.journal import Fact, Journal
from padwork.workspace.text import one_line

ATTEMPT_TRAILER = "Padwork-Attempt"


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class Job(Record):
    """All that an attempt needs to know of the plan."""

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
    def pin(self) -> str:
        return self.id.partition("-")[0]

    @property
    def message(self) -> str:
        subject = f"{self.task} {one_line(self.title)[:200]}"
        return f"{subject}\n\n{TASK_TRAILER}: {self.task}\n{ATTEMPT_TRAILER}: {self.id}\n"


class Inspection(Record):
    """What running a task's own checks on its work, and examining that work, has shown."""

    changes: list[Change] = []
    passed: list[Result] = []
    failure: Result | None = None
    findings: Findings | None = None
    """None when a check has failed."""


class Report(Record):
    """How an attempt went."""

    job: str
    answer: Answer
    worker: str = ""
    began: float
    ended: float
    commit: str = ""
    """The work, on top of the job's base. It is "" when the agent gave no reply."""
    leaks: list[str] = []
    """The files that were left out of the commit, since they held a secret."""
    inspection: Inspection | None = None
    other_calls: list[Answer] = []
    """The calls that other workers made for the same attempt. Only their cost is kept, where it is known."""


class Stage(StrEnum):
    PLAN = "planning"
    ATTEMPT = "working"
    INSPECT = "being checked"
    JUDGE = "with the Judge"
    SET_ASIDE = "set aside"
    LAND = "landing"


class ActiveWork(Record):
    """A task that the run holds. A restarted coordinator carries on from this."""

    job: Job
    pin: str
    done_when: tuple[str, ...] = ()
    stage: Stage
    commit: str = ""
    flags: list[Flag] = []
    note: str = ""
    """What the Judge said when it passed the work."""
    handoff: str = ""
    in_place: bool = False
    """The work was submitted elsewhere and is in the code already. The task stays in review until it is accepted."""

    @field_validator("flags", mode="before")
    @classmethod
    def _flags_of_release_0_1(cls, flags: list[Any]) -> list[Any]:
        return [(FlagKind.NOT_EXAMINED, flag) if isinstance(flag, str) else flag for flag in flags]


class Identity(NamedTuple):
    branch: str
    base: str
    began: float
    open_tasks: int
    users_branch: str | None = None
    """The branch whose plan the run works on. Release 0.1 did not record it."""


# Every fact below lasts until the run is done, or until a new one takes its place.
WHOLE_RUN: Fact[None] = Fact("run:", None)
IDENTITY: Fact[Identity | None] = Fact("run:identity", None, lambda value: Identity(*value))
CALLS = Fact("run:calls", 0)
USD = Fact("run:usd", 0.0)
CYCLES = Fact("run:cycles", 0)
PLANNED_CYCLE = Fact("run:planned", 0)
LAST_REASON = Fact("run:reason", "")
"""Why the last cycle did not end the run."""
TRIES = Fact("run:tries:", 0)
EARLIER_COMMIT = Fact("run:earlier:", "")
LANDED_PIN = Fact("run:landed:", "")
CONFLICTED_PATHS: Fact[list[str]] = Fact("run:contested:", [])
ACTIVE_WORK: Fact[Any] = Fact("run:work:", None)
KEPT_REPORT: Fact[Any] = Fact("run:report:", None)


def active_work(journal: Journal) -> dict[str, ActiveWork]:
    return {task_id: ActiveWork.model_validate(work) for task_id, work in journal.read_all(ACTIVE_WORK).items()}


def keep_report(journal: Journal, job: Job, report: Report) -> None:
    """Keep an attempt's result from the moment that it is paid for, so that a stop does not lose it."""
    journal.write(KEPT_REPORT.of(job.task), report.model_dump(mode="json"))


def kept_report(journal: Journal, job: Job) -> Report | None:
    kept = journal.read(KEPT_REPORT.of(job.task))
    return Report.model_validate(kept) if kept and kept["job"] == job.id else None
