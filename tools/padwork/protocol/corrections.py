"""What is put right in a task's files after its commit was refused. That becomes a part of the task."""

import time
from typing import NamedTuple

from padwork.checkout.commit_work import head_tree
from padwork.checkout.trees import Trees, Work
from padwork.checkout.undo import cannot
from padwork.checkout.working_files import WorkingFiles
from padwork.protocol import attempts
from padwork.protocol.attempts import Attempt
from padwork.scratchpad.board import State
from padwork.scratchpad.task import Task
from padwork.workspace.journal import Fact, Journal


class _Refusal(NamedTuple):
    """How things stood when a task's commit was first refused."""

    tree: str
    head: str
    at: float


_REFUSAL: Fact[_Refusal | None] = Fact("commit_refused:", None, _Refusal._make)


def note_refusal(files: WorkingFiles, task: Task, now: str) -> str:
    """Remember the working files as they were before any hook ran, and return the way out."""
    journal = files.project.journal
    if not _refusal(journal, task):
        attempts.keep_trees(journal, files.trees, [now])
        journal.write(_REFUSAL.of(task.id), _Refusal(now, head_tree(files.trees), time.time()))
    step = f"put that right, then accept again: what you now change in {task.id}'s files goes into its commit."
    if other := attempts.open_attempt(journal):
        step = f"edits count as {other.task}'s until it is submitted or released. After that, {step}"
    if task.state is State.DONE:
        return f"{step} Commit any other fix with git first."
    return f"{step} For any other fix, run `pad submit {task.id}` first."


def _refusal(journal: Journal, task: Task) -> _Refusal | None:
    """Return the refusal, unless the task has been worked on again since."""
    refusal = journal.read(_REFUSAL.of(task.id))
    if refusal and all(attempt.ended < refusal.at for attempt in attempts.attempts_of(journal, task.id)):
        return refusal
    return None


def correction_of(files: WorkingFiles, task: Task, work: Work, now: str) -> Work | None:
    """Return what has changed in the work's files since the refusal, outside every task and every commit."""
    journal = files.project.journal
    trees = files.trees
    refusal = _refusal(journal, task)
    if not refusal or attempts.open_attempt(journal):
        return None
    latest = attempts.latest_in_chat(journal)
    earlier = latest.after if latest and latest.after and latest.ended > refusal.at else refusal.tree
    if not trees.trees_of([earlier, refusal.head]).keys() >= {earlier, refusal.head}:
        return None
    committed = trees.differences(Work(refusal.head, head_tree(trees)))
    before = trees.overlay(now, earlier, trees.differences(work).keys() - committed.keys())
    return Work(before, now) if before != now else None


def corrected(trees: Trees, work: Work, correction: Work) -> Work:
    merged = trees.apply(correction, onto=work.after)
    if merged.conflicts:
        raise cannot(trees, merged.conflicts, "what was put right there builds on changes that are not the task's")
    return Work(work.before, merged.tree)


def note_commit(journal: Journal, task: Task, correction: Work | None) -> None:
    """Within an edit: forget the refusal, and record the correction as the task's last attempt."""
    journal.write(_REFUSAL.of(task.id), None)
    if correction:
        attempts.record(journal, Attempt(task.id, attempts.CHAT, *correction, task.pin, time.time(), time.time()))
