"""What runs checks in the user's own checkout. A linked worktree borrows what is installed in the main checkout."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from padwork.checkout.checks import Runner, main_checkout, project_env, top_of
from padwork.checkout.environment import remapped
from padwork.checkout.packages import link_node_modules
from padwork.checkout.pythons import find_packages, find_pythons, installing_into, keep_shadow
from padwork.workspace.project import Project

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
    folder = root.relative_to(top)
    packages = find_packages(top, folder)
    for package, source in find_pythons([main_top], folder, packages).items():
        with suppress(OSError):  # a check that needs the packages will say that they are missing
            keep_shadow(source, borrowed / package / ".venv", [main_top], top)
    for package in packages:
        with suppress(OSError):
            _borrow_node_modules(package / "node_modules", main_top, top, borrowed / "draft")
    lender = borrowed / folder
    env = remapped(project_env(main, installing_into(os.environ, root, lender)), main_top, top)
    return Runner(root, project.settings, project_env(root, project_env(lender, env)), pictures=pictures, lender=lender)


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
    shutil.rmtree(draft, ignore_errors=True)
    draft.parent.mkdir(parents=True, exist_ok=True)
    link_node_modules(source, draft, [main_top], top)
    (draft / marker.name).write_bytes(current)
    draft.rename(target)


def _has_installs(folder: Path) -> bool:
    """Say whether a package manager has put packages of its own among the links."""
    entries = [*folder.glob("[!.@]*"), *folder.glob("@*/*"), *folder.glob(".pnpm")]
    return any(entry.is_dir() and entry.resolve() == entry for entry in entries)
