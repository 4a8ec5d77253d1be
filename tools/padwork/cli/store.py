"""The scratchpad of the project that the command was typed in."""

from padwork.cli.command import tell
from padwork.scratchpad.store import Store
from padwork.workspace.project import Project


def open_store() -> Store:
    return Store(Project.find(), tell)
