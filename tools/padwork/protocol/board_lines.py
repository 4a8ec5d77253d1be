"""The board in few words, for `pad status` and the Planner's brief."""

from collections import Counter
from collections.abc import Iterable

from padwork.protocol import rules
from padwork.scratchpad.board import BY_URGENCY, CLOSED, State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.task import Task
from padwork.workspace.text import clip, join_some, non_empty, one_line


def tally(tasks: Iterable[Task]) -> str:
    counts = Counter(task.state for task in tasks)
    return ", ".join(f"{counts[state]} {state}" for state in State if counts[state]) or "no tasks"


def board_lines(plan: Plan, tasks: Iterable[Task], in_full: int) -> list[str]:
    """List the tasks that want attention, then those to do, then the done, latest first. Past `in_full`, only ids."""
    groups: dict[State, list[Task]] = {state: [] for state in BY_URGENCY}
    for task in tasks:
        groups[task.state].append(task)
    groups[State.DONE].reverse()
    ordered = [task for group in groups.values() for task in group]
    return [_board_line(plan, task) for task in ordered[:in_full]] + [f"- {task.id}" for task in ordered[in_full:]]


def _board_line(plan: Plan, task: Task) -> str:
    state = task.state
    mark = task.mark
    waiting = rules.waiting_for(plan, task) if state is State.TODO else []
    details = non_empty(
        f"- {task.id} {clip(one_line(task.title), 120)}",
        state,
        waiting and f"waits for {join_some(waiting)}",
        mark.branch and f"on {mark.branch}",
        mark.failed and state not in CLOSED and f"{mark.failed} failed",
        mark.proof and state is not State.TODO and f"proof {mark.proof}",
        mark.flagged and "flagged",
        mark.basis != "checked" and state is State.DONE and mark.basis,
    )
    return " · ".join(details)
