"""The Executor's commands. Nothing that they print names a Planner's command."""

from padwork.protocol import rules
from padwork.protocol.briefs import executor_brief
from padwork.protocol.guards import (
    Outcome,
    chat_guards,
    describe_failure,
    fastest_first,
    run_checks,
    runner,
    show_failure,
    show_flaky,
    unmerged,
)
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store, refuse_faults, refuse_unattended
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span
from padwork.workspace.checks import Result, slower_than
from padwork.workspace.errors import PadError
from padwork.workspace.reply import Reply, present
from padwork.workspace.tree import Trees

_STOP = "stop, and say that it is the Planner's turn."


def start(store: Store, task_id: str = "") -> Reply:
    refuse_unattended()
    plan = store.read_to_edit()
    away = unmerged(store.project, plan)
    _pick(plan, task_id, away)
    journal, tree = store.project.journal, Trees.of(store.project).snapshot()

    def claim(plan: Plan) -> tuple[Plan, Task]:
        task = _pick(plan, task_id, away)
        # Only a first start notes the tree: a later one would hide what was done in between.
        if not task.mark.pin and not journal.get(f"start:{task.id}"):
            journal.put(f"start:{task.id}", {"tree": tree, "checks": task.own_checks, "replaces": task.replaces})
        return plan, rules.claim(plan, task.id)

    plan, task = store.edit(claim)
    brief = executor_brief(store, plan, task)
    return Reply(brief, {"id": task.id, "state": task.state, "brief": brief})


def _pick(plan: Plan, task_id: str, away: dict[str, str]) -> Task:
    doing = rules.current(plan)
    if doing and (not task_id or plan.task(task_id) in doing):
        return plan.task(task_id) if task_id else doing[0]
    if doing and not doing[0].mark.ticked:
        raise PadError(f"{doing[0].id} is already in progress.", "finish it with `pad submit`, or `pad release` it.")
    if not task_id:
        ready = next((task for task in plan.tasks.values() if rules.is_ready(plan, task)), None)
        if not ready:
            raise PadError("No task is ready.", _STOP)
        task_id = ready.id
    task = rules.in_state(plan, task_id, State.TODO, fix="a bare `pad start` takes the next task that is ready.")
    if waiting := rules.waiting_for(plan, task):
        raise PadError(f"{task.id} waits for {', '.join(waiting)}.", "a bare `pad start` takes a task that is ready.")
    for need in set(task.needs) & away.keys():
        raise PadError(f"{task.id} needs {need}, whose work is on {away[need]}.", "ask the user to merge that branch.")
    return task


def _doing(plan: Plan, task_id: str) -> Task:
    doing = rules.current(plan)
    if not task_id and doing:
        return doing[0]
    if not task_id:
        raise PadError("No task is in progress.", "`pad start` takes one.")
    if (task := plan.task(task_id)) not in doing:
        fix = f"`pad start {task.id}` takes it." if task.state is State.TODO else _STOP
        raise PadError(f"{task.id} is {task.state}, not in progress here.", fix)
    return task


def submit(store: Store, task_id: str = "", note: str = "") -> Reply:
    refuse_unattended()
    project, plan = store.project, refuse_faults(store.read_to_edit(), store.project)
    task = _pinned(_doing(plan, task_id))
    trees = Trees.of(project)
    tree, guards = trees.snapshot(), chat_guards(store, plan, [task])
    can_wait = slower_than(project.journal, project.settings.slow_after) - set(task.own_checks)
    slow = [check for check in guards if check in can_wait]
    outcome = _run_or_resume(store, task, tree, fastest_first(project, guards.keys() - set(slow)))
    if outcome.failure:
        return _refuse(store, task, outcome, describe_failure(plan, outcome.failure, guards, task.own_checks))
    noted = project.journal.get(f"start:{task.id}", {})
    changes = trees.changes(noted.get("tree", ""), tree)

    def hand_in(plan: Plan) -> None:
        rules.hand_in(plan, _unchanged(plan, task).id, note)
        project.journal.put(f"start:{task.id}", noted | {"submitted": tree})
        own = [result._asdict() for result in outcome.passed if result.command in task.own_checks]
        summary = [str(change) for change in (changes or [])[:50]]
        project.journal.record("submitted", task.id, note, checks=own, changes=summary, flaky=outcome.flaky)

    store.edit(hand_in)
    lines = present(
        f"{task.id} is in review. Checks that passed: {len(outcome.passed)}, of which its own: {len(task.own_checks)}.",
        *show_flaky(outcome.flaky),
        slow and f"Slow guards that wait for the review: {len(slow)}.",
        changes == [] and "No file changed since the start; the Planner will be told.",
    )
    data = {"id": task.id, "state": State.REVIEW, "flaky": outcome.flaky, "deferred": slow, "failure": None}
    return Reply("\n".join([*lines, f"Next: {_STOP}"]), data)


def _pinned(task: Task) -> Task:
    if not task.mark.pin:
        raise PadError(f"{task.id} has no pin on the board, so it was not started.", "run `pad start`, then submit.")
    if task.mark.pin != task.pin:
        fix = "put them back as they were. If a check is wrong, `pad ask 'what is wrong with it'`."
        raise PadError(f"{task.id}'s checks have changed since it started.", fix)
    return task


def _unchanged(plan: Plan, task: Task) -> Task:
    if _pinned(_doing(plan, task.id)).pin != task.pin:
        raise PadError(f"{task.id}'s checks changed while they ran.", "`pad start` shows the task; then submit again.")
    return plan.tasks[task.id]


def _run_or_resume(store: Store, task: Task, tree: str, guards: list[str]) -> Outcome:
    """What an interrupted submit saw pass on this tree is not run again. A finished one leaves nothing behind."""
    journal, run = store.project.journal, runner(store, tree)
    submission = f"{task.id} {tree}"
    if not tree or journal.get("submitting") != submission:
        journal.forget("submitting")
        journal.put("submitting", submission)

    def run_once(command: str) -> Result:
        if earlier := journal.get(f"submitting:{command}"):
            return Result(*earlier)
        if (result := run(command)).passed:
            journal.put(f"submitting:{command}", result)
        return result

    outcome = run_checks(task.own_checks, guards, run_once)
    journal.forget("submitting")
    return outcome


def _refuse(store: Store, task: Task, outcome: Outcome, description: str) -> Reply:
    failure = outcome.failure
    assert failure

    def count(plan: Plan) -> Task:
        _unchanged(plan, task)
        store.project.journal.record("output", task.id, failure.output, command=failure.command)
        cause = code_span(failure.command)
        return rules.count_failure(plan, task.id, "failed", description, then=State.DOING, cause=cause)

    if failure.could_not_run:
        step = "this cost no attempt. Install or create what it needs and submit again, or `pad ask '...'`."
    elif (task := store.edit(count)).state is State.BLOCKED:
        step = f"{task.id} is now blocked after too many failures; {_STOP}"
    else:
        step = f"fix the code, not the check, and `pad submit` again ({task.mark.failed} failed so far)."
    lines = [f"Refused: {show_failure(failure, description)}", *show_flaky(outcome.flaky), f"Next: {step}"]
    data = {
        "id": task.id,
        "state": task.state,
        "flaky": outcome.flaky,
        "failure": failure._asdict() | {"why": description},
    }
    return Reply("\n".join(lines), data, ok=False)


def release(store: Store, task_id: str = "") -> Reply:
    def give_back(plan: Plan) -> Task:
        task = rules.in_state(plan, task_id, State.DOING) if task_id else _doing(plan, "")
        return rules.release(plan, task.id)

    task = store.edit(give_back)
    return Reply(f"{task.id} is todo again.\nNext: `pad start` takes a task.", {"id": task.id, "state": task.state})


def ask(store: Store, question: str) -> Reply:
    task = store.edit(lambda plan: rules.ask(plan, _doing(plan, "").id, question))
    return Reply(f"{task.id} is blocked on your question.\nNext: {_STOP}", {"id": task.id, "state": task.state})


def suggest(store: Store, text: str) -> Reply:
    def hand_up(plan: Plan) -> None:
        plan.note(next((task.id for task in rules.current(plan)), ""), "suggestion", rules.said(text, "suggestion"))

    store.edit(hand_up)
    return Reply("Handed up to the Planner.\nNext: leave it unfixed, and go on.", {"suggestion": text.strip()})
