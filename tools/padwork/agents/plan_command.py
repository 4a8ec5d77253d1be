"""`pad plan`: the Planner as a reasoning model, in a context of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from padwork.agents.ask_for_json import Invalid, consult, quote_file, repository_map
from padwork.agents.decision import Applied, Decision, apply, describe
from padwork.checkout.diff import diff_text
from padwork.checkout.working_files import WorkingFiles
from padwork.llm import PROVIDERS, Message, ask_model, read_for_model
from padwork.protocol import acceptance, attempts, rules
from padwork.protocol.briefs import planner_brief
from padwork.protocol.turns import next_turn
from padwork.roles import main_role, shared_text
from padwork.scratchpad.board import State
from padwork.scratchpad.outline import Part
from padwork.scratchpad.plan import Plan, normal_id
from padwork.scratchpad.store import Store, refuse_faults, refuse_unattended
from padwork.workspace.errors import PadError
from padwork.workspace.reply import Reply
from padwork.workspace.text import clip

_DIFF_BYTES = 30_000


def plan_with_model(
    store: Store, request: str, files: Sequence[Path], *, provider: str, model: str, effort: str, dry_run: bool
) -> Reply:
    refuse_unattended()
    project, seen = store.project, refuse_faults(store.read(), store.project)
    if not (request.strip() or seen.tasks or seen.prose(Part.GOAL)):
        raise PadError("There is nothing to plan yet.", 'say what you want: `pad plan "..."`.')
    settings = project.settings.planner
    if settings.agent in PROVIDERS and provider in ("", settings.agent):  # else its model is an agent CLI's
        provider, model, effort = settings.agent, model or settings.model, effort or settings.effort
    system = f"{main_role(project.root, 'planner', chat=False).prompt}\n\n{shared_text('decision')}"

    def ask(messages: Sequence[Message], schema: dict[str, Any]) -> str:
        chosen: dict[str, Any] = {"provider": provider, "model": model, "effort": effort}
        return ask_model(project, messages, system=system, schema=schema, role="planner", **chosen).text

    parts = [
        planner_brief(store, seen, "That is the plan as it stands."),
        *_diffs(store, seen),
        repository_map(project.root),
    ]
    parts += [quote_file(str(path), read_for_model(project.root, path.absolute())) for path in files]
    parts += [f"## The user says\n{request.strip() or 'Review, answer and replan as the plan needs.'}"]
    decision, applied = consult(
        ask, "\n\n".join(parts), Decision, lambda reply: _use(store, reply, seen, dry_run), project.root
    )
    step = "this was a dry run: nothing was written or run." if dry_run else next_turn(store, store.read())
    lines = [*describe(applied), *filter(None, [decision.message.strip()]), f"Next: {step}"]
    return Reply("\n".join(lines), applied._asdict() | {"message": decision.message, "dry_run": dry_run})


def _diffs(store: Store, plan: Plan) -> list[str]:
    waiting = [task for task in plan.tasks.values() if task.state is State.REVIEW][:10]
    if not waiting:
        return []
    files = WorkingFiles(store.project)
    now = files.snapshot().tree
    shown = []
    for task in waiting:
        if work := attempts.work_of(store.project, files.trees, task, now):
            diff = diff_text(files.trees, work)
            shown.append(quote_file(f"## The diff of {task.id}", clip(diff, _DIFF_BYTES // len(waiting))))
    return shown


def _use(store: Store, decision: Decision, seen: Plan, dry_run: bool) -> tuple[Decision, Applied]:
    """The acceptances are checked against the plan as it was, so no command from this reply can run."""
    notes = {normal_id(about.id): about.text for about in decision.accept}
    if both := notes.keys() & {normal_id(about.id) for about in (*decision.amend, *decision.reject, *decision.drop)}:
        raise Invalid(f"{min(both)} is both accepted and changed.", "do one of the two now.")
    checked = None

    def change(plan: Plan) -> Applied:
        accepted = [f"Accepted {rules.in_state(plan, task_id, State.REVIEW).id}." for task_id in notes]
        if checked:
            acceptance.record_acceptance(store, plan, checked)
        applied = apply(store, plan, decision, seen)
        return applied._replace(changes=accepted + applied.changes)

    applied = store.rehearse(change)
    if not dry_run:
        checked = acceptance.clear_for_acceptance(store, notes) if notes else None
        applied = store.edit(change)
    return decision, applied
