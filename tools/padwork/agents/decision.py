"""A Planner's reply as data, and applying it through the protocol, all or nothing."""

from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import create_model

from padwork.agents.ask_for_json import Invalid, ModelReply, StrictModel
from padwork.protocol import planner, request_stages, rules
from padwork.scratchpad.fields import FieldType
from padwork.scratchpad.plan import Plan, normal_id
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import EDITABLE_FIELDS, Task
from padwork.scratchpad.text import code_span
from padwork.workspace.text import clip

_KEYS = {"once": "check_once"}
"""Where a reply's key differs from the field's name."""


class Named(StrictModel):
    id: str


def _reply_fields(*, optional: bool) -> dict[str, Any]:
    """Declare a task's fields for a reply. In an amendment, null leaves a field alone."""
    declared: dict[str, Any] = {}
    for name, field in EDITABLE_FIELDS.items():
        kind: Any = list[str] if field.is_list else str
        declared[_KEYS.get(name, name)] = (kind | None, None) if optional else (kind, kind())
    return declared


class _NewTask(StrictModel):
    id: str = ""
    title: str


class _Amendment(Named):
    reason: str
    title: str | None = None


if TYPE_CHECKING:
    NewTask = _NewTask
    Amendment = _Amendment
else:
    NewTask = create_model("NewTask", __base__=_NewTask, **_reply_fields(optional=False))
    Amendment = create_model("Amendment", __base__=_Amendment, **_reply_fields(optional=True))


class About(Named):
    text: str = ""


class Decision(ModelReply):
    goal: str = ""
    challenges: str = ""
    criteria: str = ""
    criteria_checks: list[str] = []
    guards: list[str] = []
    add: list[NewTask] = []
    amend: list[Amendment] = []
    answer: list[About] = []
    drop: list[About] = []
    accept: list[About] = []
    reject: list[About] = []
    assumptions: list[str] = []
    lessons: list[str] = []
    message: str = ""


class Applied(NamedTuple):
    changes: list[str]
    checks: list[str]
    """The commands that the reply added, none of which has been run."""


def apply(store: Store, plan: Plan, decision: Decision, seen: Plan, parent: str = "") -> Applied:
    """Within an edit, do all but the acceptances. `seen` is the plan that the model was shown."""
    before = _commands(plan)
    changes = _set_sections(plan, decision, seen)
    for check in decision.guards:
        changes += planner.add_guard(plan, check)
    changes += _add_and_amend(store, plan, decision, seen, parent)
    has_seen_every_request = set(plan.requests.values()) <= set(seen.requests.values())
    if not parent and (decision.add or has_seen_every_request):  # adding nothing says that the open tasks will do
        request_stages.cover_requests(plan, [] if decision.add else plan.open_tasks())
    for about in decision.answer:
        changes.append(f"Answered {rules.answer(plan, about.id, about.text).id}: {clip(about.text, 200)}")
    for about in decision.reject:
        changes.append(f"Rejected {rules.reject(plan, about.id, about.text).id}: {clip(about.text, 200)}")
    changes += _drop(plan, decision)
    for text in filter(str.strip, decision.assumptions):
        plan.assume(text)
        changes.append(f"Assumed: {clip(text, 500)}")
    for text in filter(str.strip, decision.lessons):
        if plan.learn(text):
            changes.append(f"Lesson: {clip(text, 200)}")
    return Applied(changes, [command for command in _commands(plan) if command not in before])


def _add_and_amend(store: Store, plan: Plan, decision: Decision, seen: Plan, parent: str) -> list[str]:
    changes = []
    labels: dict[str, str] = {}
    for new in decision.add:
        task = rules.add(plan, Task("", **_fields(new, labels)), parent)
        labels[normal_id(new.id)] = task.id
        changes += [f"Added {task.id} {clip(task.title, 200)}", *planner.check_warnings(task.own_checks)]
    for amendment in decision.amend:
        task = plan.task(amendment.id)
        if task.id in seen.tasks:
            _require_unchanged(task.id, seen.source(task.id), plan.source(task.id))
        changes += planner.amend_task(store, plan, task.id, amendment.reason, **_fields(amendment, labels))
    return changes


def _drop(plan: Plan, decision: Decision) -> list[str]:
    changes = []
    dropped = set()
    for about in decision.drop:
        task = rules.drop(plan, about.id, about.text)
        dropped.add(task.id)
        changes.append(f"Dropped {task.id}: {clip(about.text, 200)}")
    for task in plan.open_tasks():
        stranded = dropped.intersection(task.needs)
        if stranded:
            raise Invalid(f"{task.id} still needs {min(stranded)}, which you drop.", "amend its needs, or drop it too.")
    return changes


def _set_sections(plan: Plan, decision: Decision, seen: Plan) -> list[str]:
    """A reply can add to the criteria's checks, and never take one away."""
    checks = plan.criteria()[1]
    changes = []
    for name, part in planner.SECTIONS.items():
        if text := getattr(decision, name).strip():
            _require_unchanged(f"The {name} section", seen.prose(part), plan.prose(part))
            planner.set_section(plan, name, text)
            changes.append(f"Set the {name}.")
    given = dict.fromkeys(check.strip() for check in decision.criteria_checks)
    if new := tuple(check for check in given if check and check not in checks):
        plan.add_criteria(new)
        changes.append("Set the criteria.")
    return list(dict.fromkeys(changes))


def _require_unchanged(what: str, then: str, now: str) -> None:
    if then != now:
        raise Invalid(f"{what} was edited meanwhile, and now reads:\n{clip(now, 3000)}", "leave it as it is.")


def _fields(given: NewTask | Amendment, labels: dict[str, str]) -> dict[str, Any]:
    fields = given.model_dump(exclude={"id", "reason"}, exclude_none=True)
    for name, value in fields.items():
        if name in EDITABLE_FIELDS and EDITABLE_FIELDS[name].type is FieldType.IDS:
            value = [labels.get(normal_id(label), normal_id(label)) for label in value if label.strip()]
        if isinstance(value, list):
            fields[name] = tuple(text.strip() for text in value if text.strip())
    names = {key: name for name, key in _KEYS.items()}
    return {names.get(key, key): value for key, value in fields.items()}


def _commands(plan: Plan) -> dict[str, None]:
    own = (check for task in plan.tasks.values() for check in task.own_checks)
    return dict.fromkeys([*own, *(guard.command for guard in plan.guards()), *plan.criteria()[1]])


def describe(applied: Applied) -> list[str]:
    lines = applied.changes or ["No change to the plan."]
    if not applied.checks:
        return lines
    return [*lines, "New check commands, not run yet:", *(f"  {code_span(check)}" for check in applied.checks)]
