"""The environments of what runs in a worktree, and ending whatever an earlier coordinator left running."""

import hashlib
import os
from pathlib import Path

import psutil

from padwork.checkout.checks import project_env
from padwork.workspace.git import REDIRECTS
from padwork.workspace.process import kill_trees
from padwork.workspace.secrets import without_keys

_MARK = "PADWORK_RUN"
_REMAP = str(Path(__file__).with_name("remap"))
_ACTIVE_ENVIRONMENT = ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT", "UV_SYSTEM_PYTHON", "PYTHONPATH")


def fingerprint(root: Path, owner: str) -> str:
    """Tells the worktrees and processes of one checkout's coordinator, or worker, from all others."""
    return f"padwork-{owner}-{hashlib.sha256(os.fsencode(root)).hexdigest()[:10]}"


def _base(root: Path, mark: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in REDIRECTS} | {
        _MARK: mark,
        "PWD": str(root),
    }


def programs_env(checkout: Path, root: Path, mark: str) -> dict[str, str]:
    """The worktree's programs come first, then the checkout's."""
    return project_env(root, project_env(checkout, _base(root, mark)))


def remapped(env: dict[str, str], repository: Path, worktree: Path) -> dict[str, str]:
    """Python imports the worktree's code in place of the repository's, also from outside the project's folder."""
    remap = {"PADWORK_CHECKOUT": str(repository), "PADWORK_WORKTREE": str(worktree)}
    return env | remap | {"PYTHONPATH": os.pathsep.join(filter(None, [_REMAP, env.get("PYTHONPATH")]))}


def setup_env(root: Path, mark: str) -> dict[str, str]:
    """With no virtualenv of the user's in reach, and pip refusing to install outside one."""
    env = {name: value for name, value in without_keys(_base(root, mark)).items() if name not in _ACTIVE_ENVIRONMENT}
    folders = [folder for folder in env.get("PATH", "").split(os.pathsep) if not Path(folder, "../pyvenv.cfg").exists()]
    own = [str(root / ".venv" / name) for name in ("bin", "Scripts")]  # `setup` may be about to make them
    return project_env(root, env | {"PATH": os.pathsep.join(own + folders), "PIP_REQUIRE_VIRTUALENV": "1"})


def end_strays(mark: str) -> None:
    """End every process that carries the mark, however far it has moved from its parent."""
    marked = (found for found in psutil.process_iter(["environ"]) if (found.info["environ"] or {}).get(_MARK) == mark)
    kill_trees([found.pid for found in marked if found.pid != os.getpid()])
