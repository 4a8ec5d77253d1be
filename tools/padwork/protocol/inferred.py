"""Inferring a task's attempts from git's history, for work that was done in another checkout."""

import re

from padwork.checkout.merged import TASK_TRAILER
from padwork.checkout.padwork_files import is_among, plan_paths
from padwork.checkout.trees import Trees, Work
from padwork.scratchpad.names import Name
from padwork.scratchpad.text import escape_title
from padwork.workspace.project import Project
from padwork.workspace.text import one_line


def work_in_history(project: Project, trees: Trees, names: set[Name]) -> list[Work]:
    """Return the commit that names the task in its trailer, or else those that moved it along the board.

    `names` are the ids and titles that the task has had. The title tells it from another clone's task of the same id.
    """
    commits = [line for name in sorted(names) for line in _with_trailer(trees, name)][:1]
    own_files = [trees.in_repository(path) for path in plan_paths(project)]
    works = []
    for line in commits or _that_moved_it(project, trees, names):
        commit, *parents = line.split()
        if parents:
            code = [path for path in trees.differences(Work(parents[0], commit)) if not is_among(path, own_files)]
            works.append(Work(parents[0], trees.overlay(parents[0], commit, code)))
    return works


def _with_trailer(trees: Trees, name: Name) -> list[str]:
    words = (f"--grep={TASK_TRAILER}: {name.id}", f"--grep={one_line(name.title)[:200]}")
    return trees.git("log", "-1", "--format=%H %P", "--fixed-strings", "--all-match", *words).splitlines()


def _that_moved_it(project: Project, trees: Trees, names: set[Name]) -> list[str]:
    labels = "|".join(
        re.sub(r"[][\\.*+?(){}|^$]", r"\\\g<0>", f"{name.id} {escape_title(name.title)}") for name in names
    )
    board_line = rf"-G\] ({labels}) · (doing|review|done|blocked) "
    scratchpad = trees.in_repository(project.scratchpad_name)
    return trees.git("log", "--reverse", "--format=%H %P", board_line, "--", scratchpad).splitlines()
