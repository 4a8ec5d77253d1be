"""Which run this is: the unfinished one, or a new one."""

import re
import time

from padwork.checkout.branches import find_commit, was_moved_by_a_run
from padwork.protocol.guards import unmerged
from padwork.run.records import ACTIVE_WORK, IDENTITY, KEPT_REPORT, LANDED_PIN, WHOLE_RUN, Identity
from padwork.scratchpad.board import FLEET, State
from padwork.scratchpad.plan import Plan
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.git import git
from padwork.workspace.journal import Journal
from padwork.workspace.project import Project


def identify(project: Project, plan: Plan, head: str, users_branch: str, wanted: str, *, is_new_goal: bool) -> Identity:
    """`wanted` is the name that the user gave the run's branch, if any."""
    journal = project.journal
    kept = journal.read(IDENTITY)
    if kept and _is_another_plans(kept, plan, users_branch):
        _refuse_to_drop_work(journal, kept, wanted)
        kept = None
    if kept and wanted in ("", kept.branch) and not is_new_goal and find_commit(project.root, kept.base):
        return kept
    name = wanted or _branch_with_work(project, plan) or time.strftime("padwork/run-%Y%m%d-%H%M%S")
    _require_usable(project, plan, name, kept)
    identity = Identity(name, head, time.time(), len(plan.open_tasks()), users_branch)
    _start_counting(journal, identity, keeps_work=kept is not None and kept.branch == name)
    return identity


def _is_another_plans(kept: Identity, plan: Plan, users_branch: str) -> bool:
    is_on_the_board = any(task.mark.branch == kept.branch for task in plan.tasks.values())
    return kept.users_branch not in (None, users_branch) and not is_on_the_board


def _refuse_to_drop_work(journal: Journal, kept: Identity, wanted: str) -> None:
    if journal.read_all(ACTIVE_WORK) and wanted in ("", kept.branch):
        cause = f"A run on the plan of {kept.users_branch or 'a detached HEAD'} has work that has not landed."
        fix = "switch back there and `pad run`, or give that work up with `pad run --branch NEW_NAME`."
        raise PadError(cause, fix, ErrorKind.WRONG_STATE)


def _branch_with_work(project: Project, plan: Plan) -> str:
    """Return the branch of an earlier run whose work is not merged yet. A new run builds on it."""
    branches = [
        branch for task_id, branch in unmerged(project, plan).items() if plan.tasks[task_id].state is State.DONE
    ]
    branches += [task.mark.branch for task in plan.tasks.values() if task.mark.is_with_a_run]
    return branches[-1] if branches else ""


def _require_usable(project: Project, plan: Plan, name: str, kept: Identity | None) -> None:
    root = project.root
    is_plain = re.fullmatch(r"\w[-\w./]*", name) and name != FLEET
    if not (is_plain and git(root, "check-ref-format", "--normalize", f"refs/heads/{name}", ok=(0, 1))):
        fix = "choose another, of letters, digits and `-./`."
        raise PadError(f"{name!r} cannot name a run's branch.", fix, ErrorKind.BAD_INPUT)
    is_ours = (kept and kept.branch == name) or any(task.mark.branch == name for task in plan.tasks.values())
    if not is_ours and find_commit(root, f"refs/heads/{name}") and not was_moved_by_a_run(root, name):
        cause = f"The branch {name} is not a run's, so a run will not move it."
        raise PadError(cause, "choose a new name.", ErrorKind.BAD_INPUT)


def _start_counting(journal: Journal, identity: Identity, *, keeps_work: bool) -> None:
    """Forget the last run's counts. Its finished work is kept if the new run has the same branch."""
    families = (ACTIVE_WORK, KEPT_REPORT, LANDED_PIN) if keeps_work else ()
    with journal.lock():
        work = [(family.of(name), value) for family in families for name, value in journal.read_all(family).items()]
        journal.forget_all(WHOLE_RUN)
        journal.write(IDENTITY, identity)
        for fact, value in work:
            journal.write(fact, value)
