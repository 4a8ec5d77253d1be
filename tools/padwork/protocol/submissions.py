"""What the journal keeps of work that was handed in, and of work that was refused. Chat and a run record both here."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from padwork.checkout.diff import Change
from padwork.checkout.findings import Flag, FlagKind, Proof, ProofKind
from padwork.checkout.results import Result, result_from_json
from padwork.protocol import rules
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.task import Task
from padwork.workspace.journal import Fact, FeedbackKind, Journal


class Submission(NamedTuple):
    """What the tool saw when a task's checks passed."""

    pin: str
    proof: Proof
    flags: list[Flag]
    """Those that came from examining the work. `evidence` adds those that come from the plan."""
    changes: list[Change] | None
    """None when the work is not known."""
    results: list[Result]
    """The task's own checks."""
    guards: list[str] = []
    """The guards that passed."""
    put_off: list[str] = []
    """The slow guards that wait for `accept`."""
    flaky: list[str] = []


def _submission_from_json(value: list[Any]) -> Submission:
    pin, proof, flags, changes, results, *commands = value
    return Submission(
        pin,
        Proof(ProofKind(proof[0]), proof[1]),
        [Flag(FlagKind(kind), text) for kind, text in flags],
        None if changes is None else [Change._make(change) for change in changes],
        [result_from_json(result) for result in results],
        *commands,
    )


class FirstChecks(NamedTuple):
    """A task's checks and `Replaces` when it was first started or last amended, to show what was changed by hand."""

    checks: list[str]
    replaces: list[str]


SUBMISSION: Fact[Submission | None] = Fact("submission:", None, _submission_from_json)
FIRST_CHECKS: Fact[FirstChecks | None] = Fact("first_checks:", None, FirstChecks._make)
_MOST_PASSED = Fact("most_passed:", 0)


def note_checks(journal: Journal, task: Task) -> None:
    journal.write(FIRST_CHECKS.of(task.id), FirstChecks(list(task.own_checks), list(task.replaces)))


def record_submission(journal: Journal, task_id: str, submission: Submission, handoff: str) -> None:
    journal.write(SUBMISSION.of(task_id), submission)
    journal.record("submitted", task_id, handoff, proof=submission.proof.kind)


def record_failure(
    journal: Journal,
    plan: Plan,
    task_id: str,
    text: str,
    *,
    then: State,
    kind: FeedbackKind = "failed",
    cause: str = "",
    output: str = "",
    handoff: str = "",
) -> Task:
    """Within an edit: count a failure, and keep what was printed and what the Executor said."""
    if kind == "failed":
        record_output(journal, task_id, cause, output, handoff)
    return rules.count_failure(plan, task_id, kind, text, then=then, cause=cause)


def record_output(journal: Journal, task_id: str, cause: str, output: str, handoff: str) -> None:
    journal.record("output", task_id, output, cause=cause, handoff=handoff)


def shrunk(journal: Journal, results: Iterable[Result]) -> list[tuple[Result, int]]:
    """Return the guards that pass fewer tests than they once did, each with that number."""
    most_passed = journal.read_all(_MOST_PASSED)
    counted = ((result, most_passed.get(result.command, 0)) for result in results)
    return [(result, most) for result, most in counted if result.tests and result.tests.passed < most]


def note_test_counts(journal: Journal, results: Iterable[Result], *, accepted: bool) -> None:
    """Remember how many tests each check passes. Only accepted work may lower that number."""
    most_passed = journal.read_all(_MOST_PASSED)
    for result in results:
        if result.tests and (accepted or result.tests.passed > most_passed.get(result.command, 0)):
            journal.write(_MOST_PASSED.of(result.command), result.tests.passed)
