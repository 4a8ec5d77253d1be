"""Turning checks that have passed into a submission, by examining the task's work."""

from collections.abc import Sequence

from padwork.checkout.diff import changed_files
from padwork.checkout.examine import Subject, examine
from padwork.checkout.findings import Flag, FlagKind, Proof, ProofKind
from padwork.checkout.padwork_files import is_among
from padwork.checkout.results import Result
from padwork.checkout.snapshot import Snapshot
from padwork.checkout.working_files import Checked, WorkingFiles
from padwork.protocol import attempts
from padwork.protocol.attempts import Attempt
from padwork.protocol.settling import NO_LONGER_IGNORED
from padwork.protocol.submissions import Submission, shrunk
from padwork.scratchpad.task import Task
from padwork.workspace.text import join_some


def examine_task(
    files: WorkingFiles,
    task: Task,
    now: Snapshot,
    checked: Checked,
    its_attempts: Sequence[Attempt],
    *,
    in_a_fresh_clone: bool = False,
) -> Submission:
    """Find the proof and the flags for these attempts, whose task's checks and guards have just passed here."""
    passed = checked.outcome.passed
    results = [result for result in passed if result.command in task.own_checks]
    guards = [result.command for result in passed if result.command not in task.own_checks]
    unknown = Proof(ProofKind.UNKNOWN, "the tree from its start is unknown")
    submission = Submission(task.pin, unknown, [], None, results, guards, flaky=checked.outcome.flaky)
    work = attempts.sum_of(files.trees, list(its_attempts), now.tree)
    if not work:
        return submission
    began = its_attempts[0].began
    changes = changed_files(files.trees, work)
    subject = Subject(
        work,
        tuple(results),
        guards=tuple(guards),
        scope=task.files,
        ignored=files.ignored_changed_since(now, began) if began else (),
        rewritten=checked.rewritten,
        shrunk=_largest(passed) if in_a_fresh_clone else tuple(shrunk(files.project.journal, passed)),
        changes=tuple(changes),
    )
    proof, flags = examine(files.project, files.trees, subject)
    once_ignored = files.project.journal.read(NO_LONGER_IGNORED.of(task.id))
    if uncovered := [path for path in once_ignored if not is_among(files.trees.in_repository(path), now.ignored)]:
        text = f"git no longer ignores files that are no part of its work: {join_some(uncovered)}"
        flags.append(Flag(FlagKind.CONFIGURATION_CHANGED, text))
    if its_attempts[0].owner == attempts.HISTORY:
        flags.append(Flag(FlagKind.WORK_UNKNOWN, "it was done elsewhere, and its diff is only inferred from commits"))
    return submission._replace(proof=proof, flags=flags, changes=changes)


def _largest(results: list[Result]) -> tuple[tuple[Result, int], ...]:
    """With no earlier counts to go by, have the check with the most tests counted on the tree before."""
    counted = [(result, result.tests.passed) for result in results if result.tests]
    return (max(counted, key=lambda pair: pair[1]),) if counted else ()
