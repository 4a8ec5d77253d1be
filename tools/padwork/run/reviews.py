"""Work that is in review when a run starts. Chat left it in the checkout, or a run set it aside on a branch."""

from collections.abc import Collection
from typing import NamedTuple

from padwork.checkout.branches import find_commit, tree_of
from padwork.checkout.diff import changed_files
from padwork.checkout.findings import Flag, FlagKind
from padwork.checkout.trees import Work
from padwork.checkout.working_files import WorkingFiles
from padwork.protocol import attempts
from padwork.protocol.evidence import evidence
from padwork.run.state import Run
from padwork.scratchpad.board import FLEET, State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.task import Task
from padwork.workspace.git import git
from padwork.workspace.project import Project

EVERY_TASK = Flag(FlagKind.VERDICT_WANTED, "every task gets a verdict")


class WaitingReview(NamedTuple):
    pin: str
    flags: list[Flag] = []
    side: Work | None = None
    """Where the work begins and ends, if it is on a branch of its own. It is then examined again."""


def with_verdict_wanted(run: Run, flags: list[Flag]) -> list[Flag]:
    if not flags and run.has_judge and run.project.settings.run.judge_every_task:
        return [EVERY_TASK]
    return flags


def waiting_reviews(run: Run, plan: Plan) -> dict[str, WaitingReview]:
    """Return the work in review that this run can take further. It runs git, so call it outside an edit."""
    tasks = [task for task in plan.tasks.values() if task.state is State.REVIEW and task.mark.branch != FLEET]
    if not tasks:
        return {}
    files = WorkingFiles(run.project)
    now = files.snapshot().tree
    waiting = {}
    for task in tasks:
        flags = evidence(run.store(), plan, task, files.trees, now).flags
        if any(flag.kind is FlagKind.CANNOT_LAND for flag in flags) or (flags and not run.has_judge):
            continue
        if _was_thrown_away(run, files, plan, task):
            continue
        if task.id not in run.elsewhere:
            waiting[task.id] = WaitingReview(task.pin, with_verdict_wanted(run, flags))
        elif run.has_judge and (side := _on_its_own_branch(run, task)):
            waiting[task.id] = WaitingReview(task.pin, side=side)
    return waiting


def _was_thrown_away(run: Run, files: WorkingFiles, plan: Plan, task: Task) -> bool:
    """Tell whether the branch on which the work waited was deleted without being merged."""
    root = run.project.root
    if not task.mark.branch or find_commit(root, f"refs/heads/{task.mark.branch}"):
        return False
    work = attempts.work_of(run.project, files.trees, plan, task, "")
    tip = tree_of(root, run.branch.tip)
    return not work or not files.trees.holds(tip, work)


def _on_its_own_branch(run: Run, task: Task) -> Work | None:
    """Return the work that was set aside, with whatever a person has added to it."""
    root = run.project.root
    if not task.mark.branch.endswith(f"-{task.id}"):
        return None
    commit = find_commit(root, f"refs/heads/{task.mark.branch}")
    base = commit and git(root, "merge-base", run.branch.tip, commit, ok=(0, 1))
    return Work(base, commit) if base else None


def uncommitted_reviews(project: Project, plan: Plan, head: str, uncommitted: Collection[str]) -> set[str]:
    """Return chat's tasks in review whose work `--from-head` leaves out."""
    tasks = [task for task in plan.tasks.values() if task.state is State.REVIEW and not task.mark.branch]
    if not (tasks and uncommitted):
        return set()
    files = WorkingFiles(project)
    now = files.snapshot().tree
    head_tree = tree_of(project.root, head)
    left_out = set()
    for task in tasks:
        work = attempts.work_of(project, files.trees, plan, task, now)
        if not work:
            left_out.add(task.id)
            continue
        is_touched = any(change.path in uncommitted for change in changed_files(files.trees, work))
        if is_touched and not files.trees.holds(head_tree, work):
            left_out.add(task.id)
    return left_out
