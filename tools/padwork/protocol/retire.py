"""`pad retire`: ending guards, or moving them to another command."""

from collections.abc import Sequence

from padwork.protocol import rules
from padwork.protocol.guards import show_failure
from padwork.protocol.turns import planner_step
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Guard
from padwork.scratchpad.store import Store, refuse_unattended
from padwork.scratchpad.text import code_span
from padwork.workspace.errors import ErrorKind, PadError, nearest
from padwork.workspace.reply import Reply


def retire(store: Store, commands: Sequence[str], reason: str, successor: str = "") -> Reply:
    """End these guards or criteria's checks. A `successor` must pass now, and then protects the same tasks."""
    refuse_unattended()
    store.project.require_writable()
    commands = list(dict.fromkeys(command.strip() for command in commands))
    successor = successor.strip()
    _require_guards(store, store.read_to_edit(), commands)
    if successor:
        _require_passing(store, successor, commands)
        reason = f"{reason.strip()} (moved to {code_span(successor)})".strip()

    def change(plan: Plan) -> Plan:
        _require_guards(store, plan, commands)
        owners = [guard.task for guard in plan.guards() + store.held() if guard.command in commands]
        was_criterion = any(command in plan.criteria()[1] for command in commands)
        for command in commands:
            plan.end_criterion(command)
            rules.retire(plan, command, reason)
        store.let_go(lambda guard: guard.command in commands)
        if successor:
            plan.keep_standing(Guard(successor, owner) for owner in owners)
        if successor and was_criterion and successor not in plan.criteria()[1]:
            plan.add_criteria((successor,))
        return plan

    plan = store.edit(change)
    lines = [f"{code_span(command)} is retired." for command in commands]
    if successor:
        lines.append(f"{code_span(successor)} passes, and guards the same work from now on.")
    data = {"retired": commands[0] if len(commands) == 1 else commands, "for": successor or None}
    return Reply("\n".join([*lines, planner_step(store, plan)]), data)


def _require_guards(store: Store, plan: Plan, commands: Sequence[str]) -> None:
    known = {guard.command for guard in plan.guards() + store.held()}.union(plan.criteria()[1])
    for command in commands:
        if command not in known:
            fix = f"the nearest is {code_span(nearest(command, known))}." if known else "there are no guards to retire."
            raise PadError(f"{code_span(command)} is not a guard.", fix, ErrorKind.NOT_FOUND)


def _require_passing(store: Store, successor: str, commands: Sequence[str]) -> None:
    from padwork.checkout.working_files import WorkingFiles

    name = code_span(successor)
    if successor in commands:
        raise PadError(f"{name} cannot take its own place.", "leave it out of those to retire.", ErrorKind.BAD_INPUT)
    files = WorkingFiles(store.project)
    outcome = files.check(files.snapshot(), [successor], []).outcome
    fix = "give --for a command that passes now. Nothing was retired."
    if outcome.failure:
        raise PadError(
            show_failure(outcome.failure, f"fails (exit {outcome.failure.code})."), fix, ErrorKind.CHECK_FAILED
        )
    tests = outcome.passed[0].tests
    if tests and not tests.passed:
        raise PadError(f"{name} passes no test.", fix, ErrorKind.CHECK_FAILED)
