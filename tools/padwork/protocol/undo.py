"""`pad undo`: take a task's changes out of the working files, and reopen it."""

import shlex
import time
from pathlib import Path

from padwork.checkout.trees import Trees, Work
from padwork.checkout.undo import require_room, rewrite_working_files, save_patch, tree_without
from padwork.checkout.working_files import WorkingFiles
from padwork.protocol import attempts, request_stages, rules
from padwork.protocol.guards import unmerged
from padwork.protocol.settling import settle
from padwork.protocol.submissions import SUBMISSION
from padwork.protocol.turns import planner_step
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.requests import RequestStage
from padwork.scratchpad.store import Store, refuse_faults, refuse_unattended
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.journal import Fact, Journal
from padwork.workspace.reply import Reply
from padwork.workspace.text import join_some

_UNDER_WAY: Fact[Work | None] = Fact("undoing:", None, Work._make)


def undo(store: Store, task_id: str) -> Reply:
    """Change the working files first and the plan last, so that after a kill the same command finishes the job."""
    refuse_unattended()
    store.project.require_writable()
    plan = refuse_faults(store.read(), store.project)
    task = plan.task(task_id)
    _require_here(store, plan, task)
    files = WorkingFiles(store.project)
    trees = files.trees
    snapshot = files.snapshot()
    settle(files, snapshot)
    now = snapshot.tree
    journal = store.project.journal
    untouched = _before_a_killed_undo(trees, now, journal.read(_UNDER_WAY.of(task.id)))
    work = attempts.exact_work(store.project, trees, task, untouched)
    ignored = trees.ignored_in(work)
    taking_out = Work(untouched, tree_without(trees, trees.leaving_out(work, ignored), untouched))
    require_room(trees, Work(now, taking_out.after))
    patch = store.project.state / "undone" / f"{task.id}-{time.strftime('%Y%m%d-%H%M%S')}.patch"
    save_patch(trees, Work(taking_out.after, taking_out.before), patch)
    attempts.keep_trees(journal, trees, taking_out)
    journal.write(_UNDER_WAY.of(task.id), taking_out)
    rewrite_working_files(trees, Work(now, taking_out.after), store.project.state / "undoing")

    def reopen(plan: Plan) -> tuple[Plan, Task]:
        attempts.record_undoing(journal, task, taking_out)
        journal.write(_UNDER_WAY.of(task.id), None)
        journal.write(SUBMISSION.of(task.id), None)
        store.let_go(lambda guard: guard.task == task.id)
        undone = rules.undo(plan, plan.task(task.id).id, "Its changes were taken out of the code.")
        _reopen_requests(journal, plan)
        return plan, undone

    plan, task = store.edit(reopen)
    paths = [trees.in_project(path) for path in trees.differences(taking_out)]
    bring_back = _apply_command(store, trees, patch)
    steps = f"`pad start {task.id}`"
    if task.state is State.DROPPED:
        steps = f"`pad amend {task.id} --reason '...'`, {steps}"
    lines = [
        f"{task.id}'s changes are out of {join_some(paths, 30) or 'the code'}, and it is {task.state}.",
        "Nothing staged or committed was touched.",
        f"To bring the work back, run {steps} and then {code_span(bring_back)}.",
    ]
    if ignored:
        lines.append(f"Left as they are, since git ignores them: {join_some(map(trees.in_project, ignored), 30)}.")
    if built_on_it := [other.id for other in plan.tasks.values() if task.id in other.needs and other.mark.proof]:
        lines.append(f"{join_some(built_on_it)} built on it; `pad check` shows what still passes.")
    data = {"id": task.id, "state": task.state, "files": paths, "bring_back": bring_back}
    return Reply("\n".join([*lines, planner_step(store, plan)]), data)


def _reopen_requests(journal: Journal, plan: Plan) -> None:
    """Within an edit: a request is no longer met once no task that was accepted after it is still done."""
    done = {task.id for task in (plan.archived.tasks | plan.tasks).values() if task.state is State.DONE}
    last_accepted = max((event.at for event in journal.events(kind="accepted") if event.task in done), default=0)
    asked_at = {event.text: event.at for event in journal.events(kind="request")}
    for request in request_stages.requests_at(plan, RequestStage.ACCEPTED):
        if not done or last_accepted < asked_at.get(request.first_words, 0):
            plan.put_request(request._replace(stage=RequestStage.STARTED))
    request_stages.unstart_requests(plan)


def _require_here(store: Store, plan: Plan, task: Task) -> None:
    is_elsewhere = task.state is State.DOING and task.mark.branch
    if is_elsewhere or task.id in unmerged(store.project, plan):
        cause = f"{task.id}'s work is on {task.mark.branch}, and not in this checkout."
        raise PadError(cause, "merge it first, or `pad drop` the task.", ErrorKind.NOT_READY)


def _before_a_killed_undo(trees: Trees, now: str, killed: Work | None) -> str:
    """Return the tree `now` as it would be if an undo that was killed half-way had never begun."""
    if not (killed and now):
        return now
    not_yet_undone = trees.differences(Work(now, killed.after))
    return trees.overlay(now, killed.before, [path for path in trees.differences(killed) if path not in not_yet_undone])


def _apply_command(store: Store, trees: Trees, patch: Path) -> str:
    if trees.layout.prefix:  # in a subfolder, git would pass over the rest of the repository
        return shlex.join(["git", "-C", str(trees.layout.top), "apply", str(patch)])
    return shlex.join(["git", "apply", patch.relative_to(store.project.root).as_posix()])
