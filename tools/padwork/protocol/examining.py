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
from padwork.workspace.journal import Journal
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
    to_examine = _not_yet_accepted(files.project.journal, task, its_attempts)
    work = attempts.sum_of(files.trees, to_examine, now.tree)
    if not work:
        return submission
    began = to_examine[0].began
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
    if len(to_examine) < len(its_attempts):
        changes = changed_files(files.trees, attempts.sum_of(files.trees, list(its_attempts), now.tree) or work)
    return submission._replace(proof=proof, flags=flags, changes=changes)


def _not_yet_accepted(journal: Journal, task: Task, its_attempts: Sequence[Attempt]) -> list[Attempt]:
    """A finished task that was reopened and worked on again must prove that work, as it must in a run."""
    accepted_at = max((event.at for event in journal.events(task=task.id, kind="accepted", limit=1)), default=0)
    return [attempt for attempt in its_attempts if attempt.began > accepted_at] or list(its_attempts)


def _largest(results: list[Result]) -> tuple[tuple[Result, int], ...]:
    """With no earlier counts to go by, have the check with the most tests counted on the tree before."""
    counted = [(result, result.tests.passed) for result in results if result.tests]
    return (max(counted, key=lambda pair: pair[1]),) if counted else ()
