"""`pad add --from`: several tasks at once, written in the scratchpad's own markdown."""

from itertools import pairwise

from padwork.protocol import planner, rules
from padwork.protocol.requests import for_the_user
from padwork.scratchpad.board import Mark
from padwork.scratchpad.draft import Draft
from padwork.scratchpad.outline import HEADING_ID, Part, part_named, scan
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.store import Store
from padwork.scratchpad.task import Task
from padwork.workspace.errors import ErrorKind, PadError
from padwork.workspace.reply import Reply
from padwork.workspace.text import clip

_FORM = "begin each task with `### Title`, and give it a line like ``- Check: `COMMAND` ``."
_TAKEN = (Part.TASKS, Part.STANDING, Part.ASSUMPTIONS)


def add_many(store: Store, markdown: str) -> Reply:
    """Add the tasks, Standing Checks and assumptions in the text, all or nothing.

    An id in a heading is only a label for `Needs` and `Replaces` within the text. The tool gives the real one.
    """
    draft = _read(markdown)

    def change(plan: Plan) -> tuple[Plan, list[Task], list[str]]:
        ids: dict[str, str] = {}
        for task in draft.tasks.values():
            ids[task.id] = rules.add(plan, task._replace(needs=(), replaces=(), mark=Mark(), retired=(), ticket="")).id
        tasks = [_link(plan, ids, task, labelled) for task in draft.tasks.values()]
        lines = [line for guard in draft.guards() for line in planner.add_guard(plan, guard.command)]
        for assumption in draft.assumptions.values():
            plan.assume(assumption)
        if tasks:
            plan.mark_requests_planned()
        return plan, tasks, lines

    labelled = set(draft.tasks)
    draft.highest[""] = 10**8  # headings with no id get labels that no `Needs` can mean
    draft.adopt()
    plan, tasks, lines = store.edit(change)
    warnings = [warning for task in tasks for warning in planner.task_warnings(store, task)]
    lines = [*(f"{task.id} added: {clip(task.title, 100)}" for task in tasks), *lines, *warnings]
    step = "Next: stop, and show the user the plan" + (" and the assumptions." if for_the_user(plan) else ".")
    return Reply("\n".join([*lines, step]), {"ids": [task.id for task in tasks], "warnings": warnings})


def _read(markdown: str) -> Plan:
    text = _without_titles(markdown.removeprefix("\ufeff"))
    draft = Draft(f"## {Part.TASKS}\n{text}")
    for fault in draft.faults:
        raise PadError(f"Line {fault.line - 1}: {fault.text}.", "nothing was added; correct it.", ErrorKind.BAD_INPUT)
    for section in draft.document.sections[1:]:
        if section.part not in _TAKEN and any(line.strip() for block in section.blocks for line in block.lines):
            heading = "".join(section.head.lines).strip()
            cause = f"Line {section.head.number - 1}: `{heading}` is not a task, Standing Checks or Assumptions."
            raise PadError(cause, f"nothing was added; {_FORM}", ErrorKind.BAD_INPUT)
    if not (draft.has_tasks or draft.standing or draft.assumptions):
        raise PadError("That text holds no task.", _FORM, ErrorKind.BAD_INPUT)
    return draft


def _without_titles(text: str) -> str:
    """Blank the headings above the first task, such as `# Plan`. The other lines keep their numbers."""
    lines, headings, _ = scan(text)
    for heading, following in pairwise(headings):
        if heading.level > 2 or HEADING_ID.match(heading.title) or part_named(heading.title):
            break
        has_text = any(line.strip() for line in lines[heading.row + 1 : following.row])
        if heading.level == 2 and has_text:  # a section, whose text must not be lost in silence
            break
        lines[heading.row] = "\n"
    return "".join(lines)


def _link(plan: Plan, ids: dict[str, str], task: Task, labelled: set[str]) -> Task:
    def real(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(ids[name] if name in labelled else name for name in names)

    return rules.link(plan, ids[task.id], needs=real(task.needs), replaces=real(task.replaces))
