"""`pad accept --commit`: one commit for each task, of its own changes and the plan."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from padwork.checkout.commit_work import (
    CommitRefused,
    commit_work,
    head_tree,
    require_committable,
    require_no_merge_under_way,
    require_writable_repository,
)
from padwork.checkout.merged import TASK_TRAILER
from padwork.checkout.own_commits import Stretch, left_to_commit
from padwork.checkout.snapshot import Snapshot
from padwork.checkout.trees import Trees, Work
from padwork.checkout.working_files import WorkingFiles
from padwork.protocol import attempts
from padwork.protocol.acceptance import Clearance, acceptance_reply, clear_for_acceptance, record_acceptance
from padwork.protocol.corrections import corrected, correction_of, note_commit, note_refusal
from padwork.protocol.guards import describe_failure, guards_for, show_failure
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.files import read_text
from padwork.workspace.reply import Reply
from padwork.workspace.text import join_some, one_line


class _Piece(NamedTuple):
    """What is to be committed for one task."""

    task: Task
    work: Work
    correction: Work | None
    """The part of the work that was done since its commit was refused."""


def accept_and_commit(store: Store, task_ids: Sequence[str], note: str) -> Reply:
    """Commit each task with the plan as it will be, and only then accept it, so that a refused commit changes nothing.

    A task that is already done is only committed.
    """
    plan = store.read()
    files = WorkingFiles(store.project)
    require_writable_repository(files.trees)
    journal = store.project.journal
    tasks = list({task.id: task for task in map(plan.task, task_ids)}.values())
    tasks.sort(key=lambda task: max((attempt.ended for attempt in attempts.attempts_of(journal, task.id)), default=0))
    clearance = clear_for_acceptance(store, {task.id: note for task in tasks if task.state is not State.DONE})
    require_no_merge_under_way(files.trees)
    now = files.snapshot()
    pieces = [_piece(files, task, now) for task in tasks]
    require_committable(files.trees, [piece.work for piece in pieces], now.tree)
    if not clearance.tasks and any(piece.correction for piece in pieces):
        _require_guards_to_pass(store, plan, files, now)
    commits: dict[str, str] = {}
    ended: list[str] = []
    for piece in pieces:
        task = piece.task
        its_own = clearance._replace(tasks=[cleared for cleared in clearance.tasks if cleared.id == task.id])
        plan_text = store.rehearse(partial(_text_once_accepted, store, its_own))
        try:
            plan_files = _plan_files(store, files.trees, plan_text)
            commits[task.id] = commit_work(files.trees, piece.work, now.tree, _message(task), plan_files)
        except PadError as error:
            so_far = f"{', '.join(commits)} went through. " if commits else ""
            fix = note_refusal(files, task, now.tree) if isinstance(error, CommitRefused) else error.fix
            raise PadError(f"{so_far}{task.id} is as it was: {error.cause}", fix, error.kind) from None
        ended += store.edit(partial(_record, store, piece, its_own))
    reply = acceptance_reply(store, store.read(), clearance, ended)
    lines = [_about(files.trees, piece, commits[piece.task.id]) for piece in pieces]
    lines += _about_the_rest(files.trees, pieces, now)
    return Reply("\n".join([*lines, reply.text]), reply.data | {"commits": commits})


def _piece(files: WorkingFiles, task: Task, now: Snapshot) -> _Piece:
    journal = files.project.journal
    work = attempts.exact_work(files.project, files.trees, task, now.tree)
    stretches = [
        Stretch(Work(attempt.before, attempt.after), attempt.began, attempt.ended)
        for attempt in attempts.all_attempts_of(journal, task.id)
        if attempt.began and attempt.before and attempt.after
    ]
    correction = correction_of(files, task, work, now.tree)
    if correction:
        work = corrected(files.trees, work, correction)
        attempts.keep_trees(journal, files.trees, correction)
    return _Piece(task, left_to_commit(files, now, work, stretches), correction)


def _require_guards_to_pass(store: Store, plan: Plan, files: WorkingFiles, now: Snapshot) -> None:
    """Nothing else runs the checks of a task that was done before it was corrected."""
    guards = guards_for(store, plan)
    failure = files.check(now, [], guards, known=files.reusable_passes(now)).outcome.failure
    if failure:
        cause = f"Not committed: {show_failure(failure, describe_failure(plan, failure, guards))}"
        raise PadError(cause, "put that right, then accept again.", ErrorKind.CHECK_FAILED)


def _record(store: Store, piece: _Piece, clearance: Clearance, plan: Plan) -> list[str]:
    note_commit(store.project.journal, piece.task, piece.correction)
    return record_acceptance(store, plan, clearance)


def _about(trees: Trees, piece: _Piece, commit: str) -> str:
    if not commit:
        return f"{piece.task.id} is already committed."
    if not piece.correction:
        return f"{piece.task.id} is commit {commit}."
    names = join_some(map(trees.in_project, trees.differences(piece.correction)))
    return f"{piece.task.id} is commit {commit}, with what was put right in {names}."


def _about_the_rest(trees: Trees, pieces: list[_Piece], now: Snapshot) -> list[str]:
    """Name the files that were committed otherwise than the checks and hooks saw them."""
    changed = {path for piece in pieces for path in trees.differences(piece.work)}
    uncommitted = trees.differences(Work(head_tree(trees), now.tree))
    names = [trees.in_project(path) for path in uncommitted if path in changed and not now.ignores(path)]
    return [f"The checks saw {join_some(names)} with other changes, which are not committed."] if names else []


def _text_once_accepted(store: Store, clearance: Clearance, plan: Plan) -> str:
    record_acceptance(store, plan, clearance)
    return plan.text()


def _message(task: Task) -> str:
    parts = [one_line(task.title)[:200], task.why.strip(), f"{TASK_TRAILER}: {task.id}"]
    return "\n\n".join(filter(None, parts)).replace("\0", "") + "\n"


def _plan_files(store: Store, trees: Trees, plan_text: str) -> dict[str, str]:
    """Return the text of the scratchpad, the archive and the requests, by path, less any that git ignores."""
    project = store.project
    texts = {project.scratchpad: plan_text}
    requests = (project.file(request.path) for request in Plan(plan_text).requests.values() if request.path)
    texts |= {path: read_text(path) for path in (project.archive, *requests) if path.is_file()}
    by_name = {_name(trees, path): text for path, text in texts.items()}
    ignored = trees.ignored_among(by_name)
    return {name: text for name, text in by_name.items() if name not in ignored}


def _name(trees: Trees, path: Path) -> str:
    return path.resolve().relative_to(trees.layout.top.resolve()).as_posix()
