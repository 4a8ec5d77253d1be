"""`pad verify`, the only thing that says that the goal is complete, and `pad check`, its quick relative."""

import time

from padwork.checkout.batch import Outcome
from padwork.checkout.results import Result
from padwork.checkout.uncommitted import Uncommitted, find_uncommitted
from padwork.checkout.working_files import WorkingFiles
from padwork.protocol import rules
from padwork.protocol.guards import Guards, describe_failure, guards_for, show_failure, show_flaky, unmerged
from padwork.protocol.requests import for_the_user
from padwork.protocol.turns import VERIFICATION, Verification, describe_audit, next_turn
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.requests import RequestStage
from padwork.scratchpad.store import Store, refuse_faults, refuse_unattended
from padwork.scratchpad.versions import digest
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.reply import Reply
from padwork.workspace.text import clip, counted, join_some, non_empty

_LINES_SHOWN = 30
_OUTPUTS_SHOWN = 3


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
    failures = [outcome.failure for outcome in outcomes if outcome.failure]
    flaky = [command for outcome in outcomes for command in outcome.flaky]
    open_ids = list(dict.fromkeys([*(task.id for task in plan.open_tasks()), *absent]))
    unmet = [request.first_words for request in rules.requests_at(plan, RequestStage.NEW, RequestStage.STARTED)]
    is_complete = not (failures or open_ids or unmet)
    unverified = [line.strip().removeprefix("- ") for line in prose.splitlines() if line.strip()]
    score = f"{len(commands) - len(failures)} of {len(commands)} checks passed"
    journal = store.project.journal
    journal.record("verified", text=score)
    failed = [failure.command for failure in failures]
    journal.write(VERIFICATION, Verification(digest(plan.text()), failed, is_complete, time.time()))

    lines = [*show_flaky(flaky), *_failure_lines(plan, guards, failures)]
    lines += [f"Unverified (prose, so judge it yourself): {clip(text, 300)}" for text in unverified[:_LINES_SHOWN]]
    uncommitted = find_uncommitted(files, now, commands) if is_complete else Uncommitted([], False)
    if uncommitted.are_needed:
        lines.append(f"The checks pass only thanks to files that are not committed: {join_some(uncommitted.paths)}.")
    elif uncommitted.paths:
        lines.append(f"The checks ran with changes that are not committed: {join_some(uncommitted.paths)}.")
    if is_complete:
        lines += [f"The goal is complete: {score}, and no task is open. {describe_audit(store, plan)}".strip()]
        lines += [*for_the_user(plan), "Next: tell the user."]
    else:
        reasons = non_empty(
            score,
            open_ids and f"open or unmerged: {join_some(open_ids)}",
            unmet and f'no work has been accepted for "{unmet[-1]}"',
        )
        lines += [f"Not complete: {'; '.join(reasons)}.", f"Next: {next_turn(store, plan, absent)}"]
    data = {
        "passed": not failures,
        "complete": is_complete,
        "open": open_ids,
        "flaky": flaky,
        "checks": commands,
        "failures": [failure._asdict() for failure in failures],
        "unverified": unverified,
        "uncommitted": uncommitted.paths,
        "uncommitted_needed": uncommitted.are_needed,
        "audited": any(request.audited for request in rules.open_requests(plan)),
    }
    return Reply("\n".join(lines), data, ok=is_complete)


def _failure_lines(plan: Plan, guards: Guards, failures: list[Result]) -> list[str]:
    lines = []
    for count, failure in enumerate(failures[:_LINES_SHOWN]):
        shown = failure if count < _OUTPUTS_SHOWN else failure._replace(output="")
        lines.append(show_failure(shown, describe_failure(plan, failure, guards)))
    return lines
