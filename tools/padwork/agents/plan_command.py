"""`pad plan`: the Planner as a reasoning model, in a context of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from padwork.agents.ask_for_json import Invalid, consult
from padwork.agents.decision import Applied, Decision, apply, describe
from padwork.agents.look_up import quoted, repository_map
from padwork.checkout.diff import diff_text
from padwork.checkout.working_files import WorkingFiles
from padwork.llm import PROVIDERS, Message, ask_model, read_for_model
from padwork.protocol import acceptance, attempts, rules
from padwork.protocol.briefs import planner_brief
from padwork.protocol.requests import checked_words, keep_request
from padwork.protocol.turns import next_turn
from padwork.roles import main_role, shared_text
from padwork.scratchpad.board import State
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan, normal_id
from padwork.scratchpad.store import Store, refuse_faults, refuse_unattended
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.reply import Reply
from padwork.workspace.text import clip, non_empty

_DIFF_BYTES = 30_000
_DIFFS_SHOWN = 10


def plan_with_model(
    store: Store, words: str, files: Sequence[Path], *, provider: str, model: str, effort: str, dry_run: bool
) -> Reply:
    """Have the model plan, answer and review. The user's words are kept as a request if they lead to new work."""
    refuse_unattended()
    project = store.project
    seen = refuse_faults(store.read(), project)
    words = checked_words(words) if words.strip() else ""
    if not (words or seen.tasks or seen.requests or seen.prose(Part.GOAL)):
        raise PadError("There is nothing to plan yet.", "say what you want: `pad plan '...'`.", ErrorKind.BAD_INPUT)
    settings = project.settings.planner
    if settings.agent in PROVIDERS and provider in ("", settings.agent):  # else its model is an agent CLI's
        provider = settings.agent
        model = model or settings.model
        effort = effort or settings.effort
    system = f"{main_role(project.root, 'planner', chat=False).prompt}\n\n{shared_text('decision')}"

    def ask(messages: Sequence[Message], schema: dict[str, Any]) -> str:
        chosen: dict[str, Any] = {"provider": provider, "model": model, "effort": effort}
        return ask_model(project, messages, system=system, schema=schema, role="planner", **chosen).text

    def use(decision: Decision) -> tuple[Decision, Applied]:
        return decision, _carry_out(store, decision, seen, words, dry_run)

    decision, applied = consult(ask, _prompt(store, seen, words, files), Decision, use, project.root, store)
    step = "this was a dry run: nothing was written or run." if dry_run else next_turn(store, store.read())
    lines = [*describe(applied), *non_empty(decision.message.strip()), f"Next: {step}"]
    return Reply("\n".join(lines), applied._asdict() | {"message": decision.message, "dry_run": dry_run})


def _prompt(store: Store, plan: Plan, words: str, files: Sequence[Path]) -> str:
    root = store.project.root
    parts = [planner_brief(store, plan, "That is the plan as it stands."), *_diffs(store, plan), repository_map(root)]
    parts += [quoted(str(path), read_for_model(root, path.absolute(), can_ask=True)) for path in files]
    if files:
        parts.append("Executors are not shown those files, so name in a task's notes any that it must read.")
    parts.append(f"## The user says\n{words.strip() or 'Plan, answer and review, as the plan needs.'}")
    return "\n\n".join(parts)


def _diffs(store: Store, plan: Plan) -> list[str]:
    waiting = [task for task in plan.tasks.values() if task.state is State.REVIEW][:_DIFFS_SHOWN]
    if not waiting:
        return []
    files = WorkingFiles(store.project)
    now = files.snapshot()
    shown = []
    for task in waiting:
        if work := attempts.work_of(store.project, files.trees, plan, task, now.tree):
            diff = diff_text(files.trees, work, now.ignores)
            part = clip(diff, _DIFF_BYTES // len(waiting))
            rest = "" if part == diff else f"\nIt is cut; `pad show {task.id} --diff` has it all."
            shown.append(quoted(f"## The diff of {task.id}", part) + rest)
    return shown


def _carry_out(store: Store, decision: Decision, seen: Plan, words: str, dry_run: bool) -> Applied:
    """Apply the decision, all or nothing. Acceptances are checked first, so no command from this reply can run."""
    notes = {normal_id(about.id): about.text for about in decision.accept}
    changed = {normal_id(about.id) for about in (*decision.amend, *decision.reject, *decision.drop)}
    if both := notes.keys() & changed:
        raise Invalid(f"{min(both)} is both accepted and changed.", "do one of the two now.")
    clearance = None

    def change(plan: Plan) -> Applied:
        accepted = [f"Accepted {rules.in_state(plan, task_id, State.REVIEW).id}." for task_id in notes]
        if clearance:
            acceptance.record_acceptance(store, plan, clearance)
        applied = apply(store, plan, decision, seen)
        return applied._replace(changes=accepted + applied.changes)

    rehearsed = store.rehearse(change)
    if dry_run:
        return rehearsed
    if notes:
        clearance = acceptance.clear_for_acceptance(store, notes)
    if words and (decision.add or decision.amend or not seen.tasks):
        keep_request(store, words)
    return store.edit(change)
