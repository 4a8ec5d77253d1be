"""What leaves the scratchpad for `.padwork/archive.md`, which has the scratchpad's format."""

import time
from collections.abc import Collection

from padwork.scratchpad.board import CLOSED, State
from padwork.scratchpad.outline import MARKER, Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Guard
from padwork.scratchpad.text import escape
from padwork.workspace.files import read_if_there, write_text
from padwork.workspace.project import Project


def archive_finished(plan: Plan, keep: Collection[str] = ()) -> list[str]:
    """Within an edit: move finished tasks to the archive, and their checks to the Standing Checks."""
    open_tasks = plan.open_tasks()
    needed = {need for task in open_tasks for need in task.needs}
    open_ids = {task.id for task in open_tasks}
    finished = [
        task
        for task in plan.tasks.values()
        if task.state in CLOSED and task.id not in keep and task.parent not in open_ids
        if task.state is State.DONE or task.id not in needed
    ]
    if not finished:
        return []
    plan.keep_standing(Guard(check, task.id) for task in finished if task.state is State.DONE for check in task.checks)
    removed = plan.remove({task.id for task in finished})
    sections = "".join(f"\n## {part}\n{''.join(lines)}" for part, lines in removed if lines)
    plan.for_archive.append(f"# Archived {time.strftime('%Y-%m-%d')}\n{sections}")
    return [task.id for task in finished]


def archive_section(plan: Plan, part: Part, text: str) -> None:
    """Within an edit: keep the text of a section that is being replaced."""
    if text.strip():
        plan.for_archive.append(f"# Replaced {time.strftime('%Y-%m-%d')}\n\n## {part}\n{escape(text)}\n")


def append_to_archive(project: Project, markdown: str) -> None:
    """Add to the archive. Doing so again, after a kill or a retried edit, leaves one copy."""
    earlier = Plan(read_if_there(project.archive))
    if markdown in earlier.text():
        return
    if twice := Plan(markdown).tasks.keys() & earlier.tasks.keys() & earlier.board.keys():
        earlier.remove(twice)
    write_text(project.archive, f"{earlier.text().rstrip() or MARKER}\n\n{markdown}")
