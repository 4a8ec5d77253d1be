"""Where the work stands and whose turn it is. `pad status`, every role's next step, a run and the page all ask here."""

from collections.abc import Collection, Mapping
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from padwork.protocol import request_stages, rules
from padwork.protocol.guards import unmerged
from padwork.scratchpad.board import State
from padwork.scratchpad.other_worktrees import held_elsewhere
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.requests import RequestStage
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.scratchpad.versions import digest
from padwork.workspace.journal import Fact
from padwork.workspace.text import join_some


class Role(StrEnum):
    PLANNER = "planner"
    EXECUTOR = "executor"
    JUDGE = "judge"
    USER = "user"
    NOBODY = "nobody"


class Step(StrEnum):
    PLAN = "plan"
    PLAN_MORE = "plan_more"
    UNBLOCK = "unblock"
    WORK = "work"
    AUDIT = "audit"
    REVIEW = "review"
    CORRECT_NEEDS = "correct_needs"
    WAIT_FOR_RUN = "wait_for_run"
    RESUME_RUN = "resume_run"
    WAIT_FOR_FLEET = "wait_for_fleet"
    WAIT_FOR_WORKTREES = "wait_for_worktrees"
    MERGE = "merge"
    VERIFY = "verify"
    FIX_FAILURE = "fix_failure"
    NOTHING = "nothing"


class Turn(NamedTuple):
    role: Role
    step: Step
    about: tuple[str, ...] = ()
    """The tasks that the step is about; for a merge, the branch."""

    def __str__(self) -> str:
        return _FOR_THE_USER[self.step].format(about=join_some(self.about))


_FOR_THE_USER = {
    Step.PLAN: 'the Planner\'s turn, to plan. Say "act as Planner" and what you want.',
    Step.PLAN_MORE: 'the Planner\'s turn, to plan a request that came after the tasks. Say "act as Planner".',
    Step.UNBLOCK: 'the Planner\'s turn, to unblock {about}. Say "act as Planner".',
    Step.WORK: 'the Executor\'s turn, for {about}. Say "act as Executor".',
    Step.AUDIT: 'the Judge\'s turn, to audit the work against the request. Say "act as Judge".',
    Step.REVIEW: 'the Planner\'s turn, to review {about}. Say "act as Planner".',
    Step.CORRECT_NEEDS: 'the Planner\'s turn, since none of {about} can start. Say "act as Planner".',
    Step.WAIT_FOR_RUN: "wait for the run. If it has stopped, `pad run` resumes it.",
    Step.RESUME_RUN: "`pad run` carries on from where it stopped.",
    Step.WAIT_FOR_FLEET: "the fleet has {about}; `pad fleet pull` brings their states back.",
    Step.WAIT_FOR_WORKTREES: "other worktrees have {about}; merge their work when it is done.",
    Step.MERGE: "`git merge {about}`, then `pad verify`.",
    Step.VERIFY: 'the Planner\'s turn, to run `pad verify`. Say "act as Planner".',
    Step.FIX_FAILURE: 'the Planner\'s turn, to plan a fix, since `pad verify` failed. Say "act as Planner".',
    Step.NOTHING: 'nothing; `pad verify` passed when it last ran. For a new request, say "act as Planner".',
}
_FOR_THE_PLANNER = {
    Step.PLAN: "add the tasks, with `pad add --from -`.",
    Step.PLAN_MORE: (
        "a request came after the tasks, so add its tasks, with `pad add --from -`. If an open task covers it, say so"
        " with `pad amend ID --reason '...'`. If it wants no work, `pad drop request --reason '...'`."
    ),
    Step.UNBLOCK: "unblock {about}, with `pad answer ID '...'`, `pad amend` or `pad drop`.",
    Step.WORK: "unless the plan needs changing, stop; it is the Executor's turn ({about}).",
    Step.AUDIT: "stop; it is the Judge's turn, to audit. Your review comes after that.",
    Step.REVIEW: "review {about}, then `pad accept ID...` or `pad reject ID --reason '...'`.",
    Step.CORRECT_NEEDS: "no task can start; correct their needs with `pad amend`.",
    Step.VERIFY: "`pad verify` if these tasks reach the goal; if not, `pad add` more.",
    Step.FIX_FAILURE: "`pad verify` shows what fails; `pad add` a task that fixes it.",
}


class Verification(NamedTuple):
    """How `pad verify` last ended."""

    plan: str
    """The digest of the scratchpad that it read."""
    failures: list[str]
    complete: bool
    at: float


VERIFICATION: Fact[Verification | None] = Fact("verification", None, Verification._make)


def next_turn(store: Store, plan: Plan, absent: Mapping[str, str] | None = None) -> Turn:
    """`absent` defaults to the tasks that this checkout has not merged. Finding those may run git."""
    by_state: dict[State, list[Task]] = {state: [] for state in State}
    for task in plan.tasks.values():
        by_state[task.state].append(task)
    if request_stages.requests_at(plan, RequestStage.UNPLANNED):
        return Turn(Role.PLANNER, Step.PLAN_MORE)
    if by_state[State.TODO] or by_state[State.DOING] or by_state[State.BLOCKED]:
        return _turn_with_work_left(plan, by_state, held_elsewhere(store.project, plan))
    if request_stages.requests_at(plan, RequestStage.NEW):
        return Turn(Role.PLANNER, Step.PLAN)
    if absent is None:
        absent = unmerged(store.project, plan)
    for task in by_state[State.DONE]:
        if task.id in absent:
            return Turn(Role.USER, Step.MERGE, (absent[task.id],))
    return _closing_turn(store, plan, by_state[State.REVIEW], can_audit=not absent)


def _closing_turn(store: Store, plan: Plan, in_review: list[Task], *, can_audit: bool) -> Turn:
    verification = current_verification(store, plan)
    if verification and verification.complete:
        return Turn(Role.NOBODY, Step.NOTHING)
    if can_audit and is_audit_due(store, plan):
        return Turn(Role.JUDGE, Step.AUDIT)
    if in_review:
        return Turn(Role.PLANNER, Step.REVIEW, _ids(in_review))
    if verification and verification.failures:
        return Turn(Role.PLANNER, Step.FIX_FAILURE)
    if request_stages.requests_at(plan, RequestStage.STARTED) or not plan.tasks:
        return Turn(Role.PLANNER, Step.PLAN)
    return Turn(Role.PLANNER, Step.VERIFY)


def _turn_with_work_left(plan: Plan, by_state: Mapping[State, list[Task]], elsewhere: Collection[str]) -> Turn:
    """Take the first of these turns that has a task. What other worktrees hold is not this checkout's to do."""
    blocked = [task for task in by_state[State.BLOCKED] if task.id not in elsewhere]
    doing = [task for task in by_state[State.DOING] if task.id not in elsewhere]
    ready = (task for task in by_state[State.TODO] if task.id not in elsewhere and rules.is_ready(plan, task))
    in_review = by_state[State.REVIEW]
    flagged = [task for task in in_review if not rules.is_cleanly_submitted(task)]
    turns = [
        (Role.PLANNER, Step.UNBLOCK, blocked),
        (Role.EXECUTOR, Step.WORK, [task for task in doing if not task.mark.branch][:1]),
        (Role.PLANNER, Step.REVIEW, [] if _is_after_the_audit(plan) else flagged),
        (Role.EXECUTOR, Step.WORK, list(islice(ready, 1))),
        (Role.NOBODY, Step.WAIT_FOR_RUN, [task for task in doing if task.mark.is_with_a_run]),
        (Role.NOBODY, Step.WAIT_FOR_FLEET, doing),
        (Role.PLANNER, Step.REVIEW, in_review),
        (Role.NOBODY, Step.WAIT_FOR_WORKTREES, [plan.tasks[task_id] for task_id in elsewhere]),
    ]
    for role, step, tasks in turns:
        if tasks:
            return Turn(role, step, _ids(tasks))
    return Turn(Role.PLANNER, Step.CORRECT_NEEDS, _ids(by_state[State.TODO]))


def _is_after_the_audit(plan: Plan) -> bool:
    """Then a flag waits for the closing review, which comes as soon as the findings are fixed."""
    requests = [request for request in request_stages.open_requests(plan) if request.path]
    return bool(requests) and requests[-1].audited


def _ids(tasks: list[Task]) -> tuple[str, ...]:
    return tuple(task.id for task in tasks)


def current_verification(store: Store, plan: Plan) -> Verification | None:
    """Return how `pad verify` last ended, unless the plan has changed since."""
    verification = store.project.journal.read(VERIFICATION)
    return verification if verification and verification.plan == digest(plan.text()) else None


def is_audit_due(store: Store, plan: Plan) -> bool:
    """Tell whether work has been done for a request that has not had its one audit."""
    worked_on = request_stages.requests_at(plan, RequestStage.STARTED, RequestStage.ACCEPTED)
    has_work = any(task.state is not State.DROPPED for task in plan.tasks.values())
    return (
        store.project.settings.audit and has_work and any(request.path and not request.audited for request in worked_on)
    )


def describe_audit(store: Store, plan: Plan) -> str:
    """Say whether the open requests were audited. With no request, there is nothing to say."""
    requests = [request for request in request_stages.open_requests(plan) if request.path]
    if not requests:
        return ""
    if all(request.audited for request in requests):
        return "The request was audited."
    return "The request has not been audited." if store.project.settings.audit else "Audits are turned off."


def planner_step(store: Store, plan: Plan, absent: Mapping[str, str] | None = None) -> str:
    """Return the last line of what the Planner is told."""
    turn = next_turn(store, plan, absent)
    if turn.step is Step.PLAN and not (plan.requests or plan.prose(Part.GOAL)):
        return "Next: keep the user's words with `pad request -`, then add the tasks, with `pad add --from -`."
    if turn.step not in _FOR_THE_PLANNER:
        return f"Next: {turn}"
    return "Next: " + _FOR_THE_PLANNER[turn.step].format(about=join_some(turn.about))


def hand_over(store: Store, plan: Plan) -> str:
    """Return how an Executor or a Judge ends its turn. It names none of the Planner's commands."""
    role = next_turn(store, plan, absent={}).role
    if role in (Role.USER, Role.NOBODY):
        return "stop, and say so."
    return f"stop, and say that it is the {role.title()}'s turn."
