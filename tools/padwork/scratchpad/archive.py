"""What leaves the scratchpad for `.padwork/archive.md`, which has the scratchpad's format."""

import re
import time
from collections.abc import Collection

from padwork.scratchpad.board import CLOSED, State
from padwork.scratchpad.names import identities, pair_tasks
from padwork.scratchpad.outline import MARKER, Block, Part
from padwork.scratchpad.plan import Plan
from padwork.scratchpad.reading import Guard
from padwork.scratchpad.task import Task
from padwork.scratchpad.text import escape
from padwork.workspace.files import read_if_there, write_text
from padwork.workspace.project import Project
from padwork.workspace.text import counted

_COUNT_LINE = re.compile(r"<!-- (\d{1,9}) tasks? in the archive -->\s*")


def archive_finished(plan: Plan, keep: Collection[str] = ()) -> list[str]:
    """Within an edit: move finished tasks to the archive, and their checks to the Standing Checks."""
    finished = [task for task in _archivable(plan) if task.id not in keep]
    if not finished:
        return []
    done = [task for task in finished if task.state is State.DONE]
    plan.keep_standing(Guard(check, task.id) for task in done for check in task.checks)
    write_count(plan, len(plan.archived.tasks.keys() - plan.tasks.keys()) + len(finished))
    finished_ids = [task.id for task in finished]
    markdown = f"# Archived {time.strftime('%Y-%m-%d')}\n"
    for part, lines in plan.remove(set(finished_ids)):
        if lines:
            markdown += f"\n## {part}\n{''.join(lines)}"
    plan.for_archive.append(markdown)
    return finished_ids


def _archivable(plan: Plan) -> list[Task]:
    """Return the closed tasks, except the children of an open task and dropped tasks that an open one needs."""
    open_tasks = plan.open_tasks()
    needed = {need for task in open_tasks for need in task.needs}
    open_ids = {task.id for task in open_tasks}
    archivable = []
    for task in plan.tasks.values():
        if task.state not in CLOSED or task.parent in open_ids:
            continue
        if task.state is State.DONE or task.id not in needed:
            archivable.append(task)
    return archivable


def archived_count(text: str) -> int:
    """Return how many tasks a scratchpad says are in its archive."""
    found = _COUNT_LINE.search(text)
    return int(found[1]) if found else 0


def write_count(plan: Plan, count: int) -> None:
    """Say under the title how many tasks are archived.

    Archiving then always changes the scratchpad, so git asks the merge driver even if the tasks left no other trace.
    """
    for section in plan.document.sections:
        for block in section.blocks if section.part is None else ():
            block.lines = [line for line in block.lines if not _COUNT_LINE.fullmatch(line)]
            rows = [row for row, line in enumerate(block.lines) if line.strip() == MARKER]
            if count and rows:
                lines = [block.lines[rows[0]], f"<!-- {counted(count, 'task')} in the archive -->"]
                block.lines[rows[0] : rows[0] + 1] = plan.document.ended(lines)


def archive_section(plan: Plan, part: Part, text: str) -> None:
    """Within an edit: keep the text of a section that is being replaced."""
    if text.strip():
        plan.for_archive.append(f"# Replaced {time.strftime('%Y-%m-%d')}\n\n## {part}\n{escape(text)}\n")


def append_to_archive(project: Project, markdown: str) -> None:
    """Add to the archive. Doing so again, after a kill or a retried edit, leaves one copy."""
    earlier = Plan(read_if_there(project.archive))
    if markdown in earlier.text():
        return
    addition = Plan(markdown)
    pairs = pair_tasks(identities(addition), identities(earlier))
    forget_copies(earlier, {new for new, old in pairs.items() if new == old}, newer=addition)
    write_text(project.archive, f"{earlier.text().rstrip() or MARKER}\n\n{markdown}")


def forget_copies(archive: Plan, task_ids: set[str], newer: Plan) -> None:
    """Take out tasks that `newer` has as well. Feedback that only this archive has stays."""
    repeated = {entry for entry in newer.entries.values() if entry.task in task_ids}
    copies: dict[Part, set[Block]] = {
        Part.TASKS: {archive.places[task_id].block for task_id in task_ids},
        Part.BOARD: {block for task_id, block in archive.board.items() if task_id in task_ids},
        Part.FEEDBACK: {block for block, entry in archive.entries.items() if entry in repeated},
    }
    for part, blocks in copies.items():
        archive.document.cut(part, blocks)
