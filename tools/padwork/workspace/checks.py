"""Running one check, and remembering how it went."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from padwork.workspace.journal import Journal
from padwork.workspace.keys import redact
from padwork.workspace.reply import present
from padwork.workspace.settings import Settings

if TYPE_CHECKING:
    from padwork.workspace.process import Group

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_KEPT_LINES = 40
_KEPT_CHARACTERS = 3000


class Result(NamedTuple):
    command: str
    code: int
    seconds: float
    output: str
    """The end of it."""

    @property
    def passed(self) -> bool:
        return self.code == 0

    @property
    def could_not_run(self) -> bool:
        return self.code in (126, 127)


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
    lines = present(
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


def remember(journal: Journal, tree: str, result: Result) -> None:
    row = (result.command, tree, result.code, result.seconds, result.output)
    journal.sql("INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?)", *row)


def passed_on(journal: Journal, tree: str) -> set[str]:
    """The commands whose latest run passed, on this very tree."""
    return {
        row[0] for row in journal.sql("SELECT command FROM results WHERE tree = ? AND tree != '' AND code = 0", tree)
    }


def slower_than(journal: Journal, seconds: float) -> set[str]:
    """The commands that last passed, but slowly. One that hung until its time limit is broken, not slow."""
    return {row[0] for row in journal.sql("SELECT command FROM results WHERE code = 0 AND seconds > ?", seconds)}


def durations(journal: Journal) -> dict[str, float]:
    return dict(journal.sql("SELECT command, seconds FROM results"))
