"""The scratchpad of the project that the command was typed in."""

import os
from pathlib import Path

from padwork.cli.command import tell
from padwork.scratchpad.store import Store
from padwork.workspace.project import Project


def open_store() -> Store:
    """An agent in a run's worktree reads the run's scratchpad, not the copy that was last committed."""
    project = Project.find()
    if os.environ.get("PADWORK_ROLE") and os.environ.get("PADWORK_WORKTREE") == str(project.root):
        project = Project(Path(os.environ["PADWORK_CHECKOUT"].partition(os.pathsep)[0]))
    return Store(project, tell)
