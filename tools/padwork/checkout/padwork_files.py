"""Which files are Padwork's, and not the project's. Paths here are from the project's root."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from padwork.checkout.protected import steers_padwork
from padwork.workspace.project import Project


def plan_paths(project: Project) -> list[str]:
    """Return the files and folders that hold the plan and its history. They are never part of a task's work."""
    behind_link = Path(os.path.relpath(project.scratchpad.resolve(), project.root)).as_posix()
    paths = (project.scratchpad_name, behind_link, ".padwork/archive.md", ".padwork/requests", ".padwork/state")
    return [path for path in dict.fromkeys(paths) if not path.startswith("../")]


def is_among(path: str, places: Iterable[str]) -> bool:
    """Tell whether the path is one of these files, or lies in one of these folders."""
    return any(path == place or path.startswith(f"{place}/") for place in places)


def is_padworks(path: str, plans_paths: Iterable[str]) -> bool:
    """Tell whether the path holds the plan, Padwork's settings or a role's prompt. A run lands no edit to these."""
    return is_among(path, [".padwork", *plans_paths]) or steers_padwork(path)


def written_by_init(project: Project) -> set[str]:
    """Return the files that `pad init` wrote or added to. Its record names a part of a file as `FILE#PART`."""
    try:
        written = json.loads(project.file(".padwork/installed.json").read_bytes())["written"]
    except (OSError, ValueError, KeyError, TypeError):
        return set()
    return {re.split("[# :]", name)[0] for name in written}
