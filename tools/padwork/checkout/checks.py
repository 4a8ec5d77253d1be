"""Running one check."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from padwork.checkout.results import Result
from padwork.workspace.secrets import redact
from padwork.workspace.settings import Settings
from padwork.workspace.text import non_empty

if TYPE_CHECKING:
    from padwork.workspace.process import Group

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_KEPT_LINES = 40
_KEPT_CHARACTERS = 3000


class Runner(NamedTuple):
    """Runs checks in one folder."""

    root: Path
    settings: Settings
    env: Mapping[str, str]
    group: "Group | None" = None

    def run(self, command: str) -> Result:
        return run_check(command, self.root, self.settings, self.env, self.group)


def project_env(root: Path, base: Mapping[str, str]) -> dict[str, str]:
    """`base`, with the project's own programs first on PATH."""
    folders = (root / ".venv" / "bin", root / ".venv" / "Scripts", root / "node_modules" / ".bin")
    path = os.pathsep.join([*(str(folder) for folder in folders if folder.is_dir()), base.get("PATH", os.defpath)])
    # Python tells a stale .pyc by size and whole seconds, which a quick edit or checkout leaves the same.
    return {**base, "PATH": path, "CI": "1", "PYTHONDONTWRITEBYTECODE": "1"}


def run_check(
    command: str, root: Path, settings: Settings, env: Mapping[str, str], group: "Group | None" = None
) -> Result:
    from padwork.workspace.process import run

    done = run([*(settings.shell or _bash(root)), command], root, env, settings.check_timeout, keep=16_000, group=group)
    output = redact(_COLOUR.sub("", done.stdout)).rstrip()
    end = "\n".join(output.splitlines()[-_KEPT_LINES:])[-_KEPT_CHARACTERS:]
    is_cut = len(end) < len(output.replace("\r\n", "\n"))
    lines = non_empty(
        is_cut and "(Only the end is shown; run it for the rest.)",
        end,
        done.killed and f"Stopped at the time limit of {settings.check_timeout:g} s.",
    )
    return Result(command, 124 if done.killed else done.code, done.seconds, "\n".join(lines).strip("\n"))


def _bash(root: Path) -> tuple[str, ...]:
    bash = "bash"
    if sys.platform == "win32":  # the `bash` on PATH is usually WSL's, which sees another system
        from padwork.workspace.git import git

        bash = str(Path(git(root, "--exec-path")).parents[2] / "bin" / "bash.exe")
    return (bash, "-o", "pipefail", "-c")
