"""Starting a task, and the other ways than `submit` in which a stretch of work ends."""

import time
from collections.abc import Callable, Mapping
from typing import TypeVar

from padwork.checkout.working_files import WorkingFiles
from padwork.protocol import attempts, request_stages, rules
from padwork.protocol.briefs import executor_brief
from padwork.protocol.guards import unmerged
from padwork.protocol.settling import settle
from padwork.protocol.submissions import FIRST_CHECKS, SUBMISSION, note_checks
from padwork.protocol.turns import hand_over
from padwork.scratchpad.board import State
from padwork.scratchpad.other_worktrees import Holding, held_elsewhere, note_claim
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.requests import RequestStage
from padwork.scratchpad.store import Store, refuse_unattended
from padwork.scratchpad.task import Task
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.journal import Fact, Journal
from padwork.workspace.reply import Reply
from padwork.workspace.text import join_some

T = TypeVar("T")

BRIEFED_AT = Fact("briefed_at:", 0.0)
"""When `pad start` last printed a task's brief."""


def start(store: Store, task_id: str = "", *, same_context: bool = False) -> Reply:
    """Claim a task and print its brief. With `same_context`, leave out what the Executor has just been told."""
    refuse_unattended()
    plan = store.read_to_edit()
    absent = unmerged(store.project, plan)
    _pick(store, plan, task_id, absent, held_elsewhere(store.project, plan))  # refuse before paying for a snapshot
    journal = store.project.journal
    earlier = attempts.open_attempt(journal)
    tree = _kept_snapshot(store)

    def claim(plan: Plan) -> tuple[Plan, Task, bool]:
        elsewhere = held_elsewhere(store.project, plan)
        task = _pick(store, plan, task_id, absent, elsewhere)
        _give_up_inherited(plan, elsewhere)
        note_claim(store.project, task.id)
        was_in_progress = task in rules.current(plan)
        if task.state is State.TODO:
            request_stages.advance_requests(plan, RequestStage.STARTED)
        return plan, begin_work(journal, plan, task, tree), was_in_progress

    plan, task, was_in_progress = store.edit(claim)
    brief = executor_brief(store, plan, task, same_context=same_context)
    if was_in_progress and earlier and earlier.began:
        warning = f"{task.id} has been in progress since {_when(earlier.began)}."
        brief = f"{warning} If another chat has it, stop and tell the user.\n\n{brief}"
    return Reply(brief, {"id": task.id, "state": task.state, "brief": brief, "resumed": was_in_progress})


def start_new(store: Store, draft: Task) -> Reply:
    """Add a small fix as a task and start it, with no plan and no audit."""
    refuse_unattended()
    if not draft.own_checks:
        fix = "add --check with a command that fails now and will pass after the fix."
        raise PadError("A new task needs a check.", fix, ErrorKind.BAD_INPUT)
    plan = store.read_to_edit()
    _refuse_second_task(store, _in_progress(plan, held_elsewhere(store.project, plan)))
    tree = _kept_snapshot(store)

    def add_and_claim(plan: Plan) -> Task:
        _give_up_inherited(plan, held_elsewhere(store.project, plan))
        _refuse_second_task(store, rules.current(plan))
        request_stages.start_latest_request(plan)
        task = rules.add(plan, draft)
        note_claim(store.project, task.id)
        return begin_work(store.project.journal, plan, task, tree)

    task = store.edit(add_and_claim)
    text = f"{task.id} is in progress.\nNext: add a test that shows the fault, fix it, then `pad submit --note '...'`."
    return Reply(text, {"id": task.id, "state": task.state, "brief": text, "resumed": False})


def begin_work(journal: Journal, plan: Plan, task: Task, tree: str) -> Task:
    """Within an edit: claim the task for this checkout, and begin its attempt at this tree."""
    if not task.mark.pin and not journal.read(FIRST_CHECKS.of(task.id)):
        note_checks(journal, task)
    # A task that is in progress with no attempt has lost its journal. Its earlier work cannot be seen.
    has_lost_its_start = task.mark.pin and not attempts.was_recorded(journal, task.id) and task.state is State.DOING
    attempts.begin(journal, task, "" if has_lost_its_start else tree)
    journal.write(SUBMISSION.of(task.id), None)
    journal.write(BRIEFED_AT.of(task.id), time.time())
    return rules.claim(plan, task.id)


def _kept_snapshot(store: Store) -> str:
    files = WorkingFiles(store.project)
    now = files.snapshot()
    settle(files, now)
    attempts.keep_trees(store.project.journal, files.trees, [now.tree])
    return now.tree


def _in_progress(plan: Plan, elsewhere: Mapping[str, Holding]) -> list[Task]:
    return [task for task in rules.current(plan) if task.id not in elsewhere]


def _give_up_inherited(plan: Plan, elsewhere: Mapping[str, Holding]) -> None:
    """A worktree that began at a commit with a task in progress leaves that task to the one that started it."""
    for task in rules.current(plan):
        if task.id in elsewhere:
            rules.release(plan, task.id)


def _pick(store: Store, plan: Plan, task_id: str, absent: Mapping[str, str], elsewhere: Mapping[str, Holding]) -> Task:
    """Return the task to resume or to start, or refuse."""
    in_progress = _in_progress(plan, elsewhere)
    if in_progress and not task_id:
        return in_progress[0]
    if in_progress and plan.task(task_id) in in_progress:
        return plan.task(task_id)
    _refuse_second_task(store, in_progress)
    task = plan.task(task_id) if task_id else _next_ready(store, plan, elsewhere)
    take_another = "a bare `pad start` takes the next task that is ready."
    if task.id in elsewhere:
        fix = f"{take_another} To have this one, merge that worktree's work, or release the task there."
        raise PadError(f"{task.id} is {elsewhere[task.id]}.", fix, ErrorKind.BUSY)
    rules.in_state(plan, task.id, State.TODO, fix=take_another)
    if waiting := rules.waiting_for(plan, task):
        raise PadError(f"{task.id} waits for {', '.join(waiting)}.", take_another, ErrorKind.NOT_READY)
    for need in task.needs:
        if need in absent:
            cause = f"{task.id} needs {need}, whose work is on {absent[need]}."
            raise PadError(cause, "ask the user to merge that branch.", ErrorKind.NOT_READY)
    return task


def _next_ready(store: Store, plan: Plan, elsewhere: Mapping[str, Holding]) -> Task:
    for task in plan.tasks.values():
        if task.id not in elsewhere and rules.is_ready(plan, task):
            return task
    if elsewhere:
        cause = f"No task is ready here, and other worktrees have {join_some(elsewhere)}."
        raise PadError(cause, "stop, and say so.", ErrorKind.NOT_READY)
    raise PadError("No task is ready.", hand_over(store, plan), ErrorKind.NOT_READY)


def _refuse_second_task(store: Store, in_progress: list[Task]) -> None:
    if not in_progress or in_progress[0].mark.ticked:
        return
    cause = f"{in_progress[0].id} is already in progress"
    attempt = attempts.open_attempt(store.project.journal)
    if attempt and attempt.began:
        cause += f", since {_when(attempt.began)}"
    fix = "finish it with `pad submit`, or `pad release` it. Two chats at once each need a git worktree."
    raise PadError(f"{cause}.", fix, ErrorKind.BUSY)


def _when(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


def in_progress_here(store: Store, plan: Plan, task_id: str = "") -> Task:
    """Return the task that this checkout is working on, which must be the one named, if one is."""
    in_progress = rules.current(plan)
    if not task_id and in_progress:
        return in_progress[0]
    if not task_id:
        raise PadError("No task is in progress.", "`pad start` takes one.", ErrorKind.WRONG_STATE)
    task = plan.task(task_id)
    if task not in in_progress:
        fix = f"`pad start {task.id}` takes it." if task.state is State.TODO else hand_over(store, plan)
        raise PadError(f"{task.id} is {task.state}, not in progress here.", fix, ErrorKind.WRONG_STATE)
    return task


def edit_ending_work(store: Store, change: Callable[[Plan], T]) -> T:
    """Make an edit that may take the task in progress out of progress. If it does, its attempt ends there."""
    refuse_unattended()
    store.read_to_edit()
    journal = store.project.journal
    if not attempts.open_attempt(journal):
        return store.edit(change)
    tree = _kept_snapshot(store)
    attempt = attempts.open_attempt(journal)  # only now, since the snapshot may have moved its start

    def change_and_end(plan: Plan) -> T:
        result = change(plan)
        in_progress = [task.id for task in rules.current(plan)]
        if attempt and attempt == attempts.open_attempt(journal) and attempt.task not in in_progress:
            attempts.end(journal, tree)
        return result

    return store.edit(change_and_end)


def release(store: Store, task_id: str = "") -> Reply:
    def give_back(plan: Plan) -> Task:
        task = rules.in_state(plan, task_id, State.DOING) if task_id else in_progress_here(store, plan)
        return rules.release(plan, task.id)

    task = edit_ending_work(store, give_back)
    return Reply(f"{task.id} is todo again.\nNext: `pad start` takes a task.", {"id": task.id, "state": task.state})


def ask(store: Store, question: str) -> Reply:
    task = edit_ending_work(store, lambda plan: rules.ask(plan, in_progress_here(store, plan).id, question))
    text = f"{task.id} is blocked on your question.\nNext: stop, and say that it is the Planner's turn."
    return Reply(text, {"id": task.id, "state": task.state})


def suggest(store: Store, text: str) -> Reply:
    def hand_up(plan: Plan) -> None:
        task_id = next((task.id for task in rules.current(plan)), "")
        plan.note(task_id, "suggestion", rules.require_text(text, "suggestion"))

    store.edit(hand_up)
    return Reply("Handed up to the Planner.\nNext: leave it unfixed, and go on.", {"suggestion": text.strip()})
