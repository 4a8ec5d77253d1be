"""What runs checks in the user's own checkout. A linked worktree borrows what is installed in the main checkout."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from padwork.checkout.checks import Runner, main_checkout, project_env, top_of
from padwork.checkout.environment import REMAP, remapped
from padwork.checkout.packages import is_virtualenv, link_node_modules, shadow_virtualenv
from padwork.workspace.git import git_paths
from padwork.workspace.project import Project

_MANIFESTS = ("package.json", "pyproject.toml", "setup.py", "requirements.txt")
_BORROWED = b"# Padwork made these links to the main checkout's packages. Delete this folder to install your own.\n"


def own_runner(project: Project) -> Runner:
    """Return the runner for the project's working files, which keeps the pictures that checks take."""
    root = project.root
    pictures = project.state / "pictures"
    main = main_checkout(root)
    if main == root:
        return Runner(root, project.settings, project_env(root, os.environ), pictures=pictures)
    top = top_of(root)
    main_top = top_of(main)
    borrowed = project.state / "borrowed"
    manifests = git_paths(top, "ls-files", "--", *(f":(glob)**/{name}" for name in _MANIFESTS))
    for package in {root.relative_to(top), *(Path(manifest).parent for manifest in manifests)}:
        with suppress(OSError):  # a check that needs the packages will say that they are missing
            _borrow_virtualenv(main_top / package / ".venv", borrowed / package / ".venv")
        with suppress(OSError):
            _borrow_node_modules(package / "node_modules", main_top, top, borrowed / "draft")
    lender = borrowed / root.relative_to(top)
    env = project_env(root, project_env(lender, project_env(main, os.environ)))
    return Runner(root, project.settings, remapped(env, main_top, top), pictures=pictures, lender=lender)


def _borrow_virtualenv(source: Path, target: Path) -> None:
    """Keep a shadow of the virtualenv, through which even a check that sets PYTHONPATH imports the worktree's code."""
    if not is_virtualenv(source):
        return
    marker = target / "padwork-shadow"
    folders = [source, *source.glob("bin"), *source.glob("Scripts")]
    current = os.fsencode(f"{source} {REMAP} {[folder.stat().st_mtime_ns for folder in folders]}")
    if marker.is_file() and marker.read_bytes() == current:
        return
    _make_room(target)
    shadow_virtualenv(source, target)
    marker.write_bytes(current)


def _borrow_node_modules(name: Path, main_top: Path, top: Path, draft: Path) -> None:
    """Node looks for packages only beside the code, so link them there. Links that we made earlier are kept current."""
    source = main_top / name
    target = top / name
    if not source.is_dir():
        return
    marker = target / ".gitignore"
    current = _BORROWED + f"# {source.stat().st_mtime_ns}\n*\n".encode()
    if os.path.lexists(target):
        if marker.read_bytes() == current or not marker.read_bytes().startswith(_BORROWED) or _has_installs(target):
            return
        shutil.rmtree(target)
    _make_room(draft)
    link_node_modules(source, draft, [main_top], top)
    (draft / marker.name).write_bytes(current)
    draft.rename(target)


def _make_room(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(parents=True, exist_ok=True)


def _has_installs(folder: Path) -> bool:
    """Say whether a package manager has put packages of its own among the links."""
    entries = [*folder.glob("[!.@]*"), *folder.glob("@*/*"), *folder.glob(".pnpm")]
    return any(entry.is_dir() and entry.resolve() == entry for entry in entries)
