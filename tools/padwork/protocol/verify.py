"""`pad verify`, the only thing that says that the goal is complete, and `pad check`, its quick relative."""

import time
from typing import NamedTuple

from padwork.checkout.batch import Outcome
from padwork.checkout.results import Result
from padwork.checkout.uncommitted import Uncommitted, find_uncommitted
from padwork.checkout.working_files import WorkingFiles
from padwork.protocol import request_stages, rules
from padwork.protocol.guards import Guards, describe_failure, guards_for, show_failure, show_flaky, unmerged
from padwork.protocol.requests import for_the_user
from padwork.protocol.turns import VERIFICATION, Verification, describe_audit, next_turn
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.requests import Request
from padwork.scratchpad.store import Store, refuse_faults, refuse_unattended
from padwork.scratchpad.versions import digest
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.reply import Reply
from padwork.workspace.text import clip, counted, join_some

_LINES_SHOWN = 30
_OUTPUTS_SHOWN = 3


class _Verdict(NamedTuple):
    commands: list[str]
    failures: list[Result]
    flaky: list[str]
    open_ids: list[str]
    unmet: list[Request]
    """The requests for which no work has been accepted."""

    @property
    def is_complete(self) -> bool:
        return not (self.failures or self.open_ids or self.unmet)

    @property
    def score(self) -> str:
        return f"{len(self.commands) - len(self.failures)} of {len(self.commands)} checks passed"


def check(store: Store) -> Reply:
    """Run the guards as `submit` does, with each test run once."""
    refuse_unattended()
    plan = refuse_faults(store.read(), store.project)
    guards = guards_for(store, plan, rules.current(plan))
    files = WorkingFiles(store.project)
    return guards_reply(plan, guards, files.check(files.snapshot(), [], guards).outcome)


def guards_reply(plan: Plan, guards: Guards, outcome: Outcome) -> Reply:
    failure = outcome.failure
    lines = show_flaky(outcome.flaky)
    data = {"passed": not failure, "guards": list(guards), "flaky": outcome.flaky, "failure": None}
    if not failure:
        return Reply("\n".join([*lines, f"{counted(len(guards), 'guard')} passed."]), data)
    description = describe_failure(plan, failure, guards)
    details = failure._asdict() | {"why": description, "task": guards.get(failure.command, "")}
    return Reply("\n".join([*lines, show_failure(failure, description)]), data | {"failure": details}, ok=False)


def verify(store: Store) -> Reply:
    """Run every guard and every check of the criteria, afresh and alone."""
    refuse_unattended()
    plan = refuse_faults(store.read(), store.project)
    absent = unmerged(store.project, plan)
    guards = guards_for(store, plan, absent=absent)
    prose, criteria = plan.criteria()
    commands = list(dict.fromkeys([*guards, *criteria]))
    if not commands:
        cause = "There is nothing to run: no guard, and no check among the success criteria."
        raise PadError(cause, "have the Planner give the tasks or the criteria a check.", ErrorKind.NOT_FOUND)
    files = WorkingFiles(store.project)
    now = files.snapshot()
    outcomes = files.check_each_alone(now, commands)
    verdict = _Verdict(
        commands=commands,
        failures=[outcome.failure for outcome in outcomes if outcome.failure],
        flaky=[command for outcome in outcomes for command in outcome.flaky],
        open_ids=list(dict.fromkeys([*(task.id for task in plan.open_tasks()), *absent])),
        unmet=request_stages.unmet_requests(plan),
    )
    _remember(store, plan, verdict)
    unverified = [line.strip().removeprefix("- ") for line in prose.splitlines() if line.strip()]
    lines = [*show_flaky(verdict.flaky), *_failure_lines(plan, guards, verdict.failures)]
    lines += [f"Unverified (prose, so judge it yourself): {clip(text, 300)}" for text in unverified[:_LINES_SHOWN]]
    uncommitted = Uncommitted([], are_needed=False)
    if verdict.is_complete:
        uncommitted = find_uncommitted(files, now, commands)
        lines += _complete_lines(store, plan, verdict, uncommitted)
    else:
        lines += [_why_not_complete(verdict), f"Next: {next_turn(store, plan, absent)}"]
    data = {
        "passed": not verdict.failures,
        "complete": verdict.is_complete,
        "open": verdict.open_ids,
        "flaky": verdict.flaky,
        "checks": commands,
        "failures": [failure._asdict() for failure in verdict.failures],
        "unverified": unverified,
        "uncommitted": uncommitted.paths,
        "uncommitted_needed": uncommitted.are_needed,
        "audited": request_stages.was_audited(plan),
    }
    return Reply("\n".join(lines), data, ok=verdict.is_complete)


def _remember(store: Store, plan: Plan, verdict: _Verdict) -> None:
    failed = [failure.command for failure in verdict.failures]
    journal = store.project.journal
    journal.record("verified", text=verdict.score)
    journal.write(VERIFICATION, Verification(digest(plan.text()), failed, verdict.is_complete, time.time()))


def _complete_lines(store: Store, plan: Plan, verdict: _Verdict, uncommitted: Uncommitted) -> list[str]:
    lines = []
    if uncommitted.are_needed:
        lines.append(f"The checks pass only thanks to files that are not committed: {join_some(uncommitted.paths)}.")
    elif uncommitted.paths:
        lines.append(f"The checks ran with changes that are not committed: {join_some(uncommitted.paths)}.")
    lines.append(f"The goal is complete: {verdict.score}, and no task is open. {describe_audit(store, plan)}".strip())
    return [*lines, *for_the_user(plan), "Next: tell the user."]


def _why_not_complete(verdict: _Verdict) -> str:
    reasons = [verdict.score]
    if verdict.open_ids:
        reasons.append(f"open or unmerged: {join_some(verdict.open_ids)}")
    if verdict.unmet:
        reasons.append(f'no work has been accepted for "{verdict.unmet[-1].first_words}"')
    return f"Not complete: {'; '.join(reasons)}."


def _failure_lines(plan: Plan, guards: Guards, failures: list[Result]) -> list[str]:
    lines = []
    for count, failure in enumerate(failures[:_LINES_SHOWN]):
        shown = failure if count < _OUTPUTS_SHOWN else failure._replace(output="")
        lines.append(show_failure(shown, describe_failure(plan, failure, guards)))
    return lines
