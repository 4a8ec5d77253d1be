"""What a run's slow jobs end with. Each event is applied to the plan by `RunTransitions`."""

from typing import NamedTuple

from padwork.checkout.findings import Flag
from padwork.checkout.results import Result
from padwork.checkout.trees import Work
from padwork.protocol.guards import Guards
from padwork.run.records import Inspection, Job, Report
from padwork.run.verdict import TaskVerdict
from padwork.workspace.errors import PadError


class Attempted(NamedTuple):
    job: Job
    report: Report


class Inspected(NamedTuple):
    job: Job
    inspection: Inspection


class Judged(NamedTuple):
    job: Job
    verdict: TaskVerdict | None
    """None when the Judge gave no usable one."""


class SetAside(NamedTuple):
    job: Job
    work: Work


class SplitEnded(NamedTuple):
    job: Job
    error: str = ""


class Landed(NamedTuple):
    job: Job
    commit: str
    work: Work
    """The trees before and after its commit."""
    checks: int


class Conflicted(NamedTuple):
    job: Job
    paths: list[str]


class Refused(NamedTuple):
    """A guard, one of the task's checks or the pre-commit hook failed on the work."""

    job: Job
    failure: Result
    guards: Guards = {}


class FlaggedLate(NamedTuple):
    """The guards passed, but showed something that a reviewer must see."""

    job: Job
    flag: Flag


class BranchChecked(NamedTuple):
    commit: str
    passed: list[Result]


class Halted(NamedTuple):
    why: PadError


AboutHeldWork = Inspected | Judged | SetAside | SplitEnded | Conflicted | Refused | FlaggedLate
"""These events count for nothing if their task has been changed meanwhile."""
Event = Attempted | Landed | BranchChecked | Halted | AboutHeldWork
