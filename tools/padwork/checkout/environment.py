"""The environments of what runs in a worktree or a scratch folder, and ending what an earlier run left running."""

import hashlib
import os
from pathlib import Path

from padwork.checkout.checks import project_env
from padwork.workspace.git import REDIRECTS
from padwork.workspace.secrets import without_keys

_MARK = "PADWORK_RUN"
REMAP = str(Path(__file__).with_name("remap"))
_ACTIVE_ENVIRONMENT = ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT", "UV_SYSTEM_PYTHON", "PYTHONPATH")
_NO_INSTALLS = {
    "UV_NO_SYNC": "1",
    "npm_config_dry_run": "true",
    "npm_config_verify_deps_before_run": "false",
    "pnpm_config_verify_deps_before_run": "false",
}


def cache_folder() -> Path:
    """Return Padwork's folder in the user's cache. It may not exist yet."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/.cache")
    return Path(cache, "padwork").resolve()


def fingerprint(root: Path, owner: str) -> str:
    """Return a name that tells the folders and processes of one checkout's owner from all others."""
    return f"padwork-{owner}-{hashlib.sha256(os.fsencode(root)).hexdigest()[:10]}"


def _inherited(root: Path) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if name not in REDIRECTS}
    return env | {"PWD": str(root)}


def marked_env(root: Path, mark: str) -> dict[str, str]:
    """Return the environment for a worktree's programs, by which `end_strays` knows them."""
    return _inherited(root) | {_MARK: mark}


def borrowing_env(root: Path) -> dict[str, str]:
    """Return the environment of a folder that borrows the user's packages, in which installers leave those alone."""
    env = _inherited(root) | _NO_INSTALLS
    env.pop("UV_PROJECT_ENVIRONMENT", None)
    if (root / ".venv" / "pyvenv.cfg").is_file():
        return env | {"VIRTUAL_ENV": str(root / ".venv")}
    env.pop("VIRTUAL_ENV", None)
    return env | {"PIP_DRY_RUN": "1"}


def remapped(env: dict[str, str], repository: Path, worktree: Path) -> dict[str, str]:
    """Return `env`, in which PATH and Python's imports lead to the worktree's code in place of the repository's.

    A remap that `env` already holds leads to this worktree too, from both of its ends.
    """
    earlier = f"{env.get('PADWORK_CHECKOUT', '')}{os.pathsep}{env.get('PADWORK_WORKTREE', '')}".split(os.pathsep)
    checkouts = [folder for folder in dict.fromkeys([str(repository), *earlier]) if folder not in ("", str(worktree))]
    folders = [folder for folder in env.get("PYTHONPATH", "").split(os.pathsep) if folder not in ("", REMAP)]
    return env | {
        "PADWORK_CHECKOUT": os.pathsep.join(checkouts),
        "PADWORK_WORKTREE": str(worktree),
        "PYTHONPATH": os.pathsep.join([REMAP, *folders]),
        "PATH": os.pathsep.join(_programs(env, repository, worktree)),
    }


def _programs(env: dict[str, str], repository: Path, worktree: Path) -> list[str]:
    """Return the folders on PATH, with the worktree's twin for each that is in the repository.

    One with no twin holds ignored tools, and stays. A `node_modules` never does: it links to the repository's own code.
    """
    folders = []
    for folder in env.get("PATH", os.defpath).split(os.pathsep):
        path = Path(folder)
        if path.is_relative_to(repository) and not path.is_relative_to(worktree):
            twin = worktree / path.relative_to(repository)
            if twin.is_dir() or "node_modules" in twin.parts:
                folder = str(twin)
        folders.append(folder)
    return folders


def setup_env(root: Path, mark: str, repository: Path, worktree: Path) -> dict[str, str]:
    """Return an environment with no virtualenv of the user's in reach, where pip refuses to install outside one."""
    inherited = without_keys(marked_env(root, mark))
    env = {name: value for name, value in inherited.items() if name not in _ACTIVE_ENVIRONMENT}
    folders = [folder for folder in _programs(env, repository, worktree) if not Path(folder, "../pyvenv.cfg").exists()]
    own = [str(root / ".venv" / name) for name in ("bin", "Scripts")]  # `setup` may be about to make them
    return project_env(root, env | {"PATH": os.pathsep.join(own + folders), "PIP_REQUIRE_VIRTUALENV": "1"})


def end_strays(mark: str) -> None:
    """End every process that carries the mark, however far it has moved from its parent."""
    import psutil

    from padwork.workspace.process import kill_trees

    strays = []
    for process in psutil.process_iter(["environ"]):
        environ = process.info["environ"] or {}
        if environ.get(_MARK) == mark and process.pid != os.getpid():
            strays.append(process.pid)
    kill_trees(strays)
