"""`pad run`: setting a run up, and winding it down however it ends."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import NamedTuple

from padwork import agents
from padwork.checkout.branches import Branch, checked_out_branch
from padwork.checkout.committer import Committer
from padwork.checkout.merged import TASK_TRAILER
from padwork.checkout.trees import Trees
from padwork.checkout.worktrees import Worktrees
from padwork.protocol import attempts, request_stages, rules
from padwork.protocol.guards import unmerged
from padwork.protocol.requests import keep_request, words_of
from padwork.protocol.run_state import RUN_STATE, RunState, run_lock
from padwork.protocol.start import edit_ending_work
from padwork.run import preflight
from padwork.run.caps import Meter
from padwork.run.cycles import Cycles, RunEnding
from padwork.run.identity import identify
from padwork.run.pool import LocalPool, Pool
from padwork.run.records import CALLS, IDENTITY, WHOLE_RUN, Identity
from padwork.run.reviews import uncommitted_reviews
from padwork.run.state import Run
from padwork.run.summary import summarise
from padwork.run.view import View
from padwork.run.waiting_store import PlanWatch
from padwork.scratchpad.board import State
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store, refuse_faults, refuse_unattended
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.process import Group
from padwork.workspace.project import Project
from padwork.workspace.reply import Reply
from padwork.workspace.secrets import looking_once_a_second, redact
from padwork.workspace.text import clip, one_line

OpenPool = Callable[[Worktrees, Callable[[str], None]], Pool]


class Options(NamedTuple):
    goal: str = ""
    workers: int = 0
    branch: str = ""
    work_only: bool = False
    from_head: bool = False


def run_goal(project: Project, options: Options, view: View, open_pool: OpenPool | None = None) -> Reply:
    """Without `open_pool`, the attempts run on this machine."""
    refuse_unattended()
    store = Store(project, view.say)
    plan = refuse_faults(store.read(), project)
    _require_something_to_do(plan, options)
    with run_lock(project), looking_once_a_second(), ExitStack() as cleanup:
        start = preflight.require_fit(project, plan, from_head=options.from_head)
        _require_agents(project, plan, options, view, has_executors=not open_pool)
        preflight.allow_many_files()
        worktrees = Worktrees(project, "run")
        worktrees.clear()
        pool = open_pool(worktrees, view.say) if open_pool else LocalPool(worktrees)
        cleanup.callback(pool.close)
        run, identity = _begin(store, worktrees, start, options, view)
        try:
            ending = _until_it_ends(run, Cycles(run, pool, view), identity)
        finally:
            worktrees.clear()
        return _finish(run, identity, start.head, ending)


def _require_something_to_do(plan: Plan, options: Options) -> None:
    has_goal = options.goal.strip() or request_stages.open_requests(plan) or plan.prose(Part.GOAL)
    if not plan.tasks and (options.work_only or not has_goal):
        fix = 'add tasks first, or give a goal without --work-only: `pad run "..."`.'
        raise PadError("There is nothing to do.", fix, ErrorKind.NOT_FOUND)


def _require_agents(project: Project, plan: Plan, options: Options, view: View, *, has_executors: bool) -> None:
    """Refuse unless each role that this machine will call has an agent. Say if the spend cap cannot apply to one."""
    roles = []
    if has_executors:
        roles += ["executor", *sorted({task.role for task in plan.tasks.values()} - {"", "planner", "judge"})]
    if not options.work_only:
        roles += ["planner", "judge"]
    for role in roles:
        agents.choose(project.settings, role)
    if warning := agents.spend_cap_warning(project, roles):
        view.say(warning)


def _begin(
    store: Store, worktrees: Worktrees, start: preflight.Start, options: Options, view: View
) -> tuple[Run, Identity]:
    project = store.project
    committer = Committer(project.root)
    committer.require_signing_to_work()
    plan = store.read()
    users_branch = checked_out_branch(project.root)
    is_new_goal = _is_new_goal(project, plan, options.goal)
    identity = identify(project, plan, start.head, users_branch, options.branch, is_new_goal=is_new_goal)
    branch = Branch(worktrees, identity.branch)
    if is_new_goal:
        keep_request(store, options.goal)
    branch.start_from(start.head, committer)
    if rules.current(plan) and not options.from_head:
        edit_ending_work(store, _release_chats_task)
    plan = store.read()
    elsewhere = unmerged(project, plan).keys() - branch.landed(TASK_TRAILER, start.head).keys()
    elsewhere |= uncommitted_reviews(project, plan, start.head, start.uncommitted)
    caps = project.settings.run
    run = Run(
        project=project,
        branch=branch,
        worktrees=worktrees,
        committer=committer,
        meter=Meter(project, options.workers or caps.workers, caps.max_calls or 100 + 3 * identity.open_tasks),
        watch=PlanWatch(project, users_branch),
        group=Group(),
        has_judge=not options.work_only,
        elsewhere=frozenset(elsewhere),
        say=view.say,
    )
    return run, identity


def _is_new_goal(project: Project, plan: Plan, goal: str) -> bool:
    """Tell whether these words are not kept yet. An unfinished run of release 0.1 has its goal in the scratchpad."""
    kept = [words_of(project, request) for request in request_stages.open_requests(plan) if request.path]
    if project.journal.read(IDENTITY):
        kept.append(plan.prose(Part.GOAL).partition("\n\nBefore that:\n")[0])
    return bool(goal.strip()) and one_line(redact(goal)) not in map(one_line, kept)


def _release_chats_task(plan: Plan) -> None:
    for task in rules.current(plan):
        rules.release(plan, task.id)


def _until_it_ends(run: Run, cycles: Cycles, identity: Identity) -> RunEnding:
    run.journal.write(RUN_STATE, RunState(run.branch.name, time.time()))
    try:
        with preflight.stopped_by_signals():
            run.say(f"Working on {run.branch.name}.")
            return cycles.run(identity.base)
    except KeyboardInterrupt:
        return RunEnding("It was interrupted.", ErrorKind.REFUSED, "`pad run` resumes.")
    except PadError as error:
        return RunEnding(error.cause, error.kind, error.fix)
    except OSError as error:
        return RunEnding(f"{error}.", ErrorKind.STORAGE, "`pad run` resumes.")
    finally:
        run.group.stop()
        with suppress(PadError, OSError):  # on a full disk; the next run sorts it out
            cycles.scheduler.stop()


def _finish(run: Run, identity: Identity, head: str, ending: RunEnding) -> Reply:
    journal = run.journal
    with suppress(PadError):  # on a full disk
        why = clip(redact(ending.why), 2000)
        journal.record("run", text=why, branch=run.branch.name, done=ending.done, began=identity.began)
        journal.write(RUN_STATE, RunState(run.branch.name, identity.began, time.time(), ending.done, why))
        if ending.done or not journal.read(CALLS):
            journal.forget_all(WHOLE_RUN)
    plan = run.watch.last_plan()
    with suppress(PadError):
        _keep_diffs(run, plan)
    landed = [task for task in plan.tasks.values() if task.mark.branch == run.branch.name and task.state is State.DONE]
    run.branch.delete_sides({task.id for task in landed})
    reply = summarise(run, plan, identity.began, head, ending)
    if run.branch.tip == head:
        run.branch.delete()
    return reply


def _keep_diffs(run: Run, plan: Plan) -> None:
    """Keep each task's diff for `pad show`, even once the run's branches are deleted and `git gc` has run."""
    its_attempts = [attempt for task_id in plan.tasks for attempt in attempts.attempts_of(run.journal, task_id)]
    ours = [attempt for attempt in its_attempts if attempt.owner.startswith(run.branch.name)]
    trees = dict.fromkeys(tree for attempt in ours for tree in (attempt.before, attempt.after) if tree)
    attempts.keep_trees(run.journal, Trees.of(run.project), trees)
