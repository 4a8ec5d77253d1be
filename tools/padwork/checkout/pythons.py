"""Lending the user's Python environments to a folder that holds other code than their checkout.

The folder gets a shadow of each: an empty virtualenv that sees the same packages, and imports the folder's own code.
"""

import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from padwork.checkout.environment import REMAP
from padwork.checkout.packages import is_virtualenv, package_folders, shadow_virtualenv
from padwork.workspace.git import git_paths

_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py")
_MANIFESTS = (*_PYTHON_MANIFESTS, "requirements.txt", "package.json")
_SHIM_SECONDS = 10


def find_packages(top: Path, project: Path) -> set[Path]:
    """Return the project's folder and each that has a manifest. All are from the repository's top."""
    manifests = git_paths(top, "ls-files", "--", *(f":(glob)**/{name}" for name in _MANIFESTS))
    return {project, *(Path(manifest).parent for manifest in manifests)}


def find_pythons(checkouts: Sequence[Path], project: Path, packages: Iterable[Path]) -> dict[Path, Path]:
    """Return the environment of each package that has one. That of a later checkout wins."""
    candidates = [(package, top / package / ".venv") for top in checkouts for package in packages]
    found = {package: folder for package, folder in candidates if is_virtualenv(folder)}
    if project not in found and (active := active_python(checkouts, project)):
        found[project] = active
    return found


def active_python(checkouts: Sequence[Path], project: Path) -> Path | None:
    """Return the environment of the Python on PATH, if an editable install in it leads into one of the checkouts."""
    program = shutil.which("python") or shutil.which("python3")
    if not program:
        return None
    names = [os.fsencode(top) for top in checkouts]
    with suppress(OSError):
        prefix = _prefix_of(Path(program), checkouts[-1] / project)
        for packages in package_folders(prefix):
            for record in (*packages.glob("*.pth"), *packages.glob("*editable*.py")):
                if any(name in record.read_bytes() for name in names):
                    return prefix
    return None


def _prefix_of(program: Path, root: Path) -> Path:
    """A shim, as pyenv has, must be asked. That is slow, so it is done only for a project that can be installed."""
    if program.parent.name != "shims" or not any((root / name).is_file() for name in _PYTHON_MANIFESTS):
        return program.parent.parent
    from padwork.workspace.process import run

    asked = run([str(program), "-c", "import sys; print(sys.prefix)"], root, os.environ, _SHIM_SECONDS, merge=False)
    return program.parent if asked.code else Path(asked.stdout.strip())


def keep_shadow(source: Path, target: Path, checkouts: Sequence[Path], top: Path) -> None:
    """Make the target a shadow for the code in `top`, unless it is one already and nothing was installed in it."""
    marker = target / "padwork-shadow"

    def state() -> bytes:
        folders = [source, source / "bin", source / "Scripts", *package_folders(target)]
        times = [folder.stat().st_mtime_ns for folder in folders if folder.is_dir()]
        return os.fsencode(f"{source} {REMAP} {checkouts} {top} {times}")

    if marker.is_file() and marker.read_bytes() == state():
        return
    shutil.rmtree(target, ignore_errors=True)
    target.parent.mkdir(parents=True, exist_ok=True)
    shadow_virtualenv(source, target, checkouts, top)
    marker.write_bytes(state())


def installing_into(env: Mapping[str, str], *folders: Path) -> dict[str, str]:
    """Return `env`, with the `.venv` of the first folder that has one in place of the user's active virtualenv."""
    changed = dict(env)
    changed.pop("UV_PROJECT_ENVIRONMENT", None)
    if "VIRTUAL_ENV" in env:
        own = (str(folder / ".venv") for folder in folders if is_virtualenv(folder / ".venv"))
        changed["VIRTUAL_ENV"] = next(own, env["VIRTUAL_ENV"])
    return changed
