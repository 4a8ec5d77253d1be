"""`pad verify`: the only thing that says that the goal is complete."""

from padwork.protocol.anyone import whose_turn
from padwork.protocol.guards import (
    chat_guards,
    describe_failure,
    fastest_first,
    run_checks,
    runner,
    show_failure,
    show_flaky,
    unmerged,
)
from padwork.scratchpad.losses import listed
from padwork.scratchpad.store import Store, refuse_faults, refuse_unattended
from padwork.scratchpad.text import clip
from padwork.scratchpad.versions import digest
from padwork.workspace.errors import PadError
from padwork.workspace.reply import Reply
from padwork.workspace.tree import Trees

_LINES_SHOWN = 30
_OUTPUTS_SHOWN = 3


def verify(store: Store) -> Reply:
    refuse_unattended()
    plan = refuse_faults(store.read(), store.project)
    guards, (prose, criteria) = chat_guards(store, plan), plan.criteria()
    if not (commands := fastest_first(store.project, guards | dict.fromkeys(criteria))):
        cause = "There is nothing to run: no guard, and no check among the success criteria."
        raise PadError(cause, "have the Planner give the tasks or the criteria a check.")
    run = runner(store, Trees.of(store.project).snapshot())
    outcomes = [run_checks([], [command], run) for command in commands]
    failures = [outcome.failure for outcome in outcomes if outcome.failure]
    flaky = [command for outcome in outcomes for command in outcome.flaky]
    unverified = [line.strip().removeprefix("- ") for line in prose.splitlines() if line.strip()]
    open_ids = [task.id for task in plan.open_tasks()] + [*unmerged(store.project, plan)]

    lines = show_flaky(flaky)
    for count, failure in enumerate(failures[:_LINES_SHOWN]):
        shown = failure if count < _OUTPUTS_SHOWN else failure._replace(output="")
        lines.append(show_failure(shown, describe_failure(plan, failure, guards)))
    lines += [f"Unverified (prose, so judge it yourself): {clip(text, 300)}" for text in unverified[:_LINES_SHOWN]]
    score = f"{len(commands) - len(failures)} of {len(commands)} checks passed"
    store.project.journal.record("verified", text=score)
    store.project.journal.put("verified", None if failures or open_ids else digest(plan.text()))
    if open_ids:
        lines += [f"Not complete: {score}; open or unmerged: {listed(open_ids)}.", f"Next: {whose_turn(store, plan)}"]
    elif failures:
        lines += [f"Not complete: {score}.", "Next: the Planner's turn, to plan the fix."]
    else:
        lines += [f"The goal is complete: {score}, and no task is open.", "Next: tell the user."]
    data = {"passed": not failures, "complete": not (failures or open_ids), "open": open_ids, "flaky": flaky}
    data |= {"checks": commands, "failures": [failure._asdict() for failure in failures], "unverified": unverified}
    return Reply("\n".join(lines), data, ok=not failures)
