"""Which files are Padwork's, and not the project's."""

import re

from padwork.workspace.project import Project
from padwork.workspace.protected import PADWORKS_OWN


def is_padworks(project: Project, path: str) -> bool:
    """An attempt's edits to these never land."""
    return path == project.scratchpad_name or path.startswith(".padwork/") or bool(PADWORKS_OWN.fullmatch(path))


def touched_by_init(project: Project, path: str) -> bool:
    """These need no commit before a run: `pad init` lists each file that it wrote or added to."""
    record = project.root / ".padwork" / "installed.json"
    return record.is_file() and bool(re.search(f'"{re.escape(path)}["# :]', record.read_text(encoding="utf-8")))
