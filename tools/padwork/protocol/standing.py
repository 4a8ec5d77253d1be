"""Whether the goal is complete, why, and what comes next. `pad status`, the page and a run all ask here."""

from collections import Counter
from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from padwork.protocol import request_stages, rules
from padwork.protocol.board_lines import tally
from padwork.protocol.run_state import RUN_STATE, RunState, is_running
from padwork.protocol.turns import Role, Step, Turn, current_verification, next_turn
from padwork.scratchpad.board import State
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import code_span
from padwork.workspace.journal import EventKind
from padwork.workspace.text import clip, counted, join_some, one_line

_TAKING_UP: tuple[EventKind, ...] = ("started", "accepted", "request")
_OPEN = {State.DOING: "in progress", State.REVIEW: "in review", State.TODO: "to do"}


class Outcome(StrEnum):
    COMPLETE = "complete"
    NOT_COMPLETE = "not complete"
    WORKING = "working"


class Standing(NamedTuple):
    outcome: Outcome
    why: str
    turn: Turn

    def __str__(self) -> str:
        return f"{self.outcome.capitalize()}: {self.why}"


def standing(store: Store, plan: Plan, absent: Mapping[str, str] | None = None) -> Standing:
    """`absent` defaults to the tasks that this checkout has not merged. A run asks once it has written its end."""
    turn = next_turn(store, plan, absent)
    run = latest_run(store)
    if run and not run.ended and is_running(store.project):
        waiting = Turn(Role.NOBODY, Step.WAIT_FOR_RUN)
        return Standing(Outcome.WORKING, f"a run is going on {run.branch} ({tally(plan.tasks.values())}).", waiting)
    if turn.step is Step.NOTHING:
        return Standing(Outcome.COMPLETE, "no task is open, and `pad verify` passed when it last ran.", turn)
    if run and (after_the_run := _after_a_run(run, turn)):
        return after_the_run
    is_with_others = turn.step in (Step.WAIT_FOR_FLEET, Step.WAIT_FOR_WORKTREES)
    if is_with_others or (turn.step is Step.WORK and rules.current(plan)):
        return Standing(Outcome.WORKING, _why(store, plan, turn), turn)
    return Standing(Outcome.NOT_COMPLETE, _why(store, plan, turn), turn)


def _after_a_run(run: RunState, turn: Turn) -> Standing | None:
    """Return None when the way that the run ended no longer explains where the work stands."""
    resume = Turn(Role.USER, Step.RESUME_RUN)
    if not run.ended:
        return Standing(Outcome.NOT_COMPLETE, f"the run on {run.branch} died before it could finish.", resume)
    if run.done and turn.step is Step.MERGE:
        return Standing(Outcome.COMPLETE, f"the run finished, and its work waits on {run.branch}.", turn)
    if run.done or turn.step is Step.FIX_FAILURE:
        return None
    needs_a_person = turn.step in (Step.UNBLOCK, Step.REVIEW, Step.CORRECT_NEEDS)
    why = f"the run stopped. {clip(one_line(run.why), 400)}"
    return Standing(Outcome.NOT_COMPLETE, why, turn if needs_a_person else resume)


def latest_run(store: Store) -> RunState | None:
    """Return the state of the last run, unless someone has taken the work up in chat since."""
    journal = store.project.journal
    run = journal.read(RUN_STATE)
    if not run:
        return None
    if run.ended:
        later = [event for kind in _TAKING_UP for event in journal.events(kind=kind, limit=1)]
        return None if any(event.at > run.ended for event in later) else run
    from padwork.protocol.attempts import latest_in_chat

    attempt = latest_in_chat(journal)
    return None if attempt and attempt.began > run.began else run


def _why(store: Store, plan: Plan, turn: Turn) -> str:
    if open_tasks := plan.open_tasks():
        blocked = [task.id for task in open_tasks if task.state is State.BLOCKED]
        return f"blocked at {join_some(blocked)}." if blocked else _open_tasks_in_words(open_tasks)
    verification = current_verification(store, plan)
    if verification and verification.failures:
        return f"`pad verify` failed on {clip(join_some(map(code_span, verification.failures), 3), 300)}."
    if request_stages.unmet_requests(plan):
        return "no work has been accepted for the latest request."
    if turn.step is Step.MERGE:
        return f"finished work waits on {turn.about[0]}."
    return (
        "no task is open, but `pad verify` has not run since the last change." if plan.tasks else "nothing is planned."
    )


def _open_tasks_in_words(tasks: list[Task]) -> str:
    counts = Counter(task.state for task in tasks)
    return (
        ", ".join(f"{counted(counts[state], 'task')} {words}" for state, words in _OPEN.items() if counts[state]) + "."
    )
