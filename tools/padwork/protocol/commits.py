"""`pad accept --commit`: one commit for each task, of its own changes and the plan."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from padwork.checkout.commit_work import commit_work, require_committable, require_writable_repository
from padwork.checkout.merged import TASK_TRAILER
from padwork.checkout.trees import Trees
from padwork.checkout.working_files import WorkingFiles
from padwork.protocol import attempts
from padwork.protocol.acceptance import Clearance, acceptance_reply, clear_for_acceptance, record_acceptance
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.workspace.errors import PadError
from padwork.workspace.files import read_text
from padwork.workspace.reply import Reply
from padwork.workspace.text import one_line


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
    now = files.snapshot().tree
    works = [attempts.exact_work(store.project, files.trees, task, now) for task in tasks]
    require_committable(files.trees, works)
    commits: dict[str, str] = {}
    ended: list[str] = []
    for task, work in zip(tasks, works, strict=True):
        its_own = clearance._replace(tasks=[cleared for cleared in clearance.tasks if cleared.id == task.id])
        plan_text = store.rehearse(partial(_text_once_accepted, store, its_own))
        try:
            commits[task.id] = commit_work(
                files.trees, work, _message(task), _plan_files(store, files.trees, plan_text)
            )
        except PadError as error:
            so_far = f"{', '.join(commits)} went through. " if commits else ""
            raise PadError(f"{so_far}{task.id} is as it was: {error.cause}", error.fix, error.kind) from None
        ended += store.edit(partial(record_acceptance, store, clearance=its_own))
    reply = acceptance_reply(store, store.read(), clearance, ended)
    lines = [
        f"{key} is commit {commit}." if commit else f"{key} is already committed." for key, commit in commits.items()
    ]
    return Reply("\n".join([*lines, reply.text]), reply.data | {"commits": commits})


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
