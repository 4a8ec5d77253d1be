"""Moving finished tasks to `.padwork/archive.md`, which has the scratchpad's format."""

import time
from collections.abc import Collection

from padwork.scratchpad.board import CLOSED, State
from padwork.scratchpad.outline import MARKER
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Guard
from padwork.workspace.files import read_if_there, write_text
from padwork.workspace.project import Project


def archive_finished(plan: Plan, project: Project, keep: Collection[str] = ()) -> list[str]:
    """Call it within an edit. The archive is written first, so a kill leaves a task in both files, never in neither."""
    open_tasks = plan.open_tasks()
    wanted = {need for task in open_tasks for need in task.needs}
    open_ids = {task.id for task in open_tasks}
    finished = [
        task
        for task in plan.tasks.values()
        if task.state in CLOSED and task.id not in keep and task.parent not in open_ids
        if task.state is State.DONE or task.id not in wanted
    ]
    if not finished:
        return []
    plan.keep_standing(Guard(check, task.id) for task in finished if task.state is State.DONE for check in task.checks)
    ids = {task.id for task in finished}
    earlier = Plan(read_if_there(project.archive))
    sections = "".join(f"\n## {part}\n{''.join(lines)}" for part, lines in plan.remove(ids) if lines)
    if twice := ids & earlier.tasks.keys() & earlier.board.keys():
        earlier.remove(twice)
    append_to_archive(project, f"# Archived {time.strftime('%Y-%m-%d')}\n{sections}", earlier.text())
    return [task.id for task in finished]


def append_to_archive(project: Project, markdown: str, earlier: str | None = None) -> None:
    if earlier is None:
        earlier = read_if_there(project.archive)
    write_text(project.archive, f"{earlier.rstrip() or MARKER}\n\n{markdown}")
