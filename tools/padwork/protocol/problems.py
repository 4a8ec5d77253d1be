"""What is wrong with a plan, each with its line and its fix. Executors read these too."""

from collections.abc import Iterator

from padwork.protocol.rules import children
from padwork.scratchpad.board import State
from padwork.scratchpad.outline import Fault
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span


def problems(store: Store, plan: Plan) -> list[str]:
    held = [
        f"The guard {code_span(guard.command)}{guard.task and f' of {guard.task}'} was removed or changed outside pad."
        " It stays in force until the Planner ends it; `pad restore` puts it back."
        for guard in store.held()
    ]
    return plan_problems(plan) + held


def plan_problems(plan: Plan) -> list[str]:
    faults = [*plan.faults, *needs_faults(plan)]
    for task in plan.open_tasks():
        faults += _task_faults(plan, task)
    return [describe_fault(fault) for fault in sorted(faults)]


def describe_fault(fault: Fault) -> str:
    return f"Line {fault.line}: {fault.text}." if fault.line else f"{fault.text}."


def needs_faults(plan: Plan) -> Iterator[Fault]:
    """Yield each `Needs` that can never be met."""
    open_tasks = {task.id: task for task in plan.open_tasks()}
    yield from _circle(plan, open_tasks)
    for task in open_tasks.values():
        line = plan.places[task.id].block.number
        for need in task.needs:
            found = plan.find(need)
            if not found:
                yield Fault(line, f"{task.id} needs {need}, which is no task; correct its `Needs`")
            elif found.mark.state is State.DROPPED:
                yield Fault(line, f"{task.id} needs {need}, which was dropped; correct its `Needs`")


def _task_faults(plan: Plan, task: Task) -> Iterator[Fault]:
    line = plan.places[task.id].block.number
    for other in task.replaces:
        if not plan.find(other):
            yield Fault(line, f"{task.id} replaces {other}, which is no task; correct its `Replaces`")
    if task.mark.pin and task.mark.pin != task.pin:
        yield Fault(
            line, f"{task.id}'s checks changed after it started; put them back, or have the Planner confirm them"
        )
    if task.state is State.REVIEW and task.mark.state is not State.REVIEW:
        fix = "so it counts as review until the Planner decides"
        yield Fault(plan.board[task.id].number, f"{task.id} is marked done without its own stamp, {fix}")


def _circle(plan: Plan, open_tasks: dict[str, Task]) -> Iterator[Fault]:
    import graphlib

    waits = {task.id: (*task.needs, *(child.id for child in children(plan, task))) for task in open_tasks.values()}
    try:
        graphlib.TopologicalSorter({task_id: ids for task_id, ids in waits.items() if ids}).prepare()
    except graphlib.CycleError as error:
        circle = error.args[1][::-1]
        shown = " needs ".join(circle if len(circle) < 12 else [*circle[:10], "…", circle[-1]])
        yield Fault(plan.places[circle[0]].block.number, f"{shown}, in a circle; remove one of these `Needs`")
