"""The merge driver's place in git's settings, and the lines of `.gitattributes` that name it."""

import re

from padwork.workspace.git import git
from padwork.workspace.project import Project

SETTING = "merge.padwork.driver"
COMMAND = (
    "if pad merge-driver --help >/dev/null 2>&1; then pad merge-driver %O %A %B %P;"
    " else git merge-file -L ours -L base -L theirs %A %O %B; fi"
)
"""Where `pad` is missing, or is a release with no driver, git merges the file as text."""


def attribute_lines(project: Project) -> list[str]:
    """Return the lines for the `.gitattributes` in the project's root. Without the setting, they change nothing."""
    names = (project.scratchpad_name, project.archive.relative_to(project.root).as_posix())
    return [f"/{_pattern(name)} merge=padwork" for name in names]


def _pattern(name: str) -> str:
    return re.sub(r"[*?\[\\]", r"\\\g<0>", name).replace(" ", "[[:space:]]")


def is_registered(project: Project) -> bool:
    return git(project.root, "config", "--get", SETTING, ok=(0, 1)) == COMMAND


def register(project: Project) -> list[str]:
    """Put the driver into the clone's settings, and return what to tell the user: nothing, if it was there."""
    if is_registered(project):
        return []
    git(project.root, "config", "--local", "--replace-all", SETTING, COMMAND)
    return [f"Set {SETTING} in this clone's git settings, so that git merges the plan by meaning."]


def unregister(project: Project) -> None:
    """Take the driver out of the clone's settings, if it is there."""
    if git(project.root, "config", "--local", "--get", SETTING, ok=(0, 1)):
        git(project.root, "config", "--local", "--unset-all", SETTING)
